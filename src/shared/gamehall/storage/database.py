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

import structlog
import trio

from gamehall.storage.failures import StorageError, explain, name_of
from gamehall.storage.files import (
    BUSY_TIMEOUT,
    IN_MEMORY,
    Schema,
    connect_read_only,
    open_for_writing,
)
from gamehall.storage.whereabouts import Whereabouts

log = structlog.get_logger()

T = TypeVar("T")
Statement = tuple[str, Sequence[object]]

MAX_PENDING = 50_000  # Statements waiting for the disk before `keep_pace` holds writers back.
MAX_LOCK_WAIT = 600.0  # Seconds for which another program may hold the write lock.
_WATCH_INTERVAL = 1.0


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
        self._unconfirmed: list[trio.Event] = []  # Of the writes that are being committed.
        self._work = trio.Event()
        self._failed = False
        self._whereabouts = None if path == IN_MEMORY else Whereabouts(path)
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
            await self._commit_pending(patience=MAX_LOCK_WAIT)

    def _watch(self, stop: threading.Event, token: trio.lowlevel.TrioToken) -> None:
        """So that an idle server notices too. A thread, as Trio's clock may be a test's."""
        while self._whereabouts is not None and not stop.wait(_WATCH_INTERVAL):
            if self._whereabouts.lost():
                token.run_sync_soon(self.write)
                return

    async def _commit_pending(self, *, patience: float) -> None:
        give_up = time.monotonic() + patience
        while True:
            batch, stored = self._pending, self._stored
            self._pending, self._stored, self._work = [], trio.Event(), trio.Event()
            self._unconfirmed.append(stored)
            if not batch and not (self._whereabouts and self._whereabouts.lost()):
                break
            # The shield keeps a stop from discarding a batch that has left the queue. The limiter
            # is its own, so that other users of threads cannot hold a commit up.
            with trio.CancelScope(shield=True):
                may_wait, alone = time.monotonic() + BUSY_TIMEOUT < give_up, trio.CapacityLimiter(1)
                if await trio.to_thread.run_sync(self._store, batch, may_wait, limiter=alone):
                    break
            self._pending[:0] = batch
            hint = f"another program holds its write lock; results wait for up to {patience:g} s"
            log.warning("records locked", path=self._path, hint=hint)
            await trio.lowlevel.checkpoint()
        while self._unconfirmed:
            self._unconfirmed.pop(0).set()

    async def _commit_last(self) -> None:
        if not self._failed:
            await self._commit_pending(patience=0)

    def _store(self, batch: list[Statement], may_wait: bool) -> bool:
        """False if another program holds the lock."""
        started = time.perf_counter()
        with self._write_lock:
            try:
                with self._writer:
                    self._writer.execute("BEGIN IMMEDIATE")
                    for sql, parameters in batch:
                        self._writer.execute(sql, parameters)
                self._require_in_place()
            except (sqlite3.Error, OverflowError, UnicodeError) as error:
                if may_wait and name_of(error).startswith("SQLITE_BUSY"):
                    return False
                self._require_in_place()
                self._failed = True
                failure = explain(error, self._path, "write to")
                raise StorageError(f"{failure} Nothing unstored was announced.") from error
        self.commits += 1
        self.commit_seconds += time.perf_counter() - started
        return True

    def _require_in_place(self) -> None:
        if self._whereabouts is not None and (lost := self._whereabouts.lost()):
            self._failed = True
            raise self._whereabouts.rescue(lost, self._writer)


@contextlib.asynccontextmanager
async def open_database(path: str, schema: Schema) -> AsyncIterator[Database]:
    """Open or create the records at `path`. What is still queued at the end is committed."""
    with contextlib.ExitStack() as stack:
        writer = stack.enter_context(open_for_writing(path, schema))
        reader = writer if path == IN_MEMORY else stack.enter_context(connect_read_only(path))
        database, stop = Database(path, writer, reader), threading.Event()
        arguments = (stop, trio.lowlevel.current_trio_token())
        (watcher := threading.Thread(target=database._watch, args=arguments, daemon=True)).start()
        stack.callback(watcher.join)
        stack.callback(stop.set)
        try:
            async with trio.open_nursery() as nursery:
                nursery.start_soon(database._commit_forever)
                yield database
                nursery.cancel_scope.cancel()
        except BaseException as error:
            try:
                await database._commit_last()
            except StorageError as failure:  # Each may say where something was saved.
                raise BaseExceptionGroup("while stopping", [error, failure]) from None
            raise
        await database._commit_last()
