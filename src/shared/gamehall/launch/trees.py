"""Measuring, copying and removing folders that hold a student's files.

Such a folder can have tens of thousands of files, and the event loop times bots. So the work is
done in a thread, which looks after every file whether its task has been cancelled.
"""

import contextlib
import math
import os
import shutil
import stat
from pathlib import Path
from typing import NamedTuple

import trio

from gamehall.lifecycle import stop_if_cancelled

MEGABYTE = 1024**2
_BLOCK = 4096  # What even an empty file costs on the disk.
# A tree of this size has at most 16 files. Handling it costs less than waking a thread does.
SMALL_TREE = 64 * 1024


class TreeSize(NamedTuple):
    bytes: int = 0
    entries: int = 0  # Files, folders and links.


def measure_tree(folder: Path, *, max_bytes: float = math.inf) -> TreeSize:
    """Counting stops as soon as it has passed `max_bytes`. What cannot be read is left out."""
    total_bytes = 0
    total_entries = 0
    pending = [str(folder)]
    while pending:
        stop_if_cancelled()
        with contextlib.suppress(OSError), os.scandir(pending.pop()) as entries:
            for entry in entries:
                total_bytes += max(entry.stat(follow_symlinks=False).st_size, _BLOCK)
                total_entries += 1
                if total_bytes > max_bytes:
                    return TreeSize(total_bytes, total_entries)
                if entry.is_dir(follow_symlinks=False):
                    pending.append(entry.path)
    return TreeSize(total_bytes, total_entries)


def copy_tree(source: Path, target: Path, *, leave_empty: Path | None = None) -> int:
    """Copy all but pipes and sockets. Returns how many entries it has met in `source`."""
    entries = 0

    def count_and_skip_special_files(folder: str, names: list[str]) -> list[str]:
        nonlocal entries
        if Path(folder) == leave_empty:
            return names
        entries += len(names)
        special = []
        for name in names:
            stop_if_cancelled()
            mode = Path(folder, name).lstat().st_mode
            if stat.S_ISFIFO(mode) or stat.S_ISSOCK(mode):
                special.append(name)
        return special

    def copy_file(source_file: str, target_file: str) -> None:
        stop_if_cancelled()
        shutil.copy2(source_file, target_file)

    shutil.copytree(
        source,
        target,
        symlinks=True,
        ignore=count_and_skip_special_files,
        copy_function=copy_file,
    )
    return entries


def remove_tree(folder: Path) -> None:
    """Remove as much as can be removed, including what a bot has made unreadable."""
    with contextlib.suppress(RecursionError):
        shutil.rmtree(folder, ignore_errors=True)
        if not folder.exists():
            return
        for parent, folders, files in os.walk(folder):
            for name in folders + files:
                path = Path(parent, name)
                if not path.is_symlink():
                    with contextlib.suppress(OSError):
                        path.chmod(stat.S_IRWXU)
        shutil.rmtree(folder, ignore_errors=True)


async def clean_up(folder: Path) -> None:
    """Remove `folder` without holding up the event loop, even if the task is cancelled."""
    if measure_tree(folder, max_bytes=SMALL_TREE).bytes <= SMALL_TREE:
        remove_tree(folder)
        return
    with trio.CancelScope(shield=True):
        await trio.to_thread.run_sync(remove_tree, folder)
