"""What late work costs a student: first her slip days, and then a share of the points.

Only the version that counts spends slip days. They go to the assignments in the order of their
deadlines, so nothing depends on the order in which things happened.
"""

from collections.abc import Sequence
from sqlite3 import Connection
from typing import NamedTuple

from gamehall.course import in_force
from gamehall.course.queries import slip_days
from gamehall.course.queries.decisions import Decision
from gamehall.course.queries.versions import Version
from gamehall.course.settings import Assignment
from gamehall.grading.grades import Lateness

_DAY = 86_400
PUNCTUAL = Lateness(days=0, slip_days=0, penalty=0)


def days_late(assignment: Assignment, deadline: float, arrived: float) -> int:
    """A day that has begun counts whole."""
    if arrived <= deadline:
        return 0
    # A calendar day may have 25 hours, so the search begins one day short.
    days = max(1, int((arrived - deadline) // _DAY) - 1)
    while arrived > assignment.days_after(deadline, days):
        days += 1
    return days


def slip_days_for(db: Connection, assignment: Assignment, person: int) -> int:
    """Those that the assignments before this one have left her."""
    if not assignment.slip_days:
        return 0
    spent = slip_days.spent_by(db, person)
    return max(0, assignment.slip_days - sum(spent.get(name, 0) for name in assignment.before))


def lateness(assignment: Assignment, deadline: float, arrived: float, available: int) -> Lateness:
    """For a student who has `available` slip days."""
    days = days_late(assignment, deadline, arrived)
    spent = min(days, available)
    times = days - spent if assignment.penalty_is_daily else min(1, days - spent)
    return Lateness(days, spent, min(100.0, round(times * assignment.rubric.late_penalty, 6)))


def charged(
    db: Connection,
    assignment: Assignment,
    person: int,
    version: Version | None,
    on_her: Sequence[Decision],
) -> Lateness | None:
    """For her grade. It is `None` unless the course counts days and her work counts as late."""
    if version is None or not version.late or not assignment.counts_days:
        return None
    rulings = [each.late for each in in_force.corrections(on_her).values() if each.late is not None]
    if rulings and not rulings[-1]:
        return None
    available = slip_days_for(db, assignment, person)
    return lateness(assignment, version.deadline, version.arrived, available)


class Budget(NamedTuple):
    """A student's slip days as an assignment's page shows them."""

    left: int  # In the whole course.
    spent_here: int
    upload_now: Lateness  # What an upload would cost her if it came to count.
    until: float  # When that cost ends.
    takes_from: list[str]  # The titles of later assignments that would then lose slip days.


def budget_of(
    db: Connection, assignment: Assignment, person: int, deadline: float, now: float
) -> Budget:
    spent = slip_days.spent_by(db, person)
    names = [*assignment.before, assignment.name, *(each.name for each in assignment.after)]
    available = slip_days_for(db, assignment, person)
    upload_now = lateness(assignment, deadline, now, available)
    available -= upload_now.slip_days
    takes_from = []
    for later in sorted(assignment.after, key=lambda each: len(each.before)):
        needed = spent.get(later.name, 0)
        if needed > available:
            takes_from.append(later.title)
        available = max(0, available - needed)
    return Budget(
        left=max(0, assignment.slip_days - sum(spent.get(name, 0) for name in names)),
        spent_here=spent.get(assignment.name, 0),
        upload_now=upload_now,
        until=min(assignment.days_after(deadline, upload_now.days), assignment.closing(deadline)),
        takes_from=takes_from,
    )
