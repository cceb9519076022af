"""Matches in SQLite: the format, the statements that store them, and the queries."""

import contextlib
import sqlite3
from collections.abc import Iterator
from typing import Any

import msgspec

from arena.match.results import MatchRecord, RoundRecord
from arena.settings import MatchSettings
from gamehall.errors import GamehallError
from gamehall.storage.database import Statement
from gamehall.storage.files import Schema, in_pages, is_served, open_for_reading

_FORMAT_1 = """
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
_HAS_FAULT = """instr(record, '"ending":"fault"')"""
_TALLY = """
    INSERT INTO players
    SELECT player{0}, {sign}, {sign} * (winner IS {0} AND player1 != player2),
        {sign} * (winner IS NULL OR player1 = player2)
    FROM matches WHERE status = 'finished' AND {where} AND ({0} = 1 OR player1 != player2)
    ON CONFLICT (name) DO UPDATE
    SET matches = matches + excluded.matches, wins = wins + excluded.wins,
        draws = draws + excluded.draws;
"""


def _tally(where: str, sign: int) -> str:
    """A match between two bots of one name counts once for that name, as a draw."""
    return "".join(_TALLY.format(player, where=where, sign=sign) for player in (1, 2))


# What keeps a player's page quick, however many matches there are. A replaced row fires no
# trigger for its deletion, so it is taken off before the insertion.
_FORMAT_2 = f"""
CREATE INDEX as_player1 ON matches (player1);
CREATE INDEX as_player2 ON matches (player2);
CREATE INDEX faults ON rounds (match, number) WHERE {_HAS_FAULT};
CREATE TABLE players (
    name TEXT PRIMARY KEY, matches INTEGER, wins INTEGER, draws INTEGER
) WITHOUT ROWID;
{_tally("true", 1)}
CREATE TRIGGER replacing BEFORE INSERT ON matches WHEN (
    SELECT status = 'finished' FROM matches WHERE id = new.id
) BEGIN {_tally("id = new.id", -1)} END;
CREATE TRIGGER added AFTER INSERT ON matches WHEN new.status = 'finished'
BEGIN {_tally("id = new.id", 1)} END;
CREATE TRIGGER removing BEFORE DELETE ON matches BEGIN {_tally("id = old.id", -1)} END
"""
SCHEMA = Schema("Kutyaszorító matches", "A", (_FORMAT_1, _FORMAT_2), readable_from=1)

MAX_ID = 2**63 - 1
_COLUMNS = (
    "id, player1, player2, settings, started, ended, status, score1, score2, winner, unplayed"
)

# A match's row is written at its start and its end. In between, its rounds tell the score.
_SCORES = ", ".join(
    f"""CASE status WHEN 'running'
        THEN (SELECT count(*) FROM rounds WHERE match = id AND rounds.winner = {player})
        ELSE score{player} END"""
    for player in (1, 2)
)
_SELECT = f"SELECT {_COLUMNS.replace('score1, score2', _SCORES)} FROM matches"

ABORT_LEFTOVERS: Statement = (  # What a killed server left running.
    f"""UPDATE matches SET (status, score1, score2) = ('aborted', {_SCORES})
    WHERE status = 'running'""",
    (),
)


def store_match(match: MatchRecord) -> Statement:
    """Inserts the match, or replaces what was stored of it."""
    settings = msgspec.json.encode(match.settings).decode()
    times = (match.started, match.ended)
    outcome = (match.status, *match.score, match.winner, match.unplayed)
    return (
        f"INSERT OR REPLACE INTO matches ({_COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        (match.id, *match.players, settings, *times, *outcome),
    )


def store_round(match_id: int, record: RoundRecord) -> Statement:
    return (
        "INSERT INTO rounds (match, number, winner, record) VALUES (?, ?, ?, ?)",
        (match_id, record.number, record.winner, msgspec.json.encode(record).decode()),
    )


@contextlib.contextmanager
def open_records(path: str) -> Iterator[sqlite3.Connection]:
    """For reading. Without a server, what a killed one left running shows as aborted."""
    served = is_served(path)
    with open_for_reading(path, SCHEMA) as connection:
        if not served:
            status = "replace(status, 'running', 'aborted')"
            columns = _COLUMNS.replace("status, score1, score2", f"{status}, {_SCORES}")
            view = f"matches ({_COLUMNS}) AS SELECT {columns} FROM main.matches"
            connection.execute(f"CREATE TEMP VIEW {view}")
        yield connection


def last_match_id(connection: sqlite3.Connection) -> int:
    return int(connection.execute("SELECT coalesce(max(id), 0) FROM matches").fetchone()[0])


def find_match(connection: sqlite3.Connection, match_id: int) -> MatchRecord | None:
    if not 0 < match_id <= MAX_ID:
        return None
    row = connection.execute(f"{_SELECT} WHERE id = ?", (match_id,)).fetchone()
    return None if row is None else _match(row)


def require_match(connection: sqlite3.Connection, match_id: int) -> MatchRecord:
    if (match := find_match(connection, match_id)) is None:
        raise GamehallError(f"There is no match {match_id}. `arena history` lists them.")
    return match


def recent_matches(
    connection: sqlite3.Connection,
    *,
    limit: int | None = None,
    before: int | None = None,
    player: str | None = None,
    ended_only: bool = False,
) -> Iterator[MatchRecord]:
    """Newest first, from below the id `before`."""
    query = f"{_SELECT} WHERE id < :past AND NOT (:ended_only AND status = 'running')"
    if player is not None:  # In two halves, so that each has its index.
        sides = ("player1 = :player", "player2 = :player AND player1 != :player")
        query = " UNION ALL ".join(f"{query} AND {side}" for side in sides)
    query += " ORDER BY id DESC"
    values, start = {"player": player, "ended_only": ended_only}, min(before or MAX_ID, MAX_ID)
    return map(_match, in_pages(connection, query, values, start=start, limit=limit))


def faulty_rounds(connection: sqlite3.Connection, match_id: int, limit: int) -> list[int]:
    query = f"SELECT number FROM rounds INDEXED BY faults WHERE match = ? AND {_HAS_FAULT} LIMIT ?"
    return [number for (number,) in connection.execute(query, (match_id, limit)).fetchall()]


def all_matches(connection: sqlite3.Connection) -> Iterator[MatchRecord]:
    query = f"{_SELECT} WHERE id > :past AND id <= :last ORDER BY id"
    return map(_match, in_pages(connection, query, {"last": last_match_id(connection)}, start=0))


def rounds_of(
    connection: sqlite3.Connection, match_id: int, *, first: int = 1, limit: int | None = None
) -> Iterator[RoundRecord]:
    query = "SELECT number, record FROM rounds WHERE match = :id AND number > :past ORDER BY number"
    start = min(first, MAX_ID) - 1
    for _, record in in_pages(connection, query, {"id": match_id}, start=start, limit=limit):
        try:
            yield msgspec.json.decode(record, type=RoundRecord)
        except msgspec.DecodeError as error:
            raise _damaged(match_id, error) from None


def _match(row: tuple[Any, ...]) -> MatchRecord:
    match_id, player1, player2, settings, started, ended, status, *score, winner, unplayed = row
    try:
        return MatchRecord(
            id=match_id,
            players=(player1, player2),
            settings=msgspec.json.decode(settings, type=MatchSettings),
            started=started,
            ended=ended,
            status=status,
            score=(score[0], score[1]),
            winner=winner,
            unplayed=unplayed,
        )
    except msgspec.DecodeError as error:
        raise _damaged(match_id, error) from None


def _damaged(match_id: int, error: Exception) -> GamehallError:
    return GamehallError(f"The record of match {match_id} is damaged: {error}. Restore a backup.")
