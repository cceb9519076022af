"""Matches in SQLite, for any game. The settings and the rounds are JSON that only it reads."""

import sqlite3
from collections.abc import Iterator
from typing import Any

import msgspec

from gamehall.contest.results import MatchSummary
from gamehall.errors import GamehallError
from gamehall.storage.database import Statement
from gamehall.storage.files import in_pages

# This is released, and so never changes. A game may add migrations of its own after it.
TABLES = """
CREATE TABLE matches (
    id INTEGER PRIMARY KEY,
    player1 TEXT NOT NULL,
    player2 TEXT NOT NULL,
    settings TEXT NOT NULL,
    started REAL NOT NULL,
    ended REAL,
    status TEXT NOT NULL,
    score1 INTEGER NOT NULL,
    score2 INTEGER NOT NULL,
    winner INTEGER,
    unplayed INTEGER NOT NULL
);
CREATE TABLE rounds (
    match INTEGER NOT NULL,
    number INTEGER NOT NULL,
    winner INTEGER,
    record TEXT NOT NULL,
    PRIMARY KEY (match, number)
);
CREATE TABLE analyses (
    match INTEGER NOT NULL,
    round INTEGER NOT NULL,
    data TEXT NOT NULL,
    PRIMARY KEY (match, round)
)
"""
COLUMNS = "id, player1, player2, settings, started, ended, status, score1, score2, winner, unplayed"
MAX_ID = 2**63 - 1

# A stop can leave the first rounds of a match that was never decided.
DELETE_STRAY_ROUNDS: Statement = (
    "DELETE FROM rounds WHERE match NOT IN (SELECT id FROM matches)",
    (),
)


def store_match(match: MatchSummary) -> Statement:
    """Inserts the match, or replaces what was stored of it."""
    values = (
        match.id,
        match.players[0],
        match.players[1],
        msgspec.json.encode(match.settings).decode(),
        match.started,
        match.ended,
        match.status,
        match.score[0],
        match.score[1],
        match.winner,
        match.unplayed,
    )
    places = ", ".join("?" for _ in values)
    return f"INSERT OR REPLACE INTO matches ({COLUMNS}) VALUES ({places})", values


def store_payload(match_id: int, number: int, winner: int | None, payload: str) -> Statement:
    """Inserts one round."""
    return (
        "INSERT INTO rounds (match, number, winner, record) VALUES (?, ?, ?, ?)",
        (match_id, number, winner, payload),
    )


def delete_match(match_id: int) -> list[Statement]:
    return [
        ("DELETE FROM matches WHERE id = ?", (match_id,)),
        ("DELETE FROM rounds WHERE match = ?", (match_id,)),
        ("DELETE FROM analyses WHERE match = ?", (match_id,)),
    ]


def last_match_id(db: sqlite3.Connection) -> int:
    return int(db.execute("SELECT coalesce(max(id), 0) FROM matches").fetchone()[0])


def read_summary(db: sqlite3.Connection, match_id: int) -> MatchSummary:
    row = db.execute(f"SELECT {COLUMNS} FROM matches WHERE id = ?", (match_id,)).fetchone()
    if row is None:
        raise GamehallError(f"The records have no match {match_id}.")
    return summary_of(row)


def all_summaries(db: sqlite3.Connection) -> Iterator[MatchSummary]:
    query = f"SELECT {COLUMNS} FROM matches WHERE id > :past ORDER BY id"
    return map(summary_of, in_pages(db, query, {}, start=0))


def payloads_of(
    db: sqlite3.Connection, match_id: int, *, first: int = 1, limit: int | None = None
) -> Iterator[str]:
    """The rounds of a match, in order, from the round numbered `first`."""
    query = "SELECT number, record FROM rounds WHERE match = :id AND number > :past ORDER BY number"
    start = min(first, MAX_ID) - 1
    for _, payload in in_pages(db, query, {"id": match_id}, start=start, limit=limit):
        yield payload


def analyses_of(
    db: sqlite3.Connection, match_id: int, last: int, first: int = 1
) -> dict[int, msgspec.Raw]:
    """What an engine has said of the rounds from `first` to `last`, by round."""
    query = "SELECT round, data FROM analyses WHERE match = ? AND round BETWEEN ? AND ?"
    rows = db.execute(query, (match_id, first, last))
    return {number: msgspec.Raw(data) for number, data in rows}


def playing_times(db: sqlite3.Connection) -> list[tuple[float, float]]:
    """When each match started and ended, the earliest first."""
    return db.execute("SELECT started, ended FROM matches ORDER BY started").fetchall()


def summary_of(row: tuple[Any, ...]) -> MatchSummary:
    """`row` has the values of `COLUMNS`."""
    match_id, player1, player2, settings, started, ended, status, *score, winner, unplayed = row
    try:
        return MatchSummary(
            id=match_id,
            players=(player1, player2),
            settings=msgspec.json.decode(settings),
            started=started,
            ended=ended,
            status=status,
            score=(score[0], score[1]),
            winner=winner,
            unplayed=unplayed,
        )
    except msgspec.DecodeError as error:
        raise damaged(match_id, error) from None


def damaged(match_id: int, error: Exception) -> GamehallError:
    return GamehallError(f"The record of match {match_id} is damaged: {error}. Restore a backup.")
