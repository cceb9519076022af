"""Uploads: taking one, and which of a team's versions counts."""

import hashlib
import shutil
import sqlite3
from collections import Counter
from typing import NamedTuple

from gamehall.course.settings import MEGABYTE, Course, Homework
from gamehall.course.store import Refusal

HOUR = 3600
IN_QUEUE = "status IN ('queued', 'checking')"  # In these very words, the index is used.
# Each version with the deadline that holds for it, given the assignment's as the first value.
WITH_DEADLINE = """
    SELECT versions.*, arrived > coalesce(deadline, ?) AS late, elo, margin, matches FROM versions
    LEFT JOIN extensions USING (assignment, team) LEFT JOIN ratings ON version = id
"""


class Upload(NamedTuple):
    author: int
    team: int
    arrived: float
    file_name: str
    content: bytes


def deadline_of(db: sqlite3.Connection, homework: Homework, team: int) -> float:
    query = "SELECT deadline FROM extensions WHERE assignment = ? AND team = ?"
    return float((db.execute(query, (homework.name, team)).fetchone() or [homework.deadline])[0])


def require_open(
    db: sqlite3.Connection, course: Course, homework: Homework, team: int, now: float
) -> None:
    if now > (closed := deadline_of(db, homework, team) + homework.late_time):
        raise Refusal(
            403,
            f"{homework.title} closed at {course.moment(closed)}. Staff can give you an extension.",
        )


def accept(db: sqlite3.Connection, course: Course, homework: Homework, upload: Upload) -> int:
    """Returns the id of the new version."""
    limits, team, size = course.limits, upload.team, len(upload.content)
    require_open(db, course, homework, team, upload.arrived)
    used, number, recent, oldest = db.execute(
        "SELECT total(size), total(assignment = ?1), total(arrived > ?2), "
        "min(CASE WHEN arrived > ?2 THEN arrived END) FROM versions WHERE team = ?3",
        (homework.name, upload.arrived - HOUR, team),
    ).fetchone()
    if recent >= limits.uploads_per_hour:
        raise Refusal(
            429,
            f"You have made {recent:g} uploads within an hour, which is the limit. "
            f"The next is taken from {course.moment(oldest + HOUR)}.",
        )
    if used + size > limits.disk * MEGABYTE:
        raise Refusal(
            413,
            f"Your uploads have {used / MEGABYTE:.1f} MB, and this one would pass the limit of "
            f"{limits.disk} MB. Leave out built files and libraries, or ask staff for more.",
        )
    # It is written twice: to SQLite's log, and from there to the file.
    if shutil.disk_usage(course.folder).free < 2 * size + limits.keep_free * MEGABYTE:
        raise Refusal(507, "The server's disk is full, so this was not taken. Tell staff at once.")
    version = db.execute(
        "INSERT INTO versions (assignment, team, number, author, arrived, file_name, size, digest) "
        "VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
        (
            *(homework.name, team, number + 1, upload.author, upload.arrived, upload.file_name),
            *(size, hashlib.sha256(upload.content).hexdigest()),
        ),
    ).lastrowid
    db.execute("INSERT INTO contents VALUES (?, ?)", (version, upload.content))
    return int(version or 0)


def settle_active(db: sqlite3.Connection, assignment: str, team: int) -> None:
    """The last to be chosen or to arrive and pass. Failing that, the best that was checked.

    It follows from the times of arrival alone, so the order of the checks cannot change it.
    """
    db.execute(
        """UPDATE versions SET active = id IS (
            SELECT id FROM versions
            WHERE assignment = ?1 AND team = ?2 AND status IN ('passed', 'failed')
            ORDER BY coalesce(chosen, CASE WHEN status = 'passed' THEN arrived END, 0) DESC,
                checked_points DESC, id DESC
        ) WHERE assignment = ?1 AND team = ?2""",
        (assignment, team),
    )


def merge_versions(db: sqlite3.Connection, team: int) -> None:
    """After another team's versions have been added to its own."""
    query = "SELECT id, assignment FROM versions WHERE team = ? ORDER BY id"
    numbers = Counter[str]()
    for version, assignment in db.execute(query, (team,)).fetchall():
        numbers[assignment] += 1
        db.execute("UPDATE versions SET number = ? WHERE id = ?", (numbers[assignment], version))
    for assignment in numbers:
        settle_active(db, assignment, team)
