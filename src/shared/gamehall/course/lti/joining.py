"""Whom a launch signs in, and which of the platform's courses may launch at all.

Both sides vouch for a binding: only someone who is signed in here as staff, and who teaches the
platform's course, makes it. A launch never changes the role or name of someone who is enrolled.
"""

from collections.abc import Sequence
from sqlite3 import Connection

from gamehall.course import enrolment, links
from gamehall.course.class_list import Listed
from gamehall.course.lti.messages import Launch, Member
from gamehall.course.lti_settings import Registration
from gamehall.course.queries import lti, people
from gamehall.course.queries.lti import Account, Column, Context
from gamehall.course.queries.people import Person
from gamehall.course.refusal import Refusal
from gamehall.course.settings import Course

# How a person and an account came together, or apart.
AS_NEW = "enrolled from the platform"
BY_EMAIL = "joined by the email address"
BY_OWN_WORD = "joined while signed in here"
SEPARATED = "separated by staff"

_JOIN_BY_LINK = (
    "Sign in here with your personal link, which staff can give you, and then open the "
    "platform's link again in the same browser."
)


def registration_in(course: Course) -> Registration:
    if course.lti is None:
        raise Refusal(404, "This course is set up for no platform: its course.toml has no [lti].")
    return course.lti


def bound_context(db: Connection, course: Course) -> Context | None:
    if course.lti is None:
        return None
    return lti.context(db, course.lti.issuer, course.lti.deployment_id)


def needs_her_word(db: Connection, course: Course, launch: Launch, signed_in: Person) -> bool:
    """Whether to ask the person who is signed in here if this launch is hers."""
    if bound_context(db, course) is None:
        return _may_bind(launch, signed_in)
    _require_bound(db, course, launch)
    if lti.account_with(db, registration_in(course).issuer, launch.member.subject) is not None:
        return False
    if _has_account(db, signed_in):
        return False  # She has another account, so this is somebody else at her computer.
    same = _with_address(db, launch.member.email)
    return signed_in not in same or obstacle_to_joining(db, launch.member, same) is not None


def join_signed_in(
    db: Connection, course: Course, launch: Launch, person: Person, now: float
) -> None:
    """She has said that the launch is hers. If the course is not bound yet, this binds it."""
    registration = registration_in(course)
    is_binding = bound_context(db, course) is None and _may_bind(launch, person)
    if is_binding:
        context = Context(
            issuer=registration.issuer,
            deployment=registration.deployment_id,
            id=launch.context,
            title=launch.context_title,
            members_url=launch.members_url,
            decider=person.id,
            time=now,
        )
        lti.bind(db, context)
    _require_bound(db, course, launch)
    subject = launch.member.subject
    if lti.account_with(db, registration.issuer, subject) is not None:
        return
    # She may have tried the site out with another account, and have disconnected it since.
    if _has_account(db, person) and not is_binding:
        raise Refusal(409, "You are already joined to another account on the platform. Tell staff.")
    lti.set_account(db, Account(person.id, registration.issuer, subject, BY_OWN_WORD, now))


def admit(db: Connection, course: Course, launch: Launch, now: float) -> Person:
    """The person whom the launch signs in. She is enrolled if she is new."""
    context = _require_bound(db, course, launch)
    known = lti.account_with(db, context.issuer, launch.member.subject)
    number = known.person if known else _join_or_enrol(db, course, launch.member, now)
    person = people.enrolled(db, number)
    if person is None:
        raise Refusal(403, "You have left this course, and only its staff can bring you back.")
    lti.update_context(db, launch.context_title, launch.members_url or context.members_url)
    _note_column(db, course, launch)
    return person


def _has_account(db: Connection, person: Person) -> bool:
    account = lti.account_of(db, person.id)
    return account is not None and account.subject is not None


def _may_bind(launch: Launch, person: Person) -> bool:
    return person.role == "staff" and launch.member.role == "staff"


def _require_bound(db: Connection, course: Course, launch: Launch) -> Context:
    context = bound_context(db, course)
    if context is None:
        raise Refusal(
            403,
            "This site is not yet connected to a course of the platform. To connect it, a teacher "
            "of that course signs in here with her personal link for staff, and then opens the "
            "platform's link in the same browser.",
        )
    if context.id != launch.context:
        raise Refusal(
            403,
            f"This link is in the platform's course '{launch.context_title}', and this site is "
            "connected to another one. Open it from there, or tell staff.",
        )
    return context


def _join_or_enrol(db: Connection, course: Course, member: Member, now: float) -> int:
    if member.role is None:
        raise Refusal(
            403,
            "The platform names you as neither a student nor a teacher of this course. Observers "
            "and Canvas's test student are not enrolled.",
        )
    same = _with_address(db, member.email)
    if not same:
        return enrol_new(db, course, [member], now)[0]
    if obstacle := obstacle_to_joining(db, member, same):
        raise Refusal(409, f"You were not signed in, since {obstacle}. {_JOIN_BY_LINK}")
    issuer = registration_in(course).issuer
    lti.set_account(db, Account(same[0].id, issuer, member.subject, BY_EMAIL, now))
    return same[0].id


def _with_address(db: Connection, email: str) -> list[Person]:
    folded = email.casefold()
    return [each for each in people.everybody(db) if email and each.email.casefold() == folded]


def obstacle_to_joining(db: Connection, member: Member, same: Sequence[Person]) -> str | None:
    """Why `member` cannot be taken for the one of our people who has the `same` address."""
    if len(same) > 1:
        return f"several people here have the address {member.email}"
    account = lti.account_of(db, same[0].id)
    if account is not None and account.subject is None:
        return f"staff have separated {member.email} from an account on the platform"
    if account is not None:
        return f"{member.email} is already joined to another account on the platform"
    # A teacher of the bound course would be staff anyway, so the address gains her no rights.
    if same[0].role == "staff" and member.role != "staff":
        return f"{member.email} belongs to staff here, but to a student on the platform"
    return None


def enrol_new(db: Connection, course: Course, members: Sequence[Member], now: float) -> list[int]:
    """Nobody here may have the address of any of them. Their personal links are shown to nobody."""
    issuer = registration_in(course).issuer
    listed = [Listed(each.shown_name, each.email, "", None, each.role) for each in members]
    invitations = enrolment.enrol(db, course, listed, now).invitations
    numbers = []
    for member, invitation in zip(members, invitations, strict=True):
        person = people.with_token(db, links.hashed(invitation.token))
        assert person is not None
        lti.set_account(db, Account(person.id, issuer, member.subject, AS_NEW, now))
        numbers.append(person.id)
    return numbers


def separate(db: Connection, person: Person, now: float) -> links.Invitation:
    """Whoever had the account may have made a link for it, so she gets a new one."""
    account = lti.account_of(db, person.id)
    if account is None or account.subject is None:
        raise Refusal(409, f"{person.name} is joined to no account on the platform.")
    lti.set_account(db, Account(person.id, account.issuer, None, SEPARATED, now))
    return links.renew(db, person)


def _note_column(db: Connection, course: Course, launch: Launch) -> None:
    """An assignment keeps its first column, so that a second link moves no grades."""
    if not launch.column_url or launch.assignment not in course.assignments:
        return
    columns = lti.columns(db)
    if any(each.assignment == launch.assignment for each in columns):
        return
    # A student may be able to alter the address that she launches, but not the link's parameter.
    is_taken = any(each.url == launch.column_url for each in columns)
    if launch.member.role == "staff" or not (is_taken or launch.is_named_by_address):
        lti.set_column(db, Column(launch.assignment, launch.column_url, launch.link_title))
