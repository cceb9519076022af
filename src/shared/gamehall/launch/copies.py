"""Copying a finished build for one start, and knowing whether it still has all its files."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import NamedTuple

import trio

from gamehall.launch import trees
from gamehall.launch.run_folders import RunFolder
from gamehall.launch.trees import TreeSize

MANY_LIBRARY_FILES = 1000  # Libraries with more entries than this are shown, and not copied.


class Contents(NamedTuple):
    """What the folder of a build held when the build ended."""

    entries: int = 0
    copied: TreeSize = TreeSize()  # All but what is in `shared`.
    shared: Path | None = None  # Relative. A sandbox shows this folder read-only in every copy.

    def mounts(self, folder: Path) -> Mapping[Path, Path]:
        return {} if self.shared is None else {self.shared: folder / self.shared}


def contents_of(folder: Path, libraries: Path | None) -> Contents:
    """`libraries` is a relative path that may be shared."""
    size = trees.measure_tree(folder)
    # A link on the way could lead out of the build, and the sandbox would then show our files.
    if libraries is not None and (folder / libraries).resolve() == folder.resolve() / libraries:
        inside = trees.measure_tree(folder / libraries)
        if inside.entries > MANY_LIBRARY_FILES:
            rest = TreeSize(size.bytes - inside.bytes, size.entries - inside.entries)
            return Contents(size.entries, rest, libraries)
    return Contents(size.entries, size)


async def copy(folder: Path, contents: Contents, target: Path) -> bool:
    """Returns `False` if files of the build have gone. Raises `OSError` for any other failure."""
    shared = None if contents.shared is None else folder / contents.shared
    copy_tree = partial(trees.copy_tree, folder, target, leave_empty=shared)
    try:
        if contents.copied.bytes <= trees.SMALL_TREE:
            entries = copy_tree()
        else:
            entries = await trio.to_thread.run_sync(copy_tree)
    except OSError:
        if await trio.to_thread.run_sync(has_all_files, folder, contents):
            raise
        return False
    return entries >= contents.copied.entries


def has_all_files(folder: Path, contents: Contents) -> bool:
    if not folder.is_dir() or not RunFolder(folder.parent).marker.exists():
        return False
    return trees.measure_tree(folder).entries >= contents.entries
