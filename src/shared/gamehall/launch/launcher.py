"""Building programs, and making a fresh copy for each start.

A bot's failure is a `problem` in what is returned. Ours is an exception: `LaunchError` if another
try may work, and any other `GamehallError` if the organiser has to act.
"""

import contextlib
import itertools
import shutil
import tempfile
from collections.abc import AsyncIterator, Iterable
from dataclasses import dataclass
from pathlib import Path

import trio

from gamehall.errors import GamehallError, os_reason
from gamehall.launch import ports, processes
from gamehall.launch.processes import Cores
from gamehall.launch.running import Limits
from gamehall.launch.settings import LaunchSettings
from gamehall.launch.spawner import Job, Spawner, open_spawner
from gamehall.launch.toolchains import USUAL_PROGRAMS, missing_programs
from gamehall.launch.usage import disk_use
from gamehall.submissions import files as submission
from gamehall.submissions.entrants import Entrant
from gamehall.submissions.own_modules import mark_own_packages
from gamehall.submissions.recipe import command_text

_BUILD_LIMITS = Limits(memory=4096, processes=1024, disk=2048, output=32 * 1024)
_QUICK_COPY = 64 * 1024  # Bytes below which a thread would cost more than the copying.


@dataclass(frozen=True)
class Built:
    entrant: Entrant
    problem: str | None = None  # Why it cannot play, as a sentence for its author.
    output: str = ""  # Of the build.
    folder: Path | None = None
    size: int = 0


class Launcher:
    def __init__(self, settings: LaunchSettings, spawner: Spawner, work: Path) -> None:
        self.settings = settings
        self.sandboxed = spawner.sandbox is not None
        self.warning = spawner.warning  # Why `auto` found no sandbox. Show it once.
        self.spawner = spawner
        self.host_port = ports.HostPort(settings.port)
        self._folders = (work / str(number) for number in itertools.count())
        self._limits = Limits(
            settings.max_memory, settings.max_processes, settings.max_disk, settings.max_output
        )

    async def build(self, entrant: Entrant, files: list[submission.File] | None = None) -> Built:
        """Copy the submission, or `files` in its stead, and run its build there."""
        if entrant.problem is not None or entrant.level is not None:
            return Built(entrant, entrant.problem)
        await trio.to_thread.run_sync(_require_toolchain, entrant)
        scratch = self._new_scratch()
        try:
            await trio.to_thread.run_sync(_stage, entrant, files, scratch / "bot")
        except submission.Unusable as error:
            return Built(entrant, str(error))
        except OSError as error:
            raise GamehallError(
                f"Cannot copy {entrant.name} to {scratch}: {os_reason(error)}. "
                "Make room there, or set TMPDIR to another folder."
            ) from None
        problem, output = await self._run_build(entrant, scratch)
        size = await trio.to_thread.run_sync(disk_use, scratch / "bot")
        built = Built(entrant, problem, output, scratch / "bot", size)
        if problem is None and entrant.recipe.build and not await self._can_be_copied(built):
            return Built(entrant, "The build left files that cannot be read.", output)
        return built

    async def _can_be_copied(self, built: Built) -> bool:
        """Found out now, or it would look like our own failure in every match."""
        scratch = self._new_scratch()
        try:
            await _copy(built, scratch / "bot")
        except (OSError, RecursionError):
            if shutil.disk_usage(scratch).free < 2 * built.size:
                raise GamehallError(f"The disk of {scratch.parent} is full. Set TMPDIR.") from None
            return False
        finally:
            processes.remove_tree(scratch)
        return True

    async def _run_build(self, entrant: Entrant, scratch: Path) -> tuple[str | None, str]:
        if not entrant.recipe.build:
            return None, ""
        limits = Limits(*map(max, self._limits, _BUILD_LIMITS))
        job = Job(entrant, entrant.recipe.build, scratch, disk_use(scratch), limits)
        name = f"The build (`{command_text(job.command)[:200]}`)"
        try:
            async with self.spawner.run(job) as (process, _, _):
                with trio.move_on_after(self.settings.build_time):
                    await process.ended()
        except submission.Unusable as error:
            return f"{name} did not start. {error}", ""
        ending = process.ending or f"took more than {self.settings.build_time:g} s"
        return None if process.status == 0 else f"{name} {ending}.", process.output.text()

    @contextlib.asynccontextmanager
    async def fresh_copy(self, built: Built, cores: Cores = frozenset()) -> AsyncIterator[Job]:
        """A job for `spawner.run`. At the end nothing of its files is left."""
        scratch = self._new_scratch()
        try:
            await _copy(built, scratch / "bot")
            yield Job(
                built.entrant, built.entrant.recipe.run, scratch, built.size, self._limits, cores
            )
        finally:
            processes.remove_tree(scratch)

    def _new_scratch(self) -> Path:
        scratch = next(self._folders)
        (scratch / "tmp").mkdir(parents=True)
        return scratch


@contextlib.asynccontextmanager
async def open_launcher(
    settings: LaunchSettings, *, hidden: Iterable[Path] = ()
) -> AsyncIterator[Launcher]:
    """No sandboxed bot sees `hidden`, even where a mounted folder contains it."""
    work = Path(tempfile.mkdtemp(prefix="gamehall-"))
    try:
        async with open_spawner(settings, work, list(hidden)) as spawner:
            launcher = Launcher(settings, spawner, work)
            if not launcher.sandboxed:
                async with launcher.host_port.held():  # To fail now if it is taken.
                    pass
            yield launcher
    finally:
        processes.remove_tree(work)


def _require_toolchain(entrant: Entrant) -> None:
    """A missing compiler is not the author's fault."""
    for program in missing_programs(entrant.recipe):
        if program in USUAL_PROGRAMS:
            raise GamehallError(
                f"{entrant.name} needs {program}, which is not installed here. "
                "Install it, or take that bot out."
            )


def _stage(entrant: Entrant, files: list[submission.File] | None, folder: Path) -> None:
    with submission.open_files(entrant.parts) as own:
        submission.write_out(files or own, folder)
    mark_own_packages(folder)


async def _copy(built: Built, target: Path) -> None:
    def copy() -> None:
        assert built.folder is not None
        shutil.copytree(built.folder, target, symlinks=True, ignore=_special_files)

    if built.size > _QUICK_COPY:
        await trio.to_thread.run_sync(copy)
    else:
        copy()


def _special_files(folder: str, names: list[str]) -> list[str]:
    paths = (Path(folder, name) for name in names)
    return [path.name for path in paths if path.is_fifo() or path.is_socket()]
