"""Versions: each upload's receipt, its bytes, and what its check has found."""

from collections.abc import Sequence
from sqlite3 import Connection
from typing import NamedTuple

import msgspec
from msgspec import Struct

from gamehall.course.queries.rows import count, insert, select, select_one
from gamehall.course.settings import Assignment
from gamehall.grading.exercise import Assessment
from gamehall.grading.interim import Interim

# SQLite uses the partial index `in_queue` only for a condition in these very words.
_IN_QUEUE = "status IN ('queued', 'checking')"
_TO_SCORE = "candidate AND (points IS NULL OR score_again)"  # The same holds for `to_score`.
_TO_CHECK_AGAIN = "check_again AND status IN ('passed', 'failed')"
_OUTDATED = """status IN ('passed', 'failed')
    AND conditions != (SELECT conditions FROM assignments WHERE name = :assignment)"""
_VERSIONS = f"""
    SELECT versions.*, arrived > max(coalesce(deadline, 0), :deadline) AS late, elo, margin,
        coalesce(matches, 0) AS matches, max(coalesce(deadline, 0), :deadline) AS deadline,
        coalesce({_OUTDATED}, 0) AS is_outdated, {_TO_SCORE} AS wants_points,
        (SELECT name FROM people WHERE id = entered_by) AS entered_by_name
    FROM versions
    LEFT JOIN extensions USING (assignment, team)
    LEFT JOIN ratings ON ratings.version = versions.id
    WHERE assignment = :assignment
"""


class Version(Struct, frozen=True):
    id: int
    assignment: str
    team: int
    number: int  # Counted within the team that handed it in.
    author: int
    arrived: float
    file_name: str
    size: int
    digest: str  # SHA-256 of the file as it arrived.
    status: str  # "queued", "checking", "passed", "failed" or "set aside".
    delay: str  # Why its work has been put off, through no fault of the student's.
    checked_points: float | None  # From the parts that a check decides, before any penalty.
    points: float | None  # From all parts that need no class, before any penalty.
    active: bool  # Whether it is the one that counts for its team.
    chosen: float | None  # When it was chosen, while that choice holds.
    deadline: float  # Its team's.
    late: bool
    # What its lateness costs, if it counts. Where the members differ, these are the highest.
    penalty: float  # Per cent of the points earned.
    slip_days: int
    entered_by_name: str | None  # The member of staff who uploaded it for its author.
    is_outdated: bool  # Whether its verdict was given under other settings than today's.
    check_again: bool  # It is in the queue again, and keeps its verdict meanwhile.
    elo: float | None
    margin: float | None
    matches: int
    wants_points: bool  # Whether it is to meet the levels, or is meeting them.

    def after_penalty(self, points: float) -> float:
        return round(points - round(points * self.penalty / 100, 2), 2)

    @property
    def is_waiting(self) -> bool:
        return self.status in ("queued", "checking")

    @property
    def is_checked(self) -> bool:
        return self.status in ("passed", "failed")


class Findings(NamedTuple):
    build_output: str
    assessment: Assessment | None


class Usage(Struct, frozen=True):
    """What a team has uploaded so far."""

    size: int  # Bytes, in all assignments.
    last_number: int  # In this assignment.
    recent: int
    oldest_recent: float | None


def _where(
    db: Connection, assignment: Assignment, condition: str, **values: object
) -> list[Version]:
    query = f"{_VERSIONS} AND {condition}"
    return select(
        db, Version, query, assignment=assignment.name, deadline=assignment.deadline, **values
    )


def assignment_of(db: Connection, version: int) -> str | None:
    row = db.execute("SELECT assignment FROM versions WHERE id = ?", (version,)).fetchone()
    return None if row is None else str(row[0])


def by_id(db: Connection, assignment: Assignment, version: int) -> Version:
    (found,) = _where(db, assignment, "versions.id = :id", id=version)
    return found


