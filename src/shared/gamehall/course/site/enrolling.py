"""The staff's pages for adding, changing and removing people."""

from collections.abc import Mapping
from sqlite3 import Connection

import structlog
from msgspec.structs import replace
from starlette.responses import Response

from gamehall.course import enrolment, links
from gamehall.course.class_list import Listed, is_address
from gamehall.course.queries import erasing, people, teams
from gamehall.course.queries.people import Person
from gamehall.course.refusal import Refusal
from gamehall.course.site.requests import SiteRequest, go_to
from gamehall.submissions.entrants import clean_name

log = structlog.get_logger()

_ROLES = ("student", "staff", "left")


async def everybody(request: SiteRequest) -> Response:
    return await _list_page(request)


async def _list_page(
    request: SiteRequest, refusal: Refusal | None = None, typed: Mapping[str, str] = {}
) -> Response:
    found = await request.store.read_in_thread(people.everybody)
    return request.page(
        "people.html",
        status=refusal.status if refusal else 200,
        everybody=sorted(
            (each for each in found if each.name != erasing.FORGOTTEN),
            key=lambda each: each.name.casefold(),
        ),
        problem=str(refusal or ""),
        typed=typed,
    )


async def add(request: SiteRequest) -> Response:
    form = await request.form()

    def enrol(db: Connection) -> links.Invitation:
        name, email, role = _fields(db, form, None)
        listed = Listed(name, email, platform_id="", team=None, role=role)
        done = enrolment.enrol(db, request.course, [listed], request.arrived, by=request.person.id)
        return done.invitations[0]

    try:
        invited = await request.store.write(enrol)
    except Refusal as refusal:
        return await _list_page(request, refusal, form)
    log.info("person added", by=request.person.id)
    return request.page("invited.html", invited=invited)


def _fields(db: Connection, form: Mapping[str, str], of: Person | None) -> tuple[str, str, str]:
    """The name, the address and the role."""
    name, email = clean_name(form.get("name", "")), form.get("email", "")
    role = form.get("role", "student")
    if not name:
        raise Refusal(400, "Not saved: the name is empty.")
    if role not in _ROLES:
        raise Refusal(400, "Not saved: the role is student, staff or left.")
    if of is not None and email == of.email:  # A platform may have withheld hers.
        return name, email, role
    if not is_address(email):
        raise Refusal(400, "Not saved: an email address is like ann@uni.edu.")
    for other in people.everybody(db):
        if other != of and other.email.casefold() == email.casefold():
            advice = " To bring her back, change her role." if other.role == "left" else ""
            raise Refusal(409, f"Not saved: {other.name} has this address already.{advice}")
    return name, email, role


async def person_page(request: SiteRequest) -> Response:
    return _person_page(request)


def _person_page(
    request: SiteRequest, refusal: Refusal | None = None, typed: Mapping[str, str] = {}
) -> Response:
    person, store = request.named_person(), request.store
    return request.page(
        "person.html",
        status=refusal.status if refusal else 200,
        person=person,
        seen=_as_shown(person),
        teams={name: store.read(teams.of_person, name, person.id) for name in request.assignments},
        link_tag=store.read(links.tag_of, person.id),
        problem=str(refusal or ""),
        typed=typed,
    )


def _as_shown(person: Person) -> str:
    return f"{person.name}, {person.email}, {person.role}"


async def change(request: SiteRequest) -> Response:
    number = request.named_person().id
    form = await request.form()
    wanted = form | {"role": "left"} if form.get("remove") == "yes" else form

    def update(db: Connection) -> None:
        person = people.by_id(db, number)
        assert person is not None
        if erasing.is_forgotten(db, number):
            raise Refusal(409, "Not saved: this person has been removed for good.")
        name, email, role = _fields(db, wanted, person)
        changed = replace(person, name=name, email=email, role=role)
        if changed != person and form.get("seen", _as_shown(person)) != _as_shown(person):
            raise Refusal(
                409,
                f"Not saved: meanwhile this has become {_as_shown(person)}. "
                "Save again to put yours in its place.",
            )
        if role != person.role:
            # So the course always keeps one member of staff.
            if person.id == request.person.id:
                raise Refusal(409, "Not saved: only a colleague can change your own role.")
            enrolment.change_role(db, request.course, person, role, request.signature(form))
        people.update(db, changed)

    try:
        await request.store.write(update)
    except Refusal as refusal:
        return _person_page(request, refusal, form)
    log.info("person changed", person=number, by=request.person.id)
    return go_to(f"/people/{number}?saved")
