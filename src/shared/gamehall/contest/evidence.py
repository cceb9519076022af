"""What has been found out about programs, kept so that nothing is found out twice.

Each check and each pair of rounds is stored under a key that has everything that could change it.
So a stopped run goes on, a late submission costs only its own work, and a changed setting is never
answered with an old result. A failure of the machine is an exception, and so is never stored.
"""

import contextlib
import sqlite3
import weakref
from collections.abc import AsyncIterator, Awaitable, Callable, Collection, Mapping
from pathlib import Path
from typing import NamedTuple, TypeVar

import msgspec
import trio

from gamehall.contest.programs import key_of
from gamehall.errors import GamehallError, os_reason
from gamehall.storage.database import Database, Statement, open_database
from gamehall.storage.files import Schema

T = TypeVar("T")

FILE = "grading.db"
_FORMAT_1 = "CREATE TABLE results (key TEXT PRIMARY KEY, result BLOB NOT NULL)"
# The keys of format 1 are digests, so SQL cannot convert them. Each row stays in `results` until
# `grading.upgrade` sees its program, and moves it. `origin` remembers that there were such rows.
_FORMAT_2 = """
CREATE TABLE origin AS SELECT EXISTS (SELECT 1 FROM results) AS is_format_1;
CREATE TABLE evidence (
    kind TEXT NOT NULL,
    conditions TEXT NOT NULL,
    program TEXT NOT NULL,
    opponent TEXT NOT NULL,
    number INTEGER NOT NULL,
    result BLOB NOT NULL,
    PRIMARY KEY (kind, conditions, program, opponent, number)
)
"""
SCHEMA = Schema("grading results", "G", (_FORMAT_1, _FORMAT_2))

# Every setting is part of a key, unless it is named here with its reason.
LEFT_OUT = {
    "jobs": "It says how much runs at once, and each program has a core to itself.",
    "class_rounds": "It says how many matches are played, and not how one of them ends.",
    "nodes": "It changes only the levels that search, and is part of their own keys.",
    "fetch": "It changes only programs that ask for libraries, and is part of their own keys.",
    "sandbox": "What counts is whether there is a sandbox, and that is part of every key.",
}


def conditions_key(settings: Mapping[str, object], *, sandboxed: bool, version: int) -> str:
    """All that evidence depends on beside the programs. `version` is the checker's or referee's."""
    relevant = sorted((name, value) for name, value in settings.items() if name not in LEFT_OUT)
    return key_of(relevant, sandboxed, version)


class EvidenceKey(NamedTuple):
    kind: str  # "check", "level" or "class".
    conditions: str  # From `conditions_key`.
    program: str  # A `Program.key`.
    opponent: str  # Another one. For a check, it is the part of the grade instead.
    number: int = 0  # Of the pair of rounds between these two.


class EvidenceStore:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._locks = weakref.WeakValueDictionary[EvidenceKey, trio.Lock]()

    async def get_or_create(
        self, key: EvidenceKey, result_type: type[T], create: Callable[[], Awaitable[T]]
    ) -> T:
        """Two copies of one program ask under one key, and so get one answer."""
        query = """SELECT result FROM evidence
            WHERE kind = ? AND conditions = ? AND program = ? AND opponent = ? AND number = ?"""
        async with self._locks.setdefault(key, trio.Lock()):
            row = await self._database.read(lambda db: db.execute(query, key).fetchone())
            if row is not None:
                return msgspec.json.decode(row[0], type=result_type)
            result = await create()
            await self._database.commit(_insert(key, result))
            return result

    async def all_of(
        self, kind: str, conditions: str, result_type: type[T]
    ) -> dict[EvidenceKey, T]:
        query = "SELECT program, opponent, number, result FROM evidence"
        query += " WHERE kind = ? AND conditions = ?"

        def read(db: sqlite3.Connection) -> dict[EvidenceKey, T]:
            found = {}
            for program, opponent, number, result in db.execute(query, (kind, conditions)):
                key = EvidenceKey(kind, conditions, program, opponent, number)
                found[key] = msgspec.json.decode(result, type=result_type)
            return found

        return await self._database.read(read)

    async def forget(self, programs: Collection[str]) -> None:
        """Remove all that involves these programs, under any conditions."""
        query = "DELETE FROM evidence WHERE program = ?1 OR opponent = ?1"
        await self._database.commit(*((query, (program,)) for program in programs))

    async def began_in_format_1(self) -> bool:
        query = "SELECT is_format_1 FROM origin"
        return await self._database.read(lambda db: bool(db.execute(query).fetchone()[0]))

    async def rows_of_format_1(self, prefix: str, limit: int = -1) -> dict[str, bytes]:
        """Those that have not been moved yet, and whose keys begin with `prefix`."""
        query = "SELECT key, result FROM results WHERE key BETWEEN ?1 AND ?1 || '~' LIMIT ?2"
        return await self._database.read(lambda db: dict(db.execute(query, (prefix, limit))))

    async def move_from_format_1(self, moves: Mapping[str, tuple[EvidenceKey, object]]) -> None:
        """Each old key is replaced by a new key and its result, all in one commit."""
        statements: list[Statement] = []
        for old_key, (key, result) in moves.items():
            statements.append(("DELETE FROM results WHERE key = ?", (old_key,)))
            statements.append(_insert(key, result))
        await self._database.commit(*statements)

    async def delete_from_format_1(self, old_keys: Collection[str]) -> None:
        query = "DELETE FROM results WHERE key = ?"
        await self._database.commit(*((query, (key,)) for key in old_keys))


def _insert(key: EvidenceKey, result: object) -> Statement:
    """What is known already stays."""
    return (
        """INSERT OR IGNORE INTO evidence (kind, conditions, program, opponent, number, result)
        VALUES (?, ?, ?, ?, ?, ?)""",
        (*key, msgspec.json.encode(result)),
    )


@contextlib.asynccontextmanager
async def open_evidence(folder: Path, results: Collection[str]) -> AsyncIterator[EvidenceStore]:
    """`results` are the other files that will be written there. No stranger's is overwritten."""
    _require_own_folder(folder, results)
    async with open_database(str(folder / FILE), SCHEMA) as database:
        yield EvidenceStore(database)


def _require_own_folder(folder: Path, results: Collection[str]) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise GamehallError(f"Cannot write to {folder}: {os_reason(error)}.") from None
    foreign = [name for name in results if (folder / name).exists()]
    if foreign and not (folder / FILE).exists():
        raise GamehallError(
            f"{folder} holds {foreign[0]} but no grading ({FILE}), and nothing there is "
            "overwritten. Choose another folder for --out."
        )
