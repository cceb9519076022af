"""Opening a records file: whose it is, whether it is sound, and bringing its format up to date.

A file is inspected read-only before anything is written, so one that is refused stays untouched.
"""

import contextlib
import sqlite3
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from gamehall import system
from gamehall.errors import GamehallError, os_reason
from gamehall.lifecycle import ServerFailure

IN_MEMORY = ":memory:"
BUSY_TIMEOUT = 10.0  # Seconds to wait for someone else's lock, such as a backup's.
_FAMILY = int.from_bytes(b"GHL")  # The first three bytes of SQLite's `application_id`.


class StorageError(GamehallError, ServerFailure):
    """The records cannot be read or written."""


@dataclass(frozen=True)
class Schema:
    """A kind of file. Its format version is the number of migrations applied to it.

    A released migration never changes: a new format is a new script at the end.
    """

    contents: str  # As in "this file holds no ...".
    letter: str  # Tells the kinds apart, as the last byte of `application_id`.
    migrations: tuple[str, ...]

    @property
    def application_id(self) -> int:
        return _FAMILY << 8 | ord(self.letter)


@contextlib.contextmanager
def open_for_writing(path: str, schema: Schema) -> Iterator[sqlite3.Connection]:
    """The one writing connection, in autocommit mode, on a file of the newest format."""
    with contextlib.ExitStack() as stack:
        with _explained(path):
            if path == IN_MEMORY:
                # SQLite's nameless file vanishes with the process, but does not fill the memory.
                connection = stack.enter_context(_connect(""))
            else:
                _claim(stack, path, schema)
                connection = stack.enter_context(_connect(_uri(path, "rwc")))
                connection.execute("PRAGMA journal_mode = WAL")
                connection.execute("PRAGMA synchronous = FULL")
                connection.execute("PRAGMA fullfsync = ON")  # A plain fsync is not enough on macOS.
            _migrate(connection, schema)
        yield connection


@contextlib.contextmanager
def open_for_reading(path: str, schema: Schema) -> Iterator[sqlite3.Connection]:
    """One consistent view of the file, also while a server writes to it."""
    if not Path(path).exists():
        raise StorageError(
            f"There are no records at {path}. Run this where the server ran, or give --db PATH."
        )
    with _explained(path), connect_read_only(path) as connection:
        connection.execute("BEGIN")
        if _version(connection, path, schema) == len(schema.migrations):
            yield connection
            return
        with _connect("") as copy:  # An older format is read through an upgraded copy.
            connection.backup(copy)
            _migrate(copy, schema)
            yield copy


def connect_read_only(path: str) -> contextlib.closing[sqlite3.Connection]:
    return _connect(_uri(path, "ro"))


def _uri(path: str, mode: str) -> str:
    return f"{Path(path).resolve().as_uri()}?mode={mode}"


def _connect(uri: str) -> contextlib.closing[sqlite3.Connection]:
    return contextlib.closing(
        sqlite3.connect(
            uri, uri=True, timeout=BUSY_TIMEOUT, isolation_level=None, check_same_thread=False
        )
    )


def _claim(stack: contextlib.ExitStack, path: str, schema: Schema) -> None:
    file = Path(path).resolve()
    if file.is_dir():
        raise StorageError(f"{path} is a folder. The records need the name of a file.")
    try:
        stack.enter_context(system.exclusive_lock(file.with_name(file.name + ".lock")))
    except BlockingIOError:
        raise StorageError(
            f"{path} is in use by another server. Stop that one, or use another file."
        ) from None
    if file.exists():
        with connect_read_only(path) as connection, _past_unfinished_creation(file):
            _version(connection, path, schema)
            (verdict,) = connection.execute("PRAGMA quick_check(1)").fetchone()
            if verdict != "ok":
                raise _corrupt(path, verdict.splitlines()[-1])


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
    if (owner, version, objects) == (0, 0, 0):
        # SQLite takes a file of one byte for an empty database.
        if Path(path).stat().st_size == 1:
            raise _corrupt(path, "file is not a database")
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


def _corrupt(path: str, detail: object) -> StorageError:
    return StorageError(
        f"{path} is corrupt or not a database ({detail}). Restore a backup, or use another file."
    )


@contextlib.contextmanager
def _explained(path: str) -> Iterator[None]:
    try:
        yield
    except sqlite3.DatabaseError as error:
        if getattr(error, "sqlite_errorname", "").startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
            raise _corrupt(path, error) from error
        raise StorageError(f"Cannot use {path}: {error}.") from error
    except (FileNotFoundError, NotADirectoryError, PermissionError) as error:
        raise StorageError(f"Cannot use {path}: {os_reason(error)}.") from error
