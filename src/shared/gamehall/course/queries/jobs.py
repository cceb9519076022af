"""Jobs that people ask of the worker: a student's challenge, and the jobs of the staff."""

from sqlite3 import Connection

from msgspec import Struct, field

from gamehall.contest.ladder import Side
from gamehall.course.queries.rows import count, insert, select, select_one

_STAFF = 0  # In place of a team.
_OPEN_CHALLENGES = "assignment = :assignment AND kind = 'challenge' AND NOT done"


class Challenge(Struct, frozen=True):
    id: int
    team: int
    side1: Side
    side2: Side
    note: str


class StaffJob(Struct, frozen=True):
    id: int
    kind: str  # "grade", "compare", "redo" or "final".
    time: float
    done: bool
    outcome: str  # "failed", "cancelled", or empty.
    note: str  # Its progress, and then its result.
    version: int | None = field(name="side1")  # The one that is to be redone.


def open_challenges(db: Connection, assignment: str) -> list[Challenge]:
    query = f"SELECT * FROM jobs WHERE {_OPEN_CHALLENGES} ORDER BY id"
    return select(db, Challenge, query, assignment=assignment)


def recent_challenges(db: Connection, team: int, since: float) -> int:
    """Those that still wait count too, however old they are."""
    query = "SELECT count(*) FROM jobs WHERE team = :team AND (time > :since OR NOT done)"
    return count(db, query, team=team, since=since)


def add_challenge(
    db: Connection, assignment: str, team: int, sides: tuple[Side, Side], now: float
) -> int:
    return insert(
        db,
        "jobs",
        assignment=assignment,
        kind="challenge",
        team=team,
        time=now,
        side1=sides[0],
        side2=sides[1],
    )


def next_staff_job(db: Connection, assignment: str) -> StaffJob | None:
    query = """SELECT * FROM jobs WHERE assignment = :assignment AND kind != 'challenge'
        AND NOT done ORDER BY id LIMIT 1"""
    return select_one(db, StaffJob, query, assignment=assignment)


def latest_staff_jobs(db: Connection, assignment: str, limit: int) -> list[StaffJob]:
    query = """SELECT * FROM jobs WHERE team = :staff AND assignment = :assignment
        ORDER BY id DESC LIMIT :limit"""
    return select(db, StaffJob, query, staff=_STAFF, assignment=assignment, limit=limit)


def is_grading(db: Connection, assignment: str) -> bool:
    job = next_staff_job(db, assignment)
    return job is not None and job.kind == "grade"


def latest_final(db: Connection, assignment: str) -> StaffJob | None:
    query = """SELECT * FROM jobs WHERE team = :staff AND assignment = :assignment
        AND kind = 'final' ORDER BY id DESC LIMIT 1"""
    return select_one(db, StaffJob, query, staff=_STAFF, assignment=assignment)


def add_staff_job(
    db: Connection, assignment: str, kind: str, now: float, version: int | None = None
) -> int | None:
    """Returns its id. While the same job is open it adds none, so a second click does no harm."""
    query = """SELECT count(*) FROM jobs
        WHERE assignment = :assignment AND kind = :kind AND side1 IS :version AND NOT done"""
    if count(db, query, assignment=assignment, kind=kind, version=version):
        return None
    return insert(
        db, "jobs", assignment=assignment, kind=kind, team=_STAFF, time=now, side1=version
    )


def set_note(db: Connection, job: int, note: str) -> None:
    db.execute("UPDATE jobs SET note = ? WHERE id = ? AND NOT done", (note, job))


def is_open(db: Connection, job: int) -> bool:
    return count(db, "SELECT count(*) FROM jobs WHERE id = :id AND NOT done", id=job) > 0


def finish(db: Connection, job: int, note: str = "") -> None:
    db.execute("UPDATE jobs SET done = 1, note = ? WHERE id = ? AND NOT done", (note, job))


def fail(db: Connection, job: int, reason: str) -> None:
    query = "UPDATE jobs SET done = 1, outcome = 'failed', note = ? WHERE id = ? AND NOT done"
    db.execute(query, (reason, job))


def cancel(db: Connection, assignment: str, job: int, note: str) -> None:
    db.execute(
        """UPDATE jobs SET done = 1, outcome = 'cancelled', note = ?
        WHERE id = ? AND assignment = ? AND team = ? AND NOT done""",
        (note, job, assignment, _STAFF),
    )
