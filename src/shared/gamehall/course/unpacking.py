"""Stored versions as entrants. An upload is a file on disk only while it is needed.

These files lie in the course's own folder. Among the temporary files, a system's cleaning could
delete them in the middle of a grading.
"""

import contextlib
import itertools
import weakref
from collections import Counter
from collections.abc import AsyncIterator, Collection
from pathlib import Path
from typing import NamedTuple

import trio

from gamehall.course.queries import versions
from gamehall.course.store import CourseStore
from gamehall.errors import GamehallError, os_reason
from gamehall.grading.grader import Grader
from gamehall.launch import trees
from gamehall.submissions.entrants import Entrant, entrant_at

FOLDER = ".unpacked"  # In the folder of an assignment's results.


class _UnpackedVersion(NamedTuple):
    file: Path
    entrant: Entrant


class UnpackedVersions:
    def __init__(self, store: CourseStore, grader: Grader, folder: Path) -> None:
        self._store = store
        self._grader = grader
        self._folder = folder
        # Each unpacking gets a new subfolder, since the last one may still be being removed.
        self._subfolders = itertools.count()
        self._unpacked: dict[int, _UnpackedVersion] = {}  # By the version's id.
        self._users = Counter[int]()
        self._locks = weakref.WeakValueDictionary[int, trio.Lock]()
        self._one_at_a_time = trio.CapacityLimiter(1)  # This bounds the uploads in memory.

    @contextlib.asynccontextmanager
    async def entrant(self, version: int) -> AsyncIterator[Entrant]:
        """Its file stays until the end of the `async with`."""
        self._users[version] += 1
        try:
            async with self._locks.setdefault(version, trio.Lock()):
                if version not in self._unpacked or not self._unpacked[version].file.exists():
                    self._unpacked[version] = await self._unpack(version)
            yield self._unpacked[version].entrant
        finally:
            self._users[version] -= 1

    async def keep_only(self, wanted: Collection[int]) -> None:
        """Remove the files and the builds of all other versions that nobody is using."""
        for version in list(self._unpacked):
            if version not in wanted and self._users[version] == 0:
                file, entrant = self._unpacked.pop(version)
                await self._grader.discard_build(entrant)
                await trees.clean_up(file.parent)

    async def _unpack(self, version: int) -> _UnpackedVersion:
        async with self._one_at_a_time:
            file = await self._write_file(version)
        entrant = await trio.to_thread.run_sync(
            lambda: entrant_at(file, name=f"submission {version}")
        )
        return _UnpackedVersion(file, entrant)

    async def _write_file(self, version: int) -> Path:
        file_name, content = await self._store.read_in_thread(versions.file_of, version)
        file = self._folder / str(next(self._subfolders)) / file_name
        try:
            await trio.Path(file.parent).mkdir(parents=True, exist_ok=True)
            await trio.Path(file).write_bytes(content)
        except OSError as error:
            raise GamehallError(f"Cannot write {file}: {os_reason(error)}.") from None
        return file


@contextlib.asynccontextmanager
async def open_unpacked(
    store: CourseStore, grader: Grader, results: Path
) -> AsyncIterator[UnpackedVersions]:
    folder = results / FOLDER
    await trees.clean_up(folder)  # A worker that was killed has left its files.
    try:
        yield UnpackedVersions(store, grader, folder)
    finally:
        await trees.clean_up(folder)