def of_team(db: Connection, assignment: Assignment, team: int) -> list[Version]:
    """The newest first."""
    return _where(db, assignment, "team = :team ORDER BY versions.id DESC", team=team)


def of_class(db: Connection, assignment: Assignment) -> list[Version]:
    """The oldest first."""
    return _where(db, assignment, "1 ORDER BY arrived, versions.id")


def owned_by(db: Connection, assignment: Assignment, person: int) -> list[Version]:
    """Those that she or her teammates of the time handed in, whichever team has them now."""
    owned = "versions.id IN (SELECT version FROM owners WHERE person = :person)"
    return _where(db, assignment, f"{owned} ORDER BY versions.id DESC", person=person)


def is_owner(db: Connection, version: int, person: int) -> bool:
    query = "SELECT count(*) FROM owners WHERE version = :version AND person = :person"
    return count(db, query, version=version, person=person) > 0


def active(db: Connection, assignment: Assignment) -> dict[int, Version]:
    """By team."""
    return {each.team: each for each in _where(db, assignment, "active")}


def active_of_team(db: Connection, assignment: Assignment, team: int) -> Version | None:
    found = _where(db, assignment, "team = :team AND active", team=team)
    return found[0] if found else None


def in_queue(db: Connection, assignment: Assignment) -> list[Version]:
    """The oldest first. Those that are to be checked again are among them."""
    # Each of the two conditions has an index of its own.
    waiting = _where(db, assignment, _IN_QUEUE)
    again = _where(db, assignment, _TO_CHECK_AGAIN)
    return sorted(waiting + again, key=lambda each: each.id)


def to_score(db: Connection, assignment: Assignment) -> list[Version]:
    """Those whose points are wanted and not known yet."""
    return _where(db, assignment, f"{_TO_SCORE} ORDER BY versions.id")


def has_work_to_do(db: Connection, assignment: str) -> bool:
    """Whether a check or a version's points are outstanding, and not held up by trouble."""
    outstanding = "SELECT 1 FROM versions WHERE assignment = :assignment AND delay = '' AND"
    kinds = (_IN_QUEUE, _TO_CHECK_AGAIN, _TO_SCORE)
    query = "SELECT " + " OR ".join(f"EXISTS ({outstanding} {kind})" for kind in kinds)
    return count(db, query, assignment=assignment) > 0


def active_ids(db: Connection, assignment: str) -> list[int]:
    query = "SELECT id FROM versions WHERE assignment = ? AND active"
    return [version for (version,) in db.execute(query, (assignment,))]


def teams_in_doubt(db: Connection, assignment: str) -> set[int]:
    """Those in which the points of more than one version decide which one counts."""
    query = """SELECT team FROM versions WHERE assignment = ? AND candidate
        GROUP BY team HAVING count(*) > 1"""
    return {team for (team,) in db.execute(query, (assignment,))}


def counts_by_assignment(db: Connection) -> dict[str, int]:
    return dict(db.execute("SELECT assignment, count(*) FROM versions GROUP BY assignment"))


def counts_by_team(db: Connection, assignment: str) -> dict[int, int]:
    query = "SELECT team, count(*) FROM versions WHERE assignment = ? GROUP BY team"
    return dict(db.execute(query, (assignment,)))


def latest_faults(db: Connection, assignment: str) -> dict[int, list[str]]:
    """By team, the faults of its newest checked version."""
    # Beside max(), SQLite takes the other columns from the row that has the maximum.
    query = """SELECT team, faults, max(id) FROM versions
        WHERE assignment = ? AND status IN ('passed', 'failed') GROUP BY team"""
    rows = db.execute(query, (assignment,))
    return {team: msgspec.json.decode(faults, type=list[str]) for team, faults, _ in rows}


