"""A server's records: writes are grouped into commits that run off the event loop.

Writes reach the disk in the order of the calls, and the statements of one call land together or
not at all. When a commit fails, nobody who waits for it wakes: the server stops instead, so
nothing unstored is ever announced.
"""

import contextlib
import sqlite3
import threading
import time
from collections.abc import AsyncIterator, Callable, Sequence
from typing import TypeVar

import trio

from gamehall.storage.files import (
    IN_MEMORY,
    Schema,
    StorageError,
    connect_read_only,
    open_for_writing,
)

T = TypeVar("T")
Statement = tuple[str, Sequence[object]]

MAX_PENDING = 50_000  # Statements waiting for the disk before `keep_pace` holds writers back.


class Database:
    def __init__(self, path: str, writer: sqlite3.Connection, reader: sqlite3.Connection) -> None:
        self._path = path
        self._writer = writer
        self._reader = reader
        self._write_lock = threading.Lock()
        self._read_lock = self._write_lock if reader is writer else threading.Lock()
        self._one_reader = trio.CapacityLimiter(1)
        self._pending: list[Statement] = []
        self._stored = trio.Event()  # Set when what is now pending is on disk.
        self._work = trio.Event()
        self._failed = False
        self.commits = 0
        self.commit_seconds = 0.0

    def write(self, *statements: Statement) -> trio.Event:
        """Queue `statements`. The event is set once they, and all before them, are on disk."""
        self._pending += statements
        self._work.set()
        return self._stored

    async def commit(self, *statements: Statement) -> None:
        await self.write(*statements).wait()

    async def keep_pace(self) -> None:
        """Those who `write` without waiting call this, which bounds the queue."""
        if len(self._pending) > MAX_PENDING:
            await self._stored.wait()

    async def read(self, query: Callable[[sqlite3.Connection], T]) -> T:
        """Run `query` in a thread, on one consistent view of what is committed."""
        return await trio.to_thread.run_sync(self._read, query, limiter=self._one_reader)

    def _read(self, query: Callable[[sqlite3.Connection], T]) -> T:
        with self._read_lock:
            self._reader.execute("BEGIN")
            try:
                return query(self._reader)
            finally:
                self._reader.rollback()

    async def _commit_forever(self) -> None:
        while True:
            await self._work.wait()
            await self._commit_pending()

    async def _commit_pending(self) -> None:
        batch, stored = self._pending, self._stored
        self._pending, self._stored, self._work = [], trio.Event(), trio.Event()
        if batch:
            # The shield keeps a stop from discarding a batch that has left the queue. The limiter
            # is its own, so that other users of threads cannot hold a commit up.
            with trio.CancelScope(shield=True):
                await trio.to_thread.run_sync(self._store, batch, limiter=trio.CapacityLimiter(1))
        stored.set()

    def _store(self, batch: list[Statement]) -> None:
        started = time.perf_counter()
        try:
            with self._write_lock, self._writer:
                self._writer.execute("BEGIN IMMEDIATE")
                for sql, parameters in batch:
                    self._writer.execute(sql, parameters)
        except (sqlite3.Error, OverflowError, UnicodeError) as error:
            self._failed = True
            raise StorageError(
                f"Cannot write to {self._path}: {error}. Nothing unstored was announced. "
                "Check that the disk has space, then start again."
            ) from error
        self.commits += 1
        self.commit_seconds += time.perf_counter() - started


@contextlib.asynccontextmanager
async def open_database(path: str, schema: Schema) -> AsyncIterator[Database]:
    """Open or create the records at `path`. What is still queued at the end is committed."""
    with contextlib.ExitStack() as stack:
        writer = stack.enter_context(open_for_writing(path, schema))
        reader = writer if path == IN_MEMORY else stack.enter_context(connect_read_only(path))
        database = Database(path, writer, reader)
        try:
            async with trio.open_nursery() as nursery:
                nursery.start_soon(database._commit_forever)
                yield database
                nursery.cancel_scope.cancel()
        finally:
            if not database._failed:
                await database._commit_pending()
