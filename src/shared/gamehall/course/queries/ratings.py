"""Who is on a ladder, and the ratings of its versions."""

from collections.abc import Mapping, Sequence
from sqlite3 import Connection
from typing import NamedTuple

import msgspec
from msgspec import Struct

from gamehall.contest.ladder import Placing, Side
from gamehall.contest.level_ratings import MeasuredLevel
from gamehall.course.queries.rows import select

_ON_LADDER = """
    FROM versions
    JOIN named_teams AS teams ON teams.id = versions.team
    LEFT JOIN ratings ON ratings.version = versions.id
    WHERE versions.assignment = :assignment AND active AND status = 'passed' AND EXISTS (
        SELECT 1 FROM members JOIN people ON people.id = person
        WHERE members.team = versions.team AND members.assignment = :assignment AND role != 'left'
    )
"""


class LadderEntry(Struct, frozen=True):
    team: int
    alias: str
    elo: float | None  # `None` until it has played.
    margin: float
    matches: int


class Contender(NamedTuple):
    """An active version that has met the levels."""

    version: int
    team: int
    placing: Placing
    has_passed: bool
    is_student: bool  # Staff can have bots on the ladder too.
    arrived: float
    previous_arrival: float | None  # Of its team's upload before it.
    extension: float | None


class Retired(NamedTuple):
    version: int
    placing: Placing | None
    elo: float


class VersionRating(NamedTuple):
    version: int
    elo: float
    margin: float
    matches: int


class PastRating(Struct, frozen=True):
    number: int  # Of the version.
    elo: float
    margin: float
    time: float


def standings(db: Connection, assignment: str) -> list[LadderEntry]:
    query = f"""SELECT versions.team, alias, elo, coalesce(margin, 0) AS margin,
        coalesce(matches, 0) AS matches {_ON_LADDER} ORDER BY elo DESC, alias"""
    return select(db, LadderEntry, query, assignment=assignment)


def version_on_ladder(db: Connection, assignment: str, team: int) -> int | None:
    query = f"SELECT versions.id {_ON_LADDER} AND versions.team = :team"
    row = db.execute(query, {"assignment": assignment, "team": team}).fetchone()
    return None if row is None else int(row[0])


def contenders(db: Connection, assignment: str) -> list[Contender]:
    roles = """SELECT role FROM members JOIN people ON people.id = person
        WHERE members.team = versions.team AND members.assignment = :assignment"""
    query = f"""
        SELECT id, team, placing, status = 'passed', 'student' IN ({roles}), arrived,
            (SELECT max(arrived) FROM versions AS earlier WHERE earlier.team = versions.team
                AND earlier.assignment = :assignment AND earlier.id < versions.id),
            deadline
        FROM versions LEFT JOIN extensions USING (assignment, team)
        WHERE assignment = :assignment AND active AND placing NOT NULL AND NOT score_again
            AND EXISTS ({roles} AND role != 'left')
        ORDER BY id"""
    return [
        Contender(version, team, _placing(placing), bool(has_passed), bool(is_student), *times)
        for version, team, placing, has_passed, is_student, *times in db.execute(
            query, {"assignment": assignment}
        )
    ]


def retired(db: Connection, assignment: str) -> list[Retired]:
    """The versions that have a rating, and no longer count."""
    query = """SELECT id, placing, elo FROM versions JOIN ratings ON version = id
        WHERE assignment = ? AND NOT active ORDER BY id"""
    return [
        Retired(version, None if placing is None else _placing(placing), elo)
        for version, placing, elo in db.execute(query, (assignment,))
    ]


def _placing(stored: bytes) -> Placing:
    return msgspec.json.decode(stored, type=Placing)


def results_of_format_1(db: Connection, assignment: str) -> list[tuple[Side, Side, float, float]]:
    """The rated matches from before they were evidence. They count on the ladder alone."""
    query = """SELECT side1, side2, score1, score2 FROM matches
        WHERE assignment = ? AND rated AND NOT is_evidence"""
    return db.execute(query, (assignment,)).fetchall()


def save(db: Connection, ratings: Sequence[VersionRating], now: float) -> None:
    """The history gains a row for each version that has played since its last one."""
    rows = [each._asdict() | {"time": now} for each in ratings]
    db.executemany(
        """INSERT OR REPLACE INTO ratings (version, elo, margin, matches)
        VALUES (:version, :elo, :margin, :matches)""",
        rows,
    )
    db.executemany(
        """INSERT OR IGNORE INTO history (version, matches, time, elo, margin)
        VALUES (:version, :matches, :time, :elo, :margin)""",
        rows,
    )


def measured_levels(db: Connection, assignment: str) -> list[MeasuredLevel]:
    query = "SELECT coalesce(levels, '[]') FROM assignments WHERE name = ?"
    (stored,) = db.execute(query, (assignment,)).fetchone()
    return msgspec.json.decode(stored, type=list[MeasuredLevel])


def save_levels(db: Connection, assignment: str, levels: Sequence[MeasuredLevel]) -> None:
    query = "UPDATE assignments SET levels = ? WHERE name = ?"
    db.execute(query, (msgspec.json.encode(levels), assignment))


def of_levels(
    db: Connection, assignment: str, fixed: Mapping[str, float | None]
) -> dict[str, float]:
    """A level without a fixed rating is left out until it has been measured."""
    measured = {each.level: each.elo for each in measured_levels(db, assignment)}
    elos = {level: measured.get(level) if elo is None else elo for level, elo in fixed.items()}
    return {level: elo for level, elo in elos.items() if elo is not None}


def history(db: Connection, assignment: str, team: int) -> list[PastRating]:
    query = """SELECT number, elo, margin, time FROM versions JOIN history ON version = id
        WHERE assignment = :assignment AND team = :team ORDER BY time"""
    return select(db, PastRating, query, assignment=assignment, team=team)
