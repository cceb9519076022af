"""A student's history in one assignment: her uploads, and every decision on her."""

from sqlite3 import Connection
from typing import NamedTuple

from gamehall.course import in_force
from gamehall.course.enrolment import describe_move
from gamehall.course.marking import describe_correction
from gamehall.course.queries import decisions, grades, people, teams, versions
from gamehall.course.queries.decisions import (
    Chose,
    Corrected,
    Decision,
    Entered,
    Extended,
    Marked,
    Moved,
    Published,
    Redone,
    RoleChanged,
    SetAside,
    Withdrew,
)
from gamehall.course.settings import Assignment, Course


class Event(NamedTuple):
    time: float | None  # `None` if an earlier release did not record it.
    who: str  # Empty for a command or a file on the server.
    text: str
    reason: str = ""
    version: int | None = None  # The id of the version that it is about.


def history_of(
    db: Connection, course: Course, assignment: Assignment, person: int, *, for_staff: bool
) -> list[Event]:
    """The newest first. She sees a mark or a correction only once it has been published."""
    on_her = decisions.on_person(db, assignment.name, person)
    shown = on_her if for_staff else _without_unpublished(on_her)
    events = [
        Event(
            time=each.time,
            who=each.decider_name,
            text=_describe(db, course, each, on_her),
            reason=each.reason,
            version=each.what.version
            if isinstance(each.what, Chose | SetAside | Entered | Redone)
            else None,
        )
        for each in shown
    ]
    team = teams.of_person(db, assignment.name, person)
    uploads = [
        *versions.of_team(db, assignment, team.id),
        *versions.owned_by(db, assignment, person),
    ]
    for version in {each.id: each for each in uploads}.values():
        author = people.by_id(db, version.author)
        text = f"Handed in version {version.number}, {version.file_name}."
        events.append(
            Event(version.arrived, author.name if author else "", text, version=version.id)
        )
    events.sort(key=lambda each: each.time or 0)
    return events[::-1]


def _without_unpublished(on_her: list[Decision]) -> list[Decision]:
    published = set[int]()  # The marks and corrections that were part of a published grade.
    for index, each in enumerate(on_her):
        if isinstance(each.what, Published) and each.what.grade is not None:
            before = on_her[:index]
            published.update(mark.id for mark in in_force.mark_decisions(before).values())
            published.update(in_force.corrections(before))
            for earlier in before:
                if isinstance(earlier.what, Withdrew) and earlier.what.correction in published:
                    published.add(earlier.id)
    return [
        each
        for each in on_her
        if each.id in published or not isinstance(each.what, Marked | Corrected | Withdrew)
    ]


def _describe(db: Connection, course: Course, decision: Decision, on_her: list[Decision]) -> str:
    what = decision.what
    match what:
        case Moved():
            return f"Team: {describe_move(what)}."
        case Chose(holds=True):
            return f"Chose version {what.number} to count."
        case Chose():
            return f"Ended the choice of version {what.number}."
        case SetAside(holds=True):
            return f"Set version {what.number} aside."
        case SetAside():
            return f"Brought version {what.number} back."
        case Entered():
            return f"Uploaded version {what.number} as arrived at {course.moment(what.arrived)}."
        case Redone():
            return f"Had version {what.number} checked and played again."
        case RoleChanged():
            return f"Changed the role from {what.old} to {what.new}."
        case Extended():
            if what.deadline is None:
                return "Removed the extension."
            return f"Extended the deadline to {course.moment(what.deadline)}."
        case Marked():
            return f"Gave {what.points:g} for '{what.part}'."
        case Corrected():
            return f"Corrected the grade: {describe_correction(what)}."
        case Withdrew():
            (withdrawn,) = (each for each in on_her if each.id == what.correction)
            return f"Withdrew the correction “{withdrawn.reason}”."
        case Published():
            if what.grade is None or what.total is None:
                return "Hid the grade."
            record = grades.by_id(db, what.grade).record
            if record is None or record.number is None:
                return f"Published the grade {what.total:g}."
            return f"Published the grade {what.total:g}, for version {record.number}."
