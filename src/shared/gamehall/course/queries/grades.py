"""What a grading found out about each version, and the grades that have been published."""

import re
from collections.abc import Mapping
from sqlite3 import Connection
from typing import Any, NamedTuple

import msgspec
from msgspec import Struct

from gamehall.course.queries.rows import count, insert
from gamehall.grading.exercise import Assessment
from gamehall.grading.grades import Correction, Lateness, Mark


class GradedShares(NamedTuple):
    """As much of an assessment as the points depend on. The whole is large."""

    id: int
    time: float
    settings: dict[str, Any]
    shares: dict[str, float]
    withheld: str


class GradeRecord(Struct, frozen=True, kw_only=True):
    """A grade with all that it came from. It is stored as JSON: a new field needs a default."""

    version: int | None  # The id. `None` if she has handed in nothing.
    number: int | None
    digest: str
    settings: dict[str, Any]
    worth: dict[str, float]  # The rubric's points for each part, also for those graded by hand.
    late_penalty: float
    arrived_late: bool
    marks: dict[str, Mark]
    corrections: list[Correction]
    lateness: Lateness | None = None
    # The rest is empty until the version has been graded.
    points: dict[str, float] = {}
    late: bool = False  # After the corrections.
    penalty: float = 0
    correction: float = 0
    total: float | None = None


class StoredGrade(NamedTuple):
    id: int
    total: float | None
    full_marks: float | None
    version: int | None
    assessment: int | None
    record: GradeRecord | None  # A grade from a course of format 1 has none.


def is_graded(db: Connection, assignment: str) -> bool:
    query = "SELECT EXISTS (SELECT 1 FROM grades WHERE assignment = :assignment)"
    return graded_at(db, assignment) is not None or count(db, query, assignment=assignment) > 0


def graded_at(db: Connection, assignment: str) -> float | None:
    query = "SELECT time FROM assessments WHERE assignment = ? AND latest LIMIT 1"
    row = db.execute(query, (assignment,)).fetchone()
    return None if row is None else float(row[0])


def replace_assessments(
    db: Connection,
    assignment: str,
    by_version: Mapping[int, Assessment],
    settings: Mapping[str, Any],
    now: float,
) -> None:
    """Those of earlier gradings are kept as far as a published grade came from them."""
    db.execute(
        """DELETE FROM assessments WHERE assignment = ?1 AND id NOT IN (
            SELECT assessment FROM grades WHERE assignment = ?1 AND assessment NOT NULL
        )""",
        (assignment,),
    )
    db.execute("UPDATE assessments SET latest = 0 WHERE assignment = ? AND latest", (assignment,))
    for version, found in by_version.items():
        insert(
            db,
            "assessments",
            assignment=assignment,
            version=version,
            time=now,
            latest=True,
            settings=msgspec.json.encode(settings),
            shares=msgspec.json.encode({part: each.share for part, each in found.scores.items()}),
            withheld=found.withheld,
            assessment=msgspec.json.encode(found),
        )


def graded_shares(db: Connection, version: int) -> GradedShares | None:
    """From the latest grading."""
    query = (
        "SELECT id, time, settings, shares, withheld FROM assessments WHERE version = ? AND latest"
    )
    row = db.execute(query, (version,)).fetchone()
    if row is None:
        return None
    number, time, settings, shares, withheld = row
    decode = msgspec.json.decode
    return GradedShares(number, time, decode(settings), decode(shares), withheld)


def assessment(db: Connection, number: int) -> Assessment:
    (encoded,) = db.execute("SELECT assessment FROM assessments WHERE id = ?", (number,)).fetchone()
    return msgspec.json.decode(encoded, type=Assessment)


def assessments_of(db: Connection, version: int) -> list[int]:
    """Their ids, the oldest first."""
    rows = db.execute("SELECT id FROM assessments WHERE version = ? ORDER BY id", (version,))
    return [number for (number,) in rows]


def add(
    db: Connection,
    assignment: str,
    person: int,
    record: GradeRecord,
    assessment: int | None,
    page: bytes,
) -> int:
    return insert(
        db,
        "grades",
        assignment=assignment,
        person=person,
        total=record.total,
        version=record.version,
        assessment=assessment,
        record=msgspec.json.encode(record),
        page=page,
    )


def by_id(db: Connection, grade: int) -> StoredGrade:
    query = "SELECT total, version, assessment, record FROM grades WHERE id = ?"
    total, version, assessment, encoded = db.execute(query, (grade,)).fetchone()
    if encoded is None:
        # Format 1 has the full marks only in the title of the page of feedback.
        title = re.search(rb" of ([\d.]+)</title>", page(db, grade))
        return StoredGrade(grade, total, float(title[1]) if title else None, version, None, None)
    record = msgspec.json.decode(encoded, type=GradeRecord)
    return StoredGrade(grade, total, sum(record.worth.values()), version, assessment, record)


def from_format_1(db: Connection, assignment: str, person: int) -> StoredGrade | None:
    query = "SELECT id FROM grades WHERE assignment = ? AND person = ? AND record IS NULL"
    row = db.execute(query, (assignment, person)).fetchone()
    return None if row is None else by_id(db, row[0])


def page(db: Connection, grade: int) -> bytes:
    return bytes(db.execute("SELECT page FROM grades WHERE id = ?", (grade,)).fetchone()[0])