def usage(db: Connection, assignment: str, team: int, *, recent_since: float) -> Usage:
    query = """SELECT
        coalesce(sum(size), 0) AS size,
        coalesce(max(CASE WHEN assignment = :assignment THEN number END), 0) AS last_number,
        count(CASE WHEN arrived > :since THEN 1 END) AS recent,
        min(CASE WHEN arrived > :since THEN arrived END) AS oldest_recent
        FROM versions WHERE team = :team OR first_team = :team"""
    found = select_one(db, Usage, query, assignment=assignment, team=team, since=recent_since)
    assert found is not None
    return found


def add(
    db: Connection,
    *,
    assignment: str,
    team: int,
    number: int,
    author: int,
    arrived: float,
    file_name: str,
    digest: str,
    content: bytes,
    entered_by: int | None = None,
) -> int:
    version = insert(
        db,
        "versions",
        assignment=assignment,
        team=team,
        first_team=team,
        number=number,
        author=author,
        arrived=arrived,
        file_name=file_name,
        size=len(content),
        digest=digest,
        entered_by=entered_by,
    )
    insert(db, "contents", version=version, content=content)
    db.execute(
        """INSERT INTO owners (person, version)
        SELECT person, ? FROM members WHERE assignment = ? AND team = ?""",
        (version, assignment, team),
    )
    return version


def file_of(db: Connection, version: int) -> tuple[str, bytes]:
    """The name and the content of what was uploaded."""
    query = "SELECT file_name, content FROM versions JOIN contents ON version = id WHERE id = ?"
    name, content = db.execute(query, (version,)).fetchone()
    return name, content


def count_stored(db: Connection) -> int:
    return count(db, "SELECT count(*) FROM contents")


def findings(db: Connection, version: int) -> Findings:
    query = "SELECT build, assessment FROM reports WHERE version = ?"
    build_output, encoded = db.execute(query, (version,)).fetchone() or ("", None)
    if encoded is None:
        return Findings(build_output, None)
    return Findings(build_output, msgspec.json.decode(encoded, type=Assessment))


def interim(db: Connection, version: int) -> Interim:
    row = db.execute("SELECT interim FROM reports WHERE version = ?", (version,)).fetchone()
    if row is None or row[0] is None:
        return Interim()
    return msgspec.json.decode(row[0], type=Interim)


def set_interim(db: Connection, version: int, known: Interim) -> None:
    query = "UPDATE reports SET interim = ? WHERE version = ?"
    db.execute(query, (msgspec.json.encode(known), version))


def restart_work(db: Connection, assignment: str) -> None:
    """When a worker starts, no check is under way."""
    query = f"UPDATE versions SET status = 'queued' WHERE assignment = ? AND {_IN_QUEUE}"
    db.execute(query, (assignment,))
    db.execute("UPDATE versions SET delay = '' WHERE assignment = ? AND delay != ''", (assignment,))


def score_all_again(db: Connection, assignment: str) -> None:
    """Their points stay until the new ones are known.

    A version with an outdated verdict keeps its points too, until staff have it checked again.
    """
    query = f"""UPDATE versions SET score_again = 1
        WHERE assignment = :assignment AND NOT coalesce({_OUTDATED}, 0)"""
    db.execute(query, {"assignment": assignment})


def adopt_conditions(db: Connection, assignment: str, conditions: str) -> None:
    """A course of format 1 did not record the settings of a verdict. They count as these."""
    query = """UPDATE versions SET conditions = ?
        WHERE assignment = ? AND conditions IS NULL AND status IN ('passed', 'failed')"""
    db.execute(query, (conditions, assignment))


def count_outdated(db: Connection, assignment: str) -> int:
    """Those whose new check has been started are left out."""
    query = f"""SELECT count(*) FROM versions
        WHERE assignment = :assignment AND {_OUTDATED} AND NOT check_again"""
    return count(db, query, assignment=assignment)


def check_outdated_again(db: Connection, assignment: str) -> None:
    query = f"UPDATE versions SET check_again = 1 WHERE assignment = :assignment AND {_OUTDATED}"
    db.execute(query, {"assignment": assignment})


