"""Who is on a ladder, and the ratings of its versions."""

from collections.abc import Sequence
from sqlite3 import Connection
from typing import NamedTuple

from msgspec import Struct

from gamehall.contest.ladder import RatedMatch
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


def on_ladder(db: Connection, assignment: str) -> dict[int, int]:
    """The team of each version that plays."""
    query = f"SELECT versions.id, versions.team {_ON_LADDER}"
    return dict(db.execute(query, {"assignment": assignment}))


def standings(db: Connection, assignment: str) -> list[LadderEntry]:
    query = f"""SELECT versions.team, alias, elo, coalesce(margin, 0) AS margin,
        coalesce(matches, 0) AS matches {_ON_LADDER} ORDER BY elo DESC"""
    return select(db, LadderEntry, query, assignment=assignment)


def rated_results(db: Connection, assignment: str) -> list[RatedMatch]:
    """Of all rated matches in which a version that is now on the ladder has played."""
    query = f"""WITH playing AS (SELECT versions.id {_ON_LADDER})
        SELECT side1, side2, score1, score2 FROM matches
        WHERE rated AND (side1 IN playing OR side2 IN playing)"""
    return [RatedMatch(*row) for row in db.execute(query, {"assignment": assignment})]


def last_elos(db: Connection, *, fewest_matches: int) -> dict[int, float]:
    """By version, also for those that have been replaced."""
    query = "SELECT version, elo FROM ratings WHERE matches >= ?"
    return dict(db.execute(query, (fewest_matches,)))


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


def history(db: Connection, assignment: str, team: int) -> list[PastRating]:
    query = """SELECT number, elo, margin, time FROM versions JOIN history ON version = id
        WHERE assignment = :assignment AND team = :team ORDER BY time"""
    return select(db, PastRating, query, assignment=assignment, team=team)
