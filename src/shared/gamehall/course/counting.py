"""What the worker has found out about a version, and which of a team's versions then counts."""

from collections.abc import Sequence
from sqlite3 import Connection

from gamehall.course.queries import versions
from gamehall.course.settings import Assignment
from gamehall.grading.exercise import Assessment


def restart_work(db: Connection, assignment: Assignment) -> None:
    """The worker calls this when it starts."""
    versions.restart_work(db, assignment.name)


def record_check(
    db: Connection, assignment: Assignment, version: int, found: Assessment, faults: Sequence[str]
) -> None:
    versions.set_verdict(db, version, faults)
    record_points(db, assignment, version, found)


def record_points(db: Connection, assignment: Assignment, version: int, found: Assessment) -> None:
    parts = assignment.exercise.parts
    wanted = assignment.own_rubric.points
    earned = {
        part: round(worth * found.scores[part].share, 2)
        for part, worth in wanted.items()
        if part in found.scores
    }
    checked = sum(points for part, points in earned.items() if parts[part].is_check)
    is_complete = earned.keys() == wanted.keys()
    versions.set_assessment(db, version, found)
    versions.set_points(db, version, checked, sum(earned.values()) if is_complete else None)
    versions.settle_active(db, assignment.name, versions.by_id(db, assignment, version).team)
