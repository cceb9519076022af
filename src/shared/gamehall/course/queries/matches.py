"""The matches of the ladders, and their replays."""

from sqlite3 import Connection

from msgspec import Struct

from gamehall.contest.ladder import Side
from gamehall.course.queries.rows import insert, select, select_one

_MATCHES = """
    SELECT matches.*, one.team AS team1, two.team AS team2,
        one.number AS number1, two.number AS number2,
        coalesce((SELECT alias FROM named_teams WHERE id = one.team), side1) AS name1,
        coalesce((SELECT alias FROM named_teams WHERE id = two.team), side2) AS name2
    FROM matches
    LEFT JOIN versions AS one ON one.id = side1
    LEFT JOIN versions AS two ON two.id = side2
"""


class LadderMatch(Struct, frozen=True):
    """A level has neither a team nor a version's number."""

    id: int
    assignment: str
    time: float
    rated: bool
    team1: int | None
    team2: int | None
    number1: int | None
    number2: int | None
    name1: str
    name2: str
    score1: int | float  # Rounds won, with a half for each drawn one.
    score2: int | float
    fault1: str
    fault2: str


class StoredReplay(Struct, frozen=True):
    output1: str
    output2: str
    replay: bytes


def by_id(db: Connection, match: int) -> LadderMatch | None:
    return select_one(db, LadderMatch, f"{_MATCHES} WHERE matches.id = :id", id=match)


def latest_rated(db: Connection, assignment: str, limit: int) -> list[LadderMatch]:
    query = f"""{_MATCHES} WHERE matches.assignment = :assignment AND rated
        ORDER BY matches.id DESC LIMIT :limit"""
    return select(db, LadderMatch, query, assignment=assignment, limit=limit)


def of_team(
    db: Connection, assignment: str, team: int, *, limit: int, before: int = 0
) -> list[LadderMatch]:
    """The newest first. With `before`, only those that have a lower id."""
    # A side has no declared type. SQLite uses its index only for a value that has none either,
    # and the plus takes the type from `id`.
    query = f"""
        WITH own AS (SELECT +id FROM versions WHERE team = :team AND assignment = :assignment)
        {_MATCHES} WHERE matches.id IN (
            SELECT id FROM (
                SELECT id FROM matches WHERE side1 IN own
                UNION SELECT id FROM matches WHERE side2 IN own
            ) WHERE id < :before OR :before = 0 ORDER BY id DESC LIMIT :limit
        ) ORDER BY matches.id DESC"""
    return select(
        db, LadderMatch, query, assignment=assignment, team=team, before=before, limit=limit
    )


def replay(db: Connection, match: int) -> StoredReplay:
    (found,) = select(db, StoredReplay, "SELECT * FROM replays WHERE match = :id", id=match)
    return found


def add(
    db: Connection,
    *,
    assignment: str,
    time: float,
    rated: bool,
    sides: tuple[Side, Side],
    score: tuple[float, float],
    faults: tuple[str, str],
    outputs: tuple[str, str],
    replay: bytes,
) -> int:
    match = insert(
        db,
        "matches",
        assignment=assignment,
        time=time,
        rated=rated,
        is_evidence=rated,
        side1=sides[0],
        side2=sides[1],
        score1=score[0],
        score2=score[1],
        fault1=faults[0],
        fault2=faults[1],
    )
    insert(db, "replays", match=match, output1=outputs[0], output2=outputs[1], replay=replay)
    return match
