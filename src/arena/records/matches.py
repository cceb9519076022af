"""Isola's matches in SQLite: what it adds to the common tables, and its queries."""

import contextlib
import sqlite3
from collections.abc import Iterator
from typing import Any

import msgspec

from arena.match.results import MatchRecord, RoundRecord
from gamehall.contest.records import (
    COLUMNS,
    MAX_ID,
    TABLES,
    damaged,
    last_match_id,
    payloads_of,
    store_payload,
    summary_of,
)
from gamehall.errors import GamehallError
from gamehall.storage.database import Statement
from gamehall.storage.files import Schema, in_pages, is_served, open_for_reading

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
SCHEMA = Schema("Kutyaszorító matches", "A", (TABLES, _FORMAT_2), readable_from=1)

# A match's row is written at its start and its end. In between, its rounds tell the score.
_SCORES = ", ".join(
    f"""CASE status WHEN 'running'
        THEN (SELECT count(*) FROM rounds WHERE match = id AND rounds.winner = {player})
        ELSE score{player} END"""
    for player in (1, 2)
)
_SELECT = f"SELECT {COLUMNS.replace('score1, score2', _SCORES)} FROM matches"

ABORT_LEFTOVERS: Statement = (  # What a killed server left running.
    f"""UPDATE matches SET (status, score1, score2) = ('aborted', {_SCORES})
    WHERE status = 'running'""",
    (),
)


def store_round(match_id: int, record: RoundRecord) -> Statement:
    payload = msgspec.json.encode(record).decode()
    return store_payload(match_id, record.number, record.winner, payload)


@contextlib.contextmanager
def open_records(path: str) -> Iterator[sqlite3.Connection]:
    """For reading. Without a server, what a killed one left running shows as aborted."""
    served = is_served(path)
    with open_for_reading(path, SCHEMA) as connection:
        if not served:
            status = "replace(status, 'running', 'aborted')"
            columns = COLUMNS.replace("status, score1, score2", f"{status}, {_SCORES}")
            view = f"matches ({COLUMNS}) AS SELECT {columns} FROM main.matches"
            connection.execute(f"CREATE TEMP VIEW {view}")
        yield connection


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
    for payload in payloads_of(connection, match_id, first=first, limit=limit):
        try:
            yield msgspec.json.decode(payload, type=RoundRecord)
        except msgspec.DecodeError as error:
            raise damaged(match_id, error) from None


def _match(row: tuple[Any, ...]) -> MatchRecord:
    summary = summary_of(row)
    try:
        return msgspec.convert(msgspec.structs.asdict(summary), MatchRecord)
    except msgspec.ValidationError as error:
        raise damaged(summary.id, error) from None
