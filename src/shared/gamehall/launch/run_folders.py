"""The folders in which builds and bots run, and noticing when somebody else deletes from them.

A program may delete its own files, so a missing file proves nothing. Each folder therefore has a
marker file that lies outside of what its program is given. If a marker has gone, or a file of the
sandbox's own, then something has cleaned the temporary folder, and no failure counts.
"""

from dataclasses import dataclass
from pathlib import Path

import trio

from gamehall.errors import os_reason
from gamehall.launch import trees
from gamehall.launch.sandbox import Sandbox
from gamehall.launch.scratch import Scratch
from gamehall.launch.startup import LaunchError


@dataclass(frozen=True)
class RunFolder:
    path: Path

    @property
    def copy(self) -> Path:
        """The program's files. Whoever fills this folder makes it."""
        return self.path / "bot"

    @property
    def temporary(self) -> Path:
        """The program's own folder for temporary files."""
        return self.path / "tmp"

    @property
    def marker(self) -> Path:
        return self.path / "marker"


def make_run_folder(scratch: Scratch) -> RunFolder:
    folder = RunFolder(scratch.new_folder())
    try:
        folder.temporary.mkdir()
        folder.marker.touch(exist_ok=False)
    except OSError as error:
        raise LaunchError(f"Cannot write to {folder.path}: {os_reason(error)}.") from None
    return folder


class RunFolders:
    """All run folders of one launcher."""

    def __init__(self, scratch: Scratch, sandbox: Sandbox | None) -> None:
        self._scratch = scratch
        self._sandbox = sandbox
        self._watched: set[RunFolder] = set()
        self._deletions = 0
        self._checking_etc = trio.Lock()

    async def new(self) -> RunFolder:
        """A folder that is watched until `keep` or `remove` is called with it."""
        if self._sandbox is not None and not self._sandbox.etc.seems_whole():
            await self.count_deletions()
        folder = make_run_folder(self._scratch)
        self._watched.add(folder)
        return folder

    def keep(self, folder: RunFolder) -> None:
        """Stop watching a folder in which nothing runs any more."""
        if folder in self._watched:
            self._watched.remove(folder)
            if not folder.marker.exists():
                self._deletions += 1

    async def remove(self, folder: RunFolder) -> None:
        """This also works in a task that is cancelled."""
        self.keep(folder)
        await trees.clean_up(folder.path)

    async def count_deletions(self) -> int:
        """Look for deleted files, repair the sandbox's, and say how often any have been found.

        If two calls give the same number, nothing was deleted between them.
        """
        if self._sandbox is not None:
            async with self._checking_etc:
                if not await trio.to_thread.run_sync(self._sandbox.has_all_files):
                    self._deletions += 1
                    await trio.to_thread.run_sync(self._sandbox.renew_files)
        damaged = {folder for folder in self._watched if not folder.marker.exists()}
        self._watched -= damaged
        self._deletions += len(damaged)
        return self._deletions
