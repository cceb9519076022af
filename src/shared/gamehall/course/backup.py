"""Copying a course, also while it is served."""

import contextlib
import shutil
import sqlite3
from collections.abc import Callable
from pathlib import Path

from gamehall.course import store, unpacking
from gamehall.course.queries import versions
from gamehall.errors import GamehallError, os_reason
from gamehall.outputs import making_folder
from gamehall.storage.failures import corrupt, explained
from gamehall.storage.files import open_as_it_is

# Files that are not copied as they are: databases may be in use, and the rest is temporary.
_NOT_COPIED = ("*.db", "*.db-wal", "*.db-shm", "*.lock", ".*.part", unpacking.FOLDER)


def back_up(folder: Path, target: Path) -> int:
    """`target` appears whole or not at all. Returns the number of uploads in it."""
    if target.exists():
        raise GamehallError(f"{target} exists, and is not overwritten. Name a new folder.")
    if target.resolve().is_relative_to(folder.resolve()):
        raise GamehallError("A backup must lie outside the course's folder.")
    try:
        with making_folder(target) as copy:
            shutil.copytree(folder, copy, ignore=_ignored(folder))
            # A database may refer to rows of the next one in this order. Copying it first
            # makes sure that those rows are in the backup.
            results = sorted(folder.glob("results/*/*.db"), key=lambda db: db.name != "grading.db")
            for path in (folder / store.FILE, *results):
                _copy_database(path, copy / path.relative_to(folder))
            with contextlib.closing(sqlite3.connect(copy / store.FILE)) as copied:
                uploads = versions.count_stored(copied)
            copy.chmod(0o700)
    except OSError as error:
        raise GamehallError(f"Cannot write the backup {target}: {os_reason(error)}.") from None
    return uploads


def _ignored(folder: Path) -> Callable[[str, list[str]], set[str]]:
    not_copied = shutil.ignore_patterns(*_NOT_COPIED)
    ours = {folder, *folder.glob("results/*")}
    return lambda place, names: not_copied(place, names) if Path(place) in ours else set()


def _copy_database(path: Path, target: Path) -> None:
    with (
        explained(str(path)),
        open_as_it_is(str(path)) as source,
        contextlib.closing(sqlite3.connect(target)) as copy,
    ):
        source.backup(copy)  # In one step, and so of one moment.
        if (verdict := copy.execute("PRAGMA quick_check(1)").fetchone()[0]) != "ok":
            raise corrupt(str(path), verdict)
