"""What a grading run keeps in its folder, so that nothing is ever found out twice.

Each result is stored under a key that names all it depends on. So a stopped run goes on, a late
submission costs only its own work, and other points need no work at all.
"""

import contextlib
import hashlib
import itertools
import weakref
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from pathlib import Path
from typing import TypeVar

import msgspec
import trio

from gamehall.errors import GamehallError, os_reason
from gamehall.lifecycle import map_concurrently
from gamehall.storage.database import Database, open_database
from gamehall.storage.files import Schema

T = TypeVar("T")
Item = TypeVar("Item")

SCHEMA = Schema(
    "grading results", "G", ("CREATE TABLE results (key TEXT PRIMARY KEY, result BLOB NOT NULL)",)
)
OWN_FILE = "grading.db"


def key_of(*parts: object) -> str:
    return hashlib.sha256(msgspec.json.encode(parts)).hexdigest()[:24]


class Workspace:
    def __init__(self, folder: Path, database: Database, hidden: Sequence[Path]) -> None:
        self.folder = folder
        self.hidden = [folder, *hidden]  # From sandboxed programs.
        self.show: Callable[[int, int, str], None] = lambda done, total, what: None
        self._database = database
        self._working = weakref.WeakValueDictionary[str, trio.Lock]()

    async def recall(self, prefix: str, kind: type[T]) -> dict[str, T]:
        """All results whose keys begin with `prefix`."""
        query = "SELECT key, result FROM results WHERE key BETWEEN ?1 AND ?1 || '~'"
        rows = await self._database.read(lambda db: db.execute(query, (prefix,)).fetchall())
        return {key: msgspec.json.decode(result, type=kind) for key, result in rows}

    async def remember(self, key: str, kind: type[T], find_out: Callable[[], Awaitable[T]]) -> T:
        """Two copies of one program ask under one key, and so get one answer."""
        async with self._working.setdefault(key, trio.Lock()):
            if (result := (await self.recall(key, kind)).get(key)) is None:
                row = (key, msgspec.json.encode(result := await find_out()))
                await self._database.commit(("INSERT INTO results VALUES (?, ?)", row))
        return result

    async def each(
        self,
        job: Callable[[Item], Awaitable[None]],
        items: Sequence[Item],
        what: str,
        *,
        at_once: int,
    ) -> None:
        """With progress, in which `what` follows the count."""
        done = itertools.count(1)

        async def counted(item: Item) -> None:
            await job(item)
            self.show(next(done), len(items), what)

        await map_concurrently(counted, items, at_once=at_once)


@contextlib.asynccontextmanager
async def open_workspace(folder: Path, hidden: Sequence[Path]) -> AsyncIterator[Workspace]:
    _claim(folder)
    async with open_database(str(folder / OWN_FILE), SCHEMA) as database:
        yield Workspace(folder, database, hidden)


def _claim(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise GamehallError(f"Cannot write to {folder}: {os_reason(error)}.") from None
    foreign = [
        name for name in ("grades.csv", "gradebook.csv", "arena.db") if (folder / name).exists()
    ]
    if foreign and not (folder / OWN_FILE).exists():
        raise GamehallError(
            f"{folder} holds {foreign[0]} but no grading ({OWN_FILE}), and nothing there is "
            "overwritten. Choose another folder for --out."
        )
