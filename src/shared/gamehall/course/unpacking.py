"""Stored versions as entrants, whose files lie in a scratch folder while they are needed."""

import contextlib
import shutil
import weakref
from collections import Counter
from collections.abc import AsyncIterator, Collection
from pathlib import Path

import trio

from gamehall.course.queries import versions
from gamehall.course.queries.matches import Side
from gamehall.course.store import CourseStore
from gamehall.errors import GamehallError, os_reason
from gamehall.grading.exercise import Grader
from gamehall.submissions.entrants import Entrant, built_in, entrant_at


class Unpacked:
    def __init__(self, store: CourseStore, grader: Grader, scratch: Path) -> None:
        self._store, self._grader, self._scratch = store, grader, scratch
        self._entrants: dict[int, Entrant] = {}
        self._users = Counter[int]()
        self._unpacking = weakref.WeakValueDictionary[int, trio.Lock]()
        self._one_at_a_time = trio.CapacityLimiter(1)  # Bounds the uploads that are in memory.

    @contextlib.asynccontextmanager
    async def entrant(self, side: Side) -> AsyncIterator[Entrant]:
        if isinstance(side, str):
            yield built_in(side).renamed(f"{side} (built-in)")
            return
        self._users[side] += 1
        try:
            async with self._unpacking.setdefault(side, trio.Lock()):
                if side not in self._entrants:
                    self._entrants[side] = await self._unpack(side)
            yield self._entrants[side]
        finally:
            self._users -= Counter([side])

    async def keep_only(self, wanted: Collection[int]) -> None:
        while unwanted := self._entrants.keys() - wanted - self._users.keys():
            version = unwanted.pop()
            entrant = self._entrants.pop(version)
            shutil.rmtree(self._scratch / str(version), ignore_errors=True)
            await self._grader.forget(entrant.name)

    async def _unpack(self, version: int) -> Entrant:
        async with self._one_at_a_time:
            file_name, content = self._store.read(versions.file_of, version)
            path = trio.Path(self._scratch, str(version), file_name)
            try:
                await path.parent.mkdir(exist_ok=True)
                await path.write_bytes(content)
            except OSError as error:
                raise GamehallError(f"Cannot write {path}: {os_reason(error)}.") from None
            del content
        return await trio.to_thread.run_sync(
            lambda: entrant_at(Path(path), name=f"submission {version}")
        )
