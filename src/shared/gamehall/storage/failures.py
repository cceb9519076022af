"""Why the records cannot be used, with advice that fits the cause."""

import contextlib
import sqlite3
from collections.abc import Iterator

from gamehall.errors import GamehallError, os_reason
from gamehall.lifecycle import ServerFailure

_ADVICE = {  # By the beginning of SQLite's name for the error.
    "SQLITE_FULL": "Check that the disk has space, then start again.",
    "SQLITE_IOERR": "Check that the disk has space and is sound, then start again.",
    "SQLITE_BUSY": "Another program holds a lock on it. Close that one, then start again.",
    "SQLITE_READONLY": "Check that you may write to it and to its folder.",
    "SQLITE_CANTOPEN": "Check that you may use it and its folder.",
    "SQLITE_CONSTRAINT": "Its rows are not as this program left them. Has another written to it?",
}


class StorageError(GamehallError, ServerFailure):
    """The records cannot be read or written."""


def name_of(error: Exception) -> str:
    return getattr(error, "sqlite_errorname", "")


def corrupt(path: str, detail: object) -> StorageError:
    return StorageError(
        f"{path} is corrupt or not a database ({detail}). Restore a backup, or use another file."
    )


def explain(error: Exception, path: str, verb: str = "use") -> StorageError:
    if name_of(error).startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
        return corrupt(path, error)
    advice = (text for name, text in _ADVICE.items() if name_of(error).startswith(name))
    return StorageError(" ".join([f"Cannot {verb} {path}: {error}.", *advice]))


@contextlib.contextmanager
def explained(path: str) -> Iterator[None]:
    try:
        yield
    except sqlite3.DatabaseError as error:
        raise explain(error, path) from error
    except OSError as error:
        if error.filename is None:  # Such as a closed pipe, which is not the file's fault.
            raise
        raise StorageError(f"Cannot use {path}: {os_reason(error)}.") from error
