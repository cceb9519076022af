"""Opening a records file: whose it is, whether it is sound, and bringing its format up to date.

A file is inspected read-only before anything is written, so one that is refused stays untouched.
"""

import contextlib
import os
import shutil
import sqlite3
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import Any

from gamehall import system
from gamehall.storage.failures import StorageError, corrupt, explained

IN_MEMORY = ":memory:"
BUSY_TIMEOUT = 10.0  # Seconds to wait for someone else's lock, such as a backup's.
OLDEST_SQLITE = (3, 24, 0)  # For ON CONFLICT DO UPDATE.
_KEPT_WAL = 8 * 1024**2  # Bytes. It grows beyond that only while a reader holds it.
_PAGE_ROWS = 200
_FAMILY = int.from_bytes(b"GHL")  # The first three bytes of SQLite's `application_id`.


@dataclass(frozen=True)
class Schema:
    """A kind of file. Its format version is the number of migrations applied to it.

    A released migration never changes: a new format is a new script at the end.
    """

    contents: str  # As in "this file holds no ...".
    letter: str  # Tells the kinds apart, as the last byte of `application_id`.
    migrations: tuple[str, ...]
    readable_from: int | None = None  # An older format on which the queries work too.

    @property
    def application_id(self) -> int:
        return _FAMILY << 8 | ord(self.letter)


@contextlib.contextmanager
def open_for_writing(path: str, schema: Schema) -> Iterator[sqlite3.Connection]:
    """The one writing connection, in autocommit mode, on a file of the newest format."""
    with contextlib.ExitStack() as stack:
        with explained(path):
            if path == IN_MEMORY:
                # SQLite's nameless file vanishes with the process, but does not fill the memory.
                connection = stack.enter_context(_connect(""))
            else:
                _claim(stack, path, schema)
                connection = stack.enter_context(_connect(_uri(path, "rwc")))
                connection.execute("PRAGMA journal_mode = WAL")
                connection.execute("PRAGMA synchronous = FULL")
                connection.execute("PRAGMA fullfsync = ON")  # A plain fsync is not enough on macOS.
                connection.execute(f"PRAGMA journal_size_limit = {_KEPT_WAL}")
            _migrate(connection, schema)
        yield connection


@contextlib.contextmanager
def open_for_reading(
    path: str, schema: Schema, *, at_one_moment: bool = False
) -> Iterator[sqlite3.Connection]:
    """The file, also while a server writes to it. Nothing is written, not even beside it.

    A transaction that stays open makes the server's log grow, so read much through `in_pages`.
    `at_one_moment` gives a copy, on which all queries agree.
    """
    if not Path(path).exists():
        raise StorageError(
            f"There are no records at {path}. Run this where the server ran, or give --db PATH."
        )
    oldest = schema.readable_from or len(schema.migrations)
    with explained(path), open_as_it_is(path) as connection:
        if (version := _version(connection, path, schema)) >= oldest and not at_one_moment:
            yield connection
            return
        with _connect("") as copy:
            connection.backup(copy)
            if version < oldest:
                _migrate(copy, schema)
            yield copy


def in_pages(
    connection: sqlite3.Connection,
    query: str,
    values: Mapping[str, object],
    *,
    start: int,
    limit: int | None = None,
) -> Iterator[tuple[Any, ...]]:
    """The rows of `query`, which continues past the first column's value `:past`."""
    left = sys.maxsize if limit is None else limit
    while left > 0:
        paging = {"past": start, "rows": min(left, _PAGE_ROWS)}
        rows = connection.execute(f"{query} LIMIT :rows", {**values, **paging}).fetchall()
        yield from rows
        if len(rows) < _PAGE_ROWS:
            return
        start, left = rows[-1][0], left - len(rows)


def side_files(path: str) -> tuple[Path, Path, Path]:
    """SQLite's log and its index, and our lock."""
    file = Path(path).resolve()
    wal, shm, lock = (file.with_name(file.name + end) for end in ("-wal", "-shm", ".lock"))
    return wal, shm, lock


def is_served(path: str) -> bool:
    return system.is_locked(side_files(path)[2])


@contextlib.contextmanager
def open_as_it_is(path: str) -> Iterator[sqlite3.Connection]:
    """Even to read, SQLite would make side files. Another user could then no longer write."""
    file, (wal, shm, _) = Path(path), side_files(path)
    if wal.exists() and shm.exists():
        with connect_read_only(path) as connection:
            yield connection
    elif wal.exists():  # As in a copy that was made after a crash.
        with tempfile.TemporaryDirectory() as folder:
            shutil.copyfile(wal, Path(folder, "copy-wal"))
            with connect_read_only(str(shutil.copyfile(file, Path(folder, "copy")))) as connection:
                yield connection
    else:
        before = file.stat().st_mtime_ns
        with _connect(_uri(path, "ro&immutable=1")) as connection:
            try:
                yield connection
            finally:
                if file.exists() and file.stat().st_mtime_ns != before:
                    raise StorageError(f"{path} was written to while it was read. Try again.")


