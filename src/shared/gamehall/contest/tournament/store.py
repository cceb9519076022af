"""What a tournament keeps in its folder.

The game's records, such as `arena.db`, hold the matches. A match counts from the one commit that
stores it there. `tournament.db` holds the plan, a log, and what the bots printed.
"""

import contextlib
import sqlite3
import time
from collections.abc import AsyncIterator, Callable, Collection
from pathlib import Path

import msgspec

from gamehall import system
from gamehall.contest import records
from gamehall.contest.game import Game
from gamehall.contest.replays import read_rounds
from gamehall.contest.results import MatchSummary, Outputs, RoundResult
from gamehall.contest.tournament.plan import Plan, parse_plan
from gamehall.errors import GamehallError, os_reason
from gamehall.ranking.pairing import Pairing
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
_ROUNDS_PER_WRITE = 100


class TournamentStore:
    def __init__(
        self, game: Game, own: Database, matches: Database, outcomes: dict[int, MatchScore]
    ) -> None:
        self._game = game
        self.own = own
        self.matches = matches
        self.outcomes = outcomes  # By the match's id.

    async def plan(self) -> Plan | None:
        return await self.own.read(lambda db: _read_plan(self._game, db))

    async def save_plan(self, plan: Plan, redoing: Collection[str] = ()) -> None:
        text = msgspec.json.encode(plan).decode()
        statements: list[Statement] = [
            ("INSERT OR REPLACE INTO plan (only, plan) VALUES (1, ?)", (text,))
        ]
        for name in redoing:
            statements.append(("INSERT OR IGNORE INTO redoing (name) VALUES (?)", (name,)))
        await self.own.commit(*statements)

    async def redoing(self) -> set[str]:
        """The bots whose matches were discarded since the tournament was last complete."""
        rows = await self.own.read(lambda db: db.execute("SELECT name FROM redoing").fetchall())
        return {name for (name,) in rows}

    async def end_redoing(self) -> None:
        await self.own.commit(("DELETE FROM redoing", ()))

    async def note(self, text: str) -> None:
        await self.own.commit(("INSERT INTO log (time, text) VALUES (?, ?)", (time.time(), text)))

    async def discard(self, name: str) -> int:
        """Remove one bot's matches, and return how many there were."""
        ids = [match_id for match_id, outcome in self.outcomes.items() if name in outcome.players]
        deletions = [each for match_id in ids for each in records.delete_match(match_id)]
        await self.matches.commit(*deletions)
        deletions = [("DELETE FROM outputs WHERE match = ?", (match_id,)) for match_id in ids]
        await self.own.commit(*deletions)
        for match_id in ids:
            del self.outcomes[match_id]
        return len(ids)

    def keep_outputs(self, match_id: int, outputs: Outputs) -> None:
        query = "INSERT OR REPLACE INTO outputs (match, player, text) VALUES (?, ?, ?)"
        for player, text in enumerate(outputs, start=1):
            if text:
                self.own.write((query, (match_id, player, text)))


class StoringScorer:
    """Stores one try at a match. Rounds go ahead of it, so that a long match fills no memory."""

    def __init__(
        self,
        store: TournamentStore,
        pairing: Pairing,
        on_decided: Callable[[], None],
        *,
        live: bool,
    ) -> None:
        self._store = store
        self._id = pairing.id
        self._outcome = MatchScore(pairing.players)
        self._on_decided = on_decided
        self._pending = records.delete_match(pairing.id)  # An earlier try may have left rounds.
        self._live = live  # Spectators read earlier rounds from the records.

    async def round_played(self, result: RoundResult) -> None:
        _count_round(self._outcome, result)
        self._pending.append(
            records.store_payload(self._id, result.number, result.winner, result.payload)
        )
        if self._live or len(self._pending) > _ROUNDS_PER_WRITE:
            self._store.matches.write(*self._pending)
            self._pending = []
            await self._store.matches.keep_pace()

    async def decided(self, summary: MatchSummary) -> None:
        self._outcome.score = summary.score
        stored = self._store.matches.write(*self._pending, records.store_match(summary))
        # It may count already, since what is queued is committed on any stop.
        self._store.outcomes[self._id] = self._outcome
        self._on_decided()
        await stored.wait()


