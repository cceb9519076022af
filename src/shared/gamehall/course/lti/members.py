"""What the platform's class list would change here, and applying that."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from sqlite3 import Connection

from msgspec.structs import replace

from gamehall.course import enrolment
from gamehall.course.lti import joining
from gamehall.course.lti.messages import Member
from gamehall.course.queries import lti, people
from gamehall.course.queries.decisions import Signature
from gamehall.course.queries.lti import Account
from gamehall.course.queries.people import Person
from gamehall.course.refusal import Refusal
from gamehall.course.settings import Course


@dataclass
class Changes:
    new: list[Member] = field(default_factory=list)
    joined: list[tuple[Person, Member]] = field(default_factory=list)
    updated: list[tuple[Person, Person]] = field(default_factory=list)  # Before and after.
    gone: list[Person] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)  # On what stays as it is.

    @property
    def count(self) -> int:
        return len(self.new) + len(self.joined) + len(self.updated) + len(self.gone)

    @property
    def fingerprint(self) -> str:
        """Platforms need not list their members in the same order twice."""
        changes = [*self.new, *self.joined, *self.updated, *self.gone]
        return hashlib.sha256(repr(sorted(map(repr, changes))).encode()).hexdigest()


def changes_by(db: Connection, members: Sequence[Member]) -> Changes:
    """Roles stay: staff may have set them, and Moodle lists its assistants as learners."""
    active = [each for each in members if each.role is not None]
    if not active:
        raise Refusal(502, "The platform's class list has no student or teacher in it.")
    everybody = {each.id: each for each in people.everybody(db)}
    by_subject = {each.subject: everybody[each.person] for each in lti.accounts(db) if each.subject}
    by_email: dict[str, list[Person]] = {}
    for person in everybody.values():
        if person.email:
            by_email.setdefault(person.email.casefold(), []).append(person)
    listed_emails = Counter(each.email.casefold() for each in active)

    changes = Changes()
    found = set()
    for member in active:
        email = member.email.casefold()
        same = by_email.get(email, [])
        known = by_subject.get(member.subject)
        if known is None and not same:
            # Here an address names one person, so one that several share is given to none.
            changes.new.append(member if listed_emails[email] == 1 else member._replace(email=""))
            continue
        if known is None:
            obstacle = joining.obstacle_to_joining(db, member, same)
            if listed_emails[email] > 1:
                obstacle = f"several people on the platform have the address {member.email}"
            if obstacle:
                changes.remarks.append(f"{member.shown_name} is left out, since {obstacle}.")
                continue
            known = same[0]
            changes.joined.append((known, member))
        found.add(known.id)
        is_address_free = not same and listed_emails[email] == 1
        _compare(changes, known, member if is_address_free else member._replace(email=""))

    with_account = {each.id for each in by_subject.values()}
    for person in everybody.values():
        if person.id in found or person.role == "left":
            continue
        if person.role == "student" and person.id in with_account:
            changes.gone.append(person)
        else:
            changes.remarks.append(f"{person.name} is not found in the list, and stays enrolled.")
    return changes


def _compare(changes: Changes, person: Person, member: Member) -> None:
    """An address that she has here stays, since files of the class list know her by it."""
    if person.role == "left":
        changes.remarks.append(f"{person.name} is in the list, but has left here. That stays so.")
        return
    if person.role != member.role:
        changes.remarks.append(
            f"{person.name} has the role {member.role} in the list, and stays {person.role} here."
        )
    after = replace(person, name=member.name or person.name, email=person.email or member.email)
    if after != person:
        changes.updated.append((person, after))


def apply(
    db: Connection,
    course: Course,
    members: Sequence[Member],
    signature: Signature,
    *,
    seen: str,
    with_leaving: bool,
) -> Changes:
    """`seen` is the fingerprint of the changes that staff have looked at."""
    changes = changes_by(db, members)
    if changes.fingerprint != seen:
        raise Refusal(
            409,
            "The list or the class has changed since that page was shown, so nothing was applied. "
            "Fetch the list again.",
        )
    issuer = joining.registration_in(course).issuer
    now = signature.time
    for person, member in changes.joined:
        lti.set_account(db, Account(person.id, issuer, member.subject, joining.BY_EMAIL, now))
    for _, after in changes.updated:
        people.update(db, after)
    if not with_leaving:
        changes.gone = []
    for person in changes.gone:
        enrolment.change_role(db, course, person, "left", signature)
    joining.enrol_new(db, course, changes.new, now)
    return changes