def connect_for_writing(path: str) -> contextlib.closing[sqlite3.Connection]:
    """Beside the server, for a short transaction."""
    return _connect(_uri(path, "rw"))


def connect_read_only(path: str) -> contextlib.closing[sqlite3.Connection]:
    return _connect(_uri(path, "ro"))


def _uri(path: str, mode: str) -> str:
    return file_uri(Path(path).resolve(), mode)


def file_uri(path: PurePath, mode: str) -> str:
    """SQLite takes no host in a URI, so that of a Windows share goes into the path."""
    uri = path.as_uri().removeprefix("file://")
    return f"file://{uri if uri.startswith('/') else '//' + uri}?mode={mode}"


def _connect(uri: str) -> contextlib.closing[sqlite3.Connection]:
    if sqlite3.sqlite_version_info < OLDEST_SQLITE:
        raise StorageError(
            f"Gamehall needs SQLite {'.'.join(map(str, OLDEST_SQLITE))} or newer, and this Python "
            f"has {sqlite3.sqlite_version}. Use a Python from conda or python.org."
        )
    return contextlib.closing(
        sqlite3.connect(
            uri, uri=True, timeout=BUSY_TIMEOUT, isolation_level=None, check_same_thread=False
        )
    )


def _claim(stack: contextlib.ExitStack, path: str, schema: Schema) -> None:
    file = Path(path).resolve()
    if file.is_dir():
        raise StorageError(f"{path} is a folder. The records need the name of a file.")
    wal, shm, lock = side_files(path)
    try:
        _lock(stack, lock)
        if not file.exists():
            file.touch(0o644)
        stack.enter_context(system.second_lock(file))
    except BlockingIOError:
        raise StorageError(
            f"{path} is in use by another server. Stop that one, or use another file."
        ) from None
    _clear_foreign(wal, shm)
    with open_as_it_is(path) as connection, _past_unfinished_creation(file):
        _version(connection, path, schema)
        (verdict,) = connection.execute("PRAGMA quick_check(1)").fetchone()
        if verdict != "ok":
            raise corrupt(path, verdict.splitlines()[-1])


def _lock(stack: contextlib.ExitStack, lock: Path) -> None:
    try:
        stack.enter_context(system.exclusive_lock(lock))
    except BlockingIOError:
        time.sleep(0.2)  # `is_served` holds it for a moment.
        stack.enter_context(system.exclusive_lock(lock))


def _clear_foreign(wal: Path, shm: Path) -> None:
    """Another user's SQLite leaves them behind, even if it only reads."""
    if foreign := [each for each in (wal, shm) if each.exists() and not os.access(each, os.W_OK)]:
        with contextlib.suppress(OSError):
            if wal not in foreign or wal.stat().st_size == 0:
                for each in foreign:
                    each.unlink()
                return
        raise StorageError(
            f"{foreign[0]} cannot be written, and may belong to another user. Make it yours with "
            "chown. Do not delete a -wal file: it may hold results."
        )


@contextlib.contextmanager
def _past_unfinished_creation(file: Path) -> Iterator[None]:
    """A kill during the switch to WAL leaves one empty page and a journal for a writer to undo."""
    try:
        yield
    except sqlite3.OperationalError as error:
        if error.sqlite_errorname != "SQLITE_READONLY_ROLLBACK" or file.stat().st_size > 4096:
            raise


def _version(connection: sqlite3.Connection, path: str, schema: Schema) -> int:
    (owner,) = connection.execute("PRAGMA application_id").fetchone()
    (version,) = connection.execute("PRAGMA user_version").fetchone()
    (objects,) = connection.execute("SELECT count(*) FROM sqlite_master").fetchone()
    # SQLite reads a page that is cut short as if zeros followed. Only the log could make up for it.
    (page,), wal = connection.execute("PRAGMA page_size").fetchone(), side_files(path)[0]
    if Path(path).stat().st_size % page and not (wal.exists() and wal.stat().st_size):
        raise corrupt(path, "it ends in the middle of a page")
    if (owner, version, objects) == (0, 0, 0):
        return 0
    if owner != schema.application_id:
        whose = "another Gamehall game or command" if owner >> 8 == _FAMILY else "another program"
        raise StorageError(
            f"{path} holds no {schema.contents}: it belongs to {whose}. Use another file."
        )
    if version > len(schema.migrations):
        raise StorageError(
            f"{path} has format {version}, newer than this Gamehall's {len(schema.migrations)}. "
            "Upgrade Gamehall to open it."
        )
    return int(version)


def _migrate(connection: sqlite3.Connection, schema: Schema) -> None:
    (version,) = connection.execute("PRAGMA user_version").fetchone()
    for number, script in enumerate(schema.migrations[version:], start=version + 1):
        connection.executescript(
            f"BEGIN IMMEDIATE; {script}; PRAGMA application_id = {schema.application_id};"
            f"PRAGMA user_version = {number}; COMMIT;"
        )