def check_again(db: Connection, version: int) -> None:
    db.execute("UPDATE versions SET check_again = 1 WHERE id = ?", (version,))


def begin_check(db: Connection, version: int) -> None:
    db.execute(
        "UPDATE versions SET status = 'checking' WHERE id = ? AND status = 'queued'", (version,)
    )


def put_off(db: Connection, version: int, reason: str) -> None:
    """A check that was under way goes back to the queue."""
    db.execute("UPDATE versions SET delay = ? WHERE id = ?", (reason, version))
    query = "UPDATE versions SET status = 'queued' WHERE id = ? AND status = 'checking'"
    db.execute(query, (version,))


def set_build_output(db: Connection, version: int, output: str) -> None:
    db.execute(
        """INSERT INTO reports (version, build) VALUES (?, ?)
        ON CONFLICT (version) DO UPDATE SET build = excluded.build""",
        (version, output),
    )


def set_verdict(db: Connection, version: int, faults: Sequence[str], conditions: str) -> None:
    status = "failed" if faults else "passed"
    db.execute(
        """UPDATE versions SET status = ?, faults = ?, conditions = ?, check_again = 0
        WHERE id = ? AND status != 'set aside'""",
        (status, msgspec.json.encode(faults).decode(), conditions, version),
    )


def set_assessment(
    db: Connection, version: int, assessment: Assessment, *, score_again: bool
) -> None:
    db.execute(
        """INSERT INTO reports (version, build, assessment) VALUES (?, '', ?)
        ON CONFLICT (version) DO UPDATE SET assessment = excluded.assessment, interim = NULL""",
        (version, msgspec.json.encode(assessment)),
    )
    placing = None if assessment.placing is None else msgspec.json.encode(assessment.placing)
    db.execute(
        "UPDATE versions SET delay = '', score_again = ?, placing = ? WHERE id = ?",
        (score_again, placing, version),
    )


def set_checked_points(db: Connection, version: int, points: float) -> None:
    db.execute("UPDATE versions SET checked_points = ? WHERE id = ?", (points, version))


def set_points(db: Connection, version: int, points: float | None) -> None:
    db.execute("UPDATE versions SET points = ? WHERE id = ?", (points, version))


def set_aside(db: Connection, version: int) -> None:
    db.execute("UPDATE versions SET status = 'set aside', delay = '' WHERE id = ?", (version,))


def bring_back(db: Connection, version: int) -> None:
    """It is checked again, which takes no time if it had been checked before."""
    query = "UPDATE versions SET status = 'queued' WHERE id = ? AND status = 'set aside'"
    db.execute(query, (version,))


def set_counting(
    db: Connection, version: int, *, active: bool, candidate: bool, chosen: float | None
) -> None:
    query = "UPDATE versions SET active = ?, candidate = ?, chosen = ? WHERE id = ?"
    db.execute(query, (active, candidate, chosen, version))


def set_lateness(db: Connection, version: int, *, penalty: float, slip_days: int) -> None:
    query = "UPDATE versions SET penalty = ?, slip_days = ? WHERE id = ?"
    db.execute(query, (penalty, slip_days, version))


def follow_members(db: Connection, assignment: str) -> None:
    """A version is with the team that handed it in or, while that is empty, with its author's."""
    db.execute(
        """UPDATE versions SET team = CASE
            WHEN EXISTS (SELECT 1 FROM members WHERE assignment = ?1 AND team = first_team)
            THEN first_team
            ELSE (SELECT team FROM members WHERE assignment = ?1 AND person = author)
        END WHERE assignment = ?1""",
        (assignment,),
    )


def first_teams(db: Connection, assignment: str) -> set[int]:
    """The teams that have handed something in, also those that are empty now."""
    query = "SELECT DISTINCT first_team FROM versions WHERE assignment = ?"
    return {team for (team,) in db.execute(query, (assignment,))}
