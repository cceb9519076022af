"""The knockouts that staff have had played: who took part, and their matches."""

from collections import Counter
from collections.abc import Sequence
from sqlite3 import Connection

import msgspec
from msgspec import Struct

from gamehall.course.queries.rows import insert, select
from gamehall.ranking.scores import MatchScore


class Finalist(Struct, frozen=True):
    place: int  # On the ladder, among the finalists. In a schedule, this is its name.
    version: int
    alias: str


class _Outcome(Struct, frozen=True):
    """A `MatchScore` as JSON: a field that is added later needs a default."""

    players: tuple[str, str]
    score: tuple[int, int]
    draws: int
    turns: int
    faults: list[tuple[int, str]]


def add_finalists(db: Connection, job: int, best_first: Sequence[tuple[int, int]]) -> None:
    """Each is a team and its version."""
    for place, (team, version) in enumerate(best_first, start=1):
        insert(db, "finalists", job=job, place=place, team=team, version=version)


def finalists(db: Connection, job: int) -> dict[str, Finalist]:
    """By their names in the schedule, the best first."""
    query = """SELECT place, version, alias FROM finalists JOIN named_teams ON id = team
        WHERE job = :job ORDER BY place"""
    return {str(each.place): each for each in select(db, Finalist, query, job=job)}


def add_match(db: Connection, job: int, number: int, score: MatchScore, replay: bytes) -> None:
    faults = list(score.faults.elements())
    outcome = _Outcome(score.players, score.score, score.draws, score.turns, faults)
    encoded = msgspec.json.encode(outcome).decode()
    insert(db, "final_matches", job=job, number=number, outcome=encoded, replay=replay)


def outcomes(db: Connection, job: int) -> dict[int, MatchScore]:
    """By the match's number."""
    found = {}
    query = "SELECT number, outcome FROM final_matches WHERE job = ?"
    for number, encoded in db.execute(query, (job,)):
        each = msgspec.json.decode(encoded, type=_Outcome)
        faults = Counter(each.faults)
        found[number] = MatchScore(each.players, each.score, each.draws, each.turns, faults)
    return found


def replay(db: Connection, job: int, number: int) -> bytes | None:
    query = "SELECT replay FROM final_matches WHERE job = ? AND number = ?"
    row = db.execute(query, (job, number)).fetchone()
    return None if row is None or row[0] is None else bytes(row[0])