@contextlib.asynccontextmanager
async def open_store(game: Game, folder: Path) -> AsyncIterator[TournamentStore]:
    _require_ours(game, folder)
    records_path = str(folder / game.facts.records_file)
    async with contextlib.AsyncExitStack() as stack:
        _lock_folder(folder, stack)
        own = await stack.enter_async_context(open_database(str(folder / OWN_FILE), SCHEMA))
        matches = await stack.enter_async_context(open_database(records_path, game.facts.records))
        await matches.commit(records.DELETE_STRAY_ROUNDS)
        outcomes = await matches.read(lambda db: _read_outcomes(game, db))
        yield TournamentStore(game, own, matches, outcomes)


def peek_plan(game: Game, folder: Path) -> Plan | None:
    """The plan in `folder`, without changing anything."""
    _require_ours(game, folder)
    if not (folder / game.facts.records_file).exists():
        return None
    with open_for_reading(str(folder / OWN_FILE), SCHEMA) as own:
        return _read_plan(game, own)


def peek_outcomes(game: Game, folder: Path) -> dict[int, MatchScore]:
    path = folder / game.facts.records_file
    if not path.exists():
        return {}
    with open_for_reading(str(path), game.facts.records) as matches:
        return _read_outcomes(game, matches)


def _read_plan(game: Game, own: sqlite3.Connection) -> Plan | None:
    row = own.execute("SELECT plan FROM plan").fetchone()
    try:
        return None if row is None else parse_plan(game, row[0])
    except msgspec.DecodeError as error:
        raise GamehallError(f"{OWN_FILE} is damaged: {error}. Restore a backup.") from None


def _read_outcomes(game: Game, matches: sqlite3.Connection) -> dict[int, MatchScore]:
    outcomes = {}
    for summary in records.all_summaries(matches):
        outcome = outcomes[summary.id] = MatchScore(summary.players, summary.score)
        for result in read_rounds(game, matches, summary.id):
            _count_round(outcome, result)
    return outcomes


def _count_round(outcome: MatchScore, result: RoundResult) -> None:
    outcome.turns += len(result.turns)
    if result.drawn:
        outcome.draws += 1
    for fault in result.faults:
        outcome.faults[fault.player - 1, fault.column] += 1


def read_log(own: sqlite3.Connection) -> list[tuple[float, str]]:
    return own.execute("SELECT time, text FROM log ORDER BY rowid").fetchall()


def read_output(own: sqlite3.Connection, match_id: int, player: int) -> str:
    query = "SELECT text FROM outputs WHERE match = ? AND player = ?"
    row = own.execute(query, (match_id, player)).fetchone()
    return "" if row is None else str(row[0])


def _lock_folder(folder: Path, stack: contextlib.AsyncExitStack) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        stack.enter_context(system.exclusive_lock(folder / ".lock"))
    except BlockingIOError:
        raise GamehallError(
            f"{folder} is in use by another tournament. Stop that one, or choose another --out."
        ) from None
    except OSError as error:
        raise GamehallError(f"Cannot write to {folder}: {os_reason(error)}.") from None


def _require_ours(game: Game, folder: Path) -> None:
    if folder.exists() and not folder.is_dir():
        raise GamehallError(f"{folder} is a file. --out needs a folder.")
    results = (game.facts.records_file, "standings.csv", "matches.csv", "report")
    foreign = [name for name in results if (folder / name).exists()]
    if foreign and not (folder / OWN_FILE).exists():
        raise GamehallError(
            f"{folder} holds {foreign[0]} but no tournament ({OWN_FILE}), and nothing there is "
            "overwritten. Choose another folder for --out."
        )
