"""What a tournament keeps in its folder.

`arena.db` holds the matches, in the format of a server's records. A match counts from the one
commit that stores it there. `tournament.db` holds the plan, a log, and what the bots printed.
"""

import contextlib
import sqlite3
import time
from collections.abc import AsyncIterator, Collection
from pathlib import Path

import msgspec

from arena.match.results import MatchRecord, RoundRecord
from arena.records import matches as records
from arena.settings import DEFAULT_DB
from arena.tournament.plan import Plan
from arena.tournament.scoring import count_round
from gamehall import system
from gamehall.errors import GamehallError, os_reason
from gamehall.ranking.scores import MatchScore
from gamehall.storage.database import Database, Statement, open_database
from gamehall.storage.files import Schema, open_for_reading

_FORMAT_1 = """
CREATE TABLE plan (only INTEGER PRIMARY KEY CHECK (only = 1), plan TEXT NOT NULL);
CREATE TABLE redoing (name TEXT PRIMARY KEY);
CREATE TABLE log (time REAL NOT NULL, text TEXT NOT NULL);
CREATE TABLE outputs (
    match INTEGER NOT NULL,
    player INTEGER NOT NULL,
    text TEXT NOT NULL,
    PRIMARY KEY (match, player)
)
"""
SCHEMA = Schema("tournament", "T", (_FORMAT_1,))
OWN_FILE = "tournament.db"
RESULTS = (DEFAULT_DB, "standings.csv", "matches.csv", "report")
_ROUNDS_PER_WRITE = 100


class Store:
    def __init__(self, own: Database, matches: Database) -> None:
        self.own, self.matches = own, matches
        self.outcomes: dict[int, MatchScore] = {}

    async def save_plan(self, plan: Plan, redoing: Collection[str] = ()) -> None:
        await self.own.commit(
            ("INSERT OR REPLACE INTO plan VALUES (1, ?)", (msgspec.json.encode(plan).decode(),)),
            *(("INSERT OR IGNORE INTO redoing VALUES (?)", (name,)) for name in redoing),
        )

    async def redoing(self) -> set[str]:
        """The bots whose matches were discarded since the tournament was last complete."""
        return await self.own.read(lambda db: {n for (n,) in db.execute("SELECT * FROM redoing")})

    async def end_redoing(self) -> None:
        await self.own.commit(("DELETE FROM redoing", ()))

    async def note(self, text: str) -> None:
        await self.own.commit(("INSERT INTO log VALUES (?, ?)", (time.time(), text)))

    async def discard(self, name: str) -> int:
        ids = [key for key, outcome in self.outcomes.items() if name in outcome.players]
        await self.matches.commit(*(each for key in ids for each in _forget(key)))
        await self.own.commit(*(("DELETE FROM outputs WHERE match = ?", (key,)) for key in ids))
        for key in ids:
            del self.outcomes[key]
        return len(ids)

    def keep_outputs(self, match_id: int, outputs: tuple[str, str]) -> None:
        for player, text in enumerate(outputs, start=1):
            if text:
                values = (match_id, player, text)
                self.own.write(("INSERT OR REPLACE INTO outputs VALUES (?, ?, ?)", values))


class StoringScorer:
    """Stores one try at a match. Rounds go ahead of it, so that a long match fills no memory."""

    def __init__(
        self, store: Store, match_id: int, players: tuple[str, str], *, live: bool = False
    ) -> None:
        self._store, self._id, self._outcome = store, match_id, MatchScore(players)
        self._pending = _forget(match_id)  # What an earlier try has left.
        self._live = live  # Spectators read earlier rounds from the records.

    async def round_played(self, record: RoundRecord) -> None:
        count_round(self._outcome, record)
        self._pending.append(records.store_round(self._id, record))
        if self._live or len(self._pending) > _ROUNDS_PER_WRITE:
            self._store.matches.write(*self._pending)
            self._pending = []
            await self._store.matches.keep_pace()

    async def decided(self, record: MatchRecord) -> None:
        self._outcome.score = record.score
        stored = self._store.matches.write(*self._pending, records.store_match(record))
        self._store.outcomes[self._id] = self._outcome  # What is queued is committed on any stop.
        await stored.wait()


@contextlib.asynccontextmanager
async def open_store(folder: Path) -> AsyncIterator[Store]:
    _require_ours(folder)
    async with contextlib.AsyncExitStack() as stack:
        _claim(folder, stack)
        own = await stack.enter_async_context(open_database(str(folder / OWN_FILE), SCHEMA))
        matches = await stack.enter_async_context(
            open_database(str(folder / DEFAULT_DB), records.SCHEMA)
        )
        await matches.commit(("DELETE FROM rounds WHERE match NOT IN (SELECT id FROM matches)", ()))
        store = Store(own, matches)
        store.outcomes = await matches.read(read_outcomes)
        yield store


def peek_plan(folder: Path) -> Plan | None:
    """The plan in `folder`, without changing anything."""
    _require_ours(folder)
    if not (folder / DEFAULT_DB).exists():
        return None
    with open_for_reading(str(folder / OWN_FILE), SCHEMA) as own:
        return read_plan(own)


def peek(folder: Path) -> tuple[Plan | None, dict[int, MatchScore]]:
    plan = peek_plan(folder)
    if not (folder / DEFAULT_DB).exists():
        return None, {}
    with open_for_reading(str(folder / DEFAULT_DB), records.SCHEMA) as matches:
        return plan, read_outcomes(matches)


def read_plan(own: sqlite3.Connection) -> Plan | None:
    row = own.execute("SELECT plan FROM plan").fetchone()
    try:
        return None if row is None else msgspec.json.decode(row[0], type=Plan)
    except msgspec.DecodeError as error:
        raise GamehallError(f"{OWN_FILE} is damaged: {error}. Restore a backup.") from None


def read_outcomes(matches: sqlite3.Connection) -> dict[int, MatchScore]:
    outcomes = {}
    for match in records.all_matches(matches):
        outcome = outcomes[match.id] = MatchScore(match.players, match.score)
        for record in records.rounds_of(matches, match.id):
            count_round(outcome, record)
    return outcomes


def read_log(own: sqlite3.Connection) -> list[tuple[float, str]]:
    return own.execute("SELECT time, text FROM log ORDER BY rowid").fetchall()


def read_output(own: sqlite3.Connection, match_id: int, player: int) -> str:
    query = "SELECT text FROM outputs WHERE match = ? AND player = ?"
    row = own.execute(query, (match_id, player)).fetchone()
    return "" if row is None else str(row[0])


def _forget(match_id: int) -> list[Statement]:
    places = ("matches WHERE id", "rounds WHERE match", "analyses WHERE match")
    return [(f"DELETE FROM {place} = ?", (match_id,)) for place in places]


def _claim(folder: Path, stack: contextlib.AsyncExitStack) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        stack.enter_context(system.exclusive_lock(folder / ".lock"))
    except BlockingIOError:
        raise GamehallError(
            f"{folder} is in use by another tournament. Stop that one, or choose another --out."
        ) from None
    except OSError as error:
        raise GamehallError(f"Cannot write to {folder}: {os_reason(error)}.") from None


def _require_ours(folder: Path) -> None:
    if folder.exists() and not folder.is_dir():
        raise GamehallError(f"{folder} is a file. --out needs a folder.")
    foreign = [name for name in RESULTS if (folder / name).exists()]
    if foreign and not (folder / OWN_FILE).exists():
        raise GamehallError(
            f"{folder} holds {foreign[0]} but no tournament ({OWN_FILE}), and nothing there is "
            "overwritten. Choose another folder for --out."
        )
