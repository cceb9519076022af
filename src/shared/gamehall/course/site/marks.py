"""The page on which an assistant reads a version's files and marks its parts."""

from collections.abc import Mapping, Sequence
from sqlite3 import Connection

import trio
from starlette.responses import Response

from gamehall.course import in_force, marking
from gamehall.course.queries import decisions, teams, versions
from gamehall.course.queries.people import Person
from gamehall.course.queries.teams import Team
from gamehall.course.refusal import Refusal
from gamehall.course.review import review_class
from gamehall.course.settings import Assignment
from gamehall.course.site import listings
from gamehall.course.site.requests import Reader, SiteRequest, attachment, go_to, whole_number
from gamehall.grading.corrections import parse_mark
from gamehall.grading.grades import Mark

_READING_TIME = 600  # Seconds for which a team that an assistant has opened is left to her.


async def next_team(request: SiteRequest) -> Response:
    """Go to the first team that lacks a mark, or with `?after` to the next after that one."""
    after = whole_number(request.http.query_params.get("after", "0"))
    return await _go_to_next(request, after)


async def _go_to_next(request: SiteRequest, after: int) -> Response:
    name = request.assignment.name
    waiting = await request.store.read_in_thread(_unmarked, request.assignment, after)
    if not waiting:
        return go_to(f"/staff/{name}/grades")
    free = [team for team in waiting if _other_reader(request, team) is None]
    return go_to(f"/staff/{name}/teams/{(free or waiting)[0]}/marks")


def _unmarked(db: Connection, assignment: Assignment, after: int) -> list[int]:
    """The teams that have handed in and lack a mark for it, beginning after the team `after`."""
    reviews = review_class(db, assignment)
    lacking = {each.team.id for each in reviews if each.needs_marking}
    order = list(dict.fromkeys(each.team.id for each in reviews))
    start = order.index(after) + 1 if after in order else 0
    return [team for team in order[start:] + order[:start] if team in lacking]


def _other_reader(request: SiteRequest, team: int) -> Reader | None:
    for person, reader in request.site.readers.items():
        is_here = (reader.assignment, reader.team) == (request.assignment.name, team)
        is_recent = request.arrived < reader.since + _READING_TIME
        if person != request.person.id and is_here and is_recent:
            return reader
    return None


async def page(request: SiteRequest) -> Response:
    return await _page(request, request.team())


async def _page(
    request: SiteRequest,
    team: Team,
    refusal: Refusal | None = None,
    typed: Mapping[str, str] | None = None,
) -> Response:
    """After a refusal, the form has what was `typed` into it."""
    assignment = request.assignment
    store = request.store
    asked = request.http.query_params
    seen = store.read(decisions.last_id)
    students = store.read(teams.students, assignment.name, team.id)
    meant = request.members_meant(team, asked.get("member"))
    given = {
        each: in_force.mark_decisions(store.read(decisions.on_person, assignment.name, each.id))
        for each in students
    }
    own = store.read(versions.of_team, assignment, team.id)
    active = next((each for each in own if each.active), None)
    shown = next((each for each in own if str(each.id) == asked.get("version")), active)
    fields = _fields(request, meant, seen)
    if refusal is not None and typed is not None:
        seen_before = whole_number(typed.get("seen", "0"))
        if refusal.status == 409:
            # A part that she has not touched shows the colleague's mark, and so cannot undo it.
            fields |= _touched(assignment, typed, _fields(request, meant, seen_before))
        else:
            fields = dict(typed)
            seen = seen_before  # She has not been told of any clash yet.
    values = {
        "assignment": assignment,
        "team": team,
        "students": students,
        "member": asked.get("member", ""),
        "given": given,
        "fields": fields,
        "versions": own,
        "active": active,
        "shown": shown,
        "seen": seen,
        "problem": str(refusal or ""),
        "other_reader": _other_reader(request, team.id),
    }
    reader = Reader(request.person.name, assignment.name, team.id, request.arrived)
    request.site.readers[request.person.id] = reader
    listing = None
    if shown is not None:
        listing = await trio.to_thread.run_sync(
            listings.list_files, store, shown.id, limiter=request.site.opening_archives
        )
    return request.page(
        "marks.html", status=refusal.status if refusal else 200, listing=listing, **values
    )


def _fields(request: SiteRequest, students: Sequence[Person], seen: int) -> dict[str, str]:
    """The form as of the decision `seen`. It has a mark only if all `students` have that one."""
    marks = []
    for student in students:
        on_her = request.store.read(decisions.on_person, request.assignment.name, student.id)
        marks.append(in_force.marks([each for each in on_her if each.id <= seen]))
    fields = {}
    for part, mark in marks[0].items():
        if all(each.get(part) == mark for each in marks):
            fields[f"points:{part}"] = f"{mark.points:g}"
            fields[f"comment:{part}"] = mark.comment
    return fields


def _touched(
    assignment: Assignment, typed: Mapping[str, str], shown: Mapping[str, str]
) -> dict[str, str]:
    """The fields of the parts in which she has changed something."""
    fields = {}
    for part in assignment.rubric.by_hand:
        own = {name: typed.get(name, "") for name in (f"points:{part}", f"comment:{part}")}
        if any(text != shown.get(name, "") for name, text in own.items()):
            fields.update(own)
    return fields


async def save(request: SiteRequest) -> Response:
    assignment = request.assignment
    team = request.team()
    form = await request.form()
    try:
        await request.store.write(
            marking.give_marks,
            assignment,
            request.members_meant(team, request.http.query_params.get("member")),
            _marks_in(form, assignment),
            request.signature(form),
            version=whole_number(form["version"]) if form.get("version") else None,
            seen=whole_number(form.get("seen", "0")),
        )
    except Refusal as refusal:
        return await _page(request, team, refusal, form)
    if form.get("then") == "next":
        return await _go_to_next(request, team.id)
    return go_to(f"/staff/{assignment.name}/teams/{team.id}/marks")


def _marks_in(form: Mapping[str, str], assignment: Assignment) -> dict[str, Mark]:
    marks = {}
    for part, worth in assignment.rubric.by_hand.items():
        written = form.get(f"points:{part}", "")
        comment = form.get(f"comment:{part}", "")
        if comment and not written:
            raise Refusal(400, f"Not saved: '{part}' has a comment, but no points.")
        if written:
            try:
                marks[part] = parse_mark(part, worth, written, comment)
            except ValueError as error:
                raise Refusal(400, f"Not saved: {error}") from None
    return marks


async def download_file(request: SiteRequest) -> Response:
    """One file from within a version, such as its report."""
    version, _ = request.version()
    index = request.http.path_params["index"]
    name, content = await trio.to_thread.run_sync(
        listings.read_file, request.store, version.id, index, limiter=request.site.opening_archives
    )
    return attachment(name, content)
