"""Noticing that the records were moved, removed or replaced under a running server.

SQLite writes on to the files that it has open, whatever has become of their names. What it wrote
there would be lost with the process.
"""

import contextlib
import os
import sqlite3
import sys
import tempfile
from pathlib import Path

from gamehall.storage.failures import StorageError
from gamehall.storage.files import side_files


class Whereabouts:
    def __init__(self, path: str) -> None:
        self._file = Path(path).resolve()
        self._wal, self._shm, lock = side_files(path)
        # Off Linux, only its lock file keeps a second server out.
        watched = [self._file, self._wal, self._shm, *[lock] * (sys.platform != "linux")]
        self._known = {each: each.stat() for each in watched}

    def lost(self) -> Path | None:
        return next((each for each in self._known if not self._is_ours(each)), None)

    def rescue(self, lost: Path, writer: sqlite3.Connection) -> StorageError:
        """Save all that `writer` has committed, and say where."""
        problem = f"{lost} was moved, removed or replaced while it was in use."
        saved = self._copy(writer, self._file.parent) or self._copy(writer, None)
        with contextlib.suppress(sqlite3.Error, OSError):
            writer.execute("PRAGMA wal_checkpoint(TRUNCATE)")  # So a file that was moved is whole.
            for each in (self._wal, self._shm):
                if saved and self._is_ours(each):  # Another file of that name must not get our log.
                    each.unlink()
        if saved is None:
            return StorageError(f"{problem} No copy could be saved, so results may be lost.")
        return StorageError(
            f"{problem} All that was announced is saved in {saved}. To go on from there, "
            f"rename that to {self._file}."
        )

    def _copy(self, writer: sqlite3.Connection, folder: Path | None) -> str | None:
        with contextlib.suppress(sqlite3.Error, OSError):
            descriptor, name = tempfile.mkstemp(".db", f"{self._file.stem}-rescued-", folder)
            os.close(descriptor)
            with contextlib.closing(sqlite3.connect(name)) as copy:
                writer.backup(copy)
            return name
        return None

    def _is_ours(self, path: Path) -> bool:
        try:
            return os.path.samestat(path.stat(), self._known[path])
        except OSError:
            return False
