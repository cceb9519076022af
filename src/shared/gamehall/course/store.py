"""`course.db`: the people, uploads, decisions, grades and ladder matches of a course.

The site, its worker and `gamehall enrol` all write to it, each in short transactions. A write
that fails is refused to whoever asked for it, and stops nothing else. The SQL is in `queries/`.
"""

import contextlib
import sqlite3
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Concatenate, ParamSpec, TypeVar

import trio

from gamehall.course import migrations
from gamehall.errors import GamehallError, os_reason
from gamehall.storage.failures import explained
from gamehall.storage.files import Schema, connect_for_writing, connect_read_only, open_for_writing

P = ParamSpec("P")
T = TypeVar("T")
Query = Callable[Concatenate[sqlite3.Connection, P], T]

FILE = "course.db"
SCHEMA = Schema("course", "C", (migrations.FORMAT_1, migrations.FORMAT_2))


class CourseStore:
    """Each method calls a function with a connection, and with the other arguments given."""

    def __init__(self, path: str, reader: sqlite3.Connection) -> None:
        self._path = path
        self._reader = reader
        self._one_writer = trio.CapacityLimiter(1)
        # Threads take turns in Python, so more of them would only slow the event loop.
        self._few_readers = trio.CapacityLimiter(2)

    def read(self, query: Query[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        """For what an index finds at once. In WAL mode a reader waits for no writer."""
        with explained(self._path):
            return query(self._reader, *args, **kwargs)

    def read_apart(self, query: Query[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        """For any thread. All that `query` reads is of one moment."""
        with explained(self._path), connect_read_only(self._path) as db:
            db.execute("BEGIN")
            return query(db, *args, **kwargs)

    async def read_in_thread(self, query: Query[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        """For what grows with the class, and so would hold up the event loop."""
        return await trio.to_thread.run_sync(
            lambda: self.read_apart(query, *args, **kwargs), limiter=self._few_readers
        )

    async def write(self, change: Query[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        """`transact` in a thread, since a commit waits for the disk."""
        return await trio.to_thread.run_sync(
            lambda: self.transact(change, *args, **kwargs), limiter=self._one_writer
        )

    def transact(self, change: Query[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        """The change is on disk when this returns, and undone if it raises.

        The file is opened anew each time, so that a write to a removed file fails.
        """
        with explained(self._path), connect_for_writing(self._path) as db, db:
            db.executescript("PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; BEGIN IMMEDIATE")
            return change(db, *args, **kwargs)


def create(folder: Path) -> None:
    """An empty store, and the folder for the results."""
    try:
        # The course's folder may exist and be open to all, so the results are closed on their own.
        for each in (folder, folder / "results"):
            each.mkdir(0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise GamehallError(f"Cannot make {folder}: {os_reason(error)}.") from None
    with open_for_writing(str(folder / FILE), SCHEMA):
        (folder / FILE).chmod(0o600)


@contextlib.contextmanager
def open_store(folder: Path) -> Iterator[CourseStore]:
    """The file must have been brought up to date by `open_for_writing`."""
    path = str(folder / FILE)
    with contextlib.ExitStack() as stack:
        with explained(path):
            reader = stack.enter_context(connect_read_only(path))
        yield CourseStore(path, reader)
