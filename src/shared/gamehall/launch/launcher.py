"""Building programs, and making a fresh copy for each start.

A bot's failure is a `problem` in what is returned. Ours is an exception: `LaunchError` if another
try may work, and any other `GamehallError` if the organiser has to act.
"""

import contextlib
import itertools
import os
import shutil
import tempfile
from collections import defaultdict
from collections.abc import AsyncIterator, Iterable
from dataclasses import dataclass
from pathlib import Path

import trio

from gamehall.errors import GamehallError, os_reason
from gamehall.launch import ports, processes, trials
from gamehall.launch.processes import Cores
from gamehall.launch.running import Limits
from gamehall.launch.settings import LaunchSettings
from gamehall.launch.spawner import Job, Spawner, open_spawner
from gamehall.launch.toolchains import missing_toolchains
from gamehall.launch.usage import disk_use
from gamehall.submissions import files as submission
from gamehall.submissions.additions import additions
from gamehall.submissions.commands import command_text
from gamehall.submissions.entrants import Entrant
from gamehall.submissions.portable import made_portable
from gamehall.text import printable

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
        self._trying: defaultdict[str, trio.Lock] = defaultdict(trio.Lock)
        self._working: set[str] = set()
        self._folders = (work / str(number) for number in itertools.count())
        self._limits = Limits(
            settings.max_memory, settings.max_processes, settings.max_disk, settings.max_output
        )

    async def build(self, entrant: Entrant, files: list[submission.File] | None = None) -> Built:
        """Copy the submission, or `files` in its stead, and run its build there."""
        if entrant.problem is not None or entrant.level is not None:
            return Built(entrant, entrant.problem)
        await trio.to_thread.run_sync(_require_toolchain, entrant)
        for sample in await trio.to_thread.run_sync(list, trials.samples_for(entrant.recipe)):
            await self._try_toolchain(sample, entrant)
        return await self._build(entrant, files, self.settings.build_time)

    async def _try_toolchain(self, sample: trials.Sample, needed_by: Entrant) -> None:
        async with self._trying[sample.program]:
            if sample.program in self._working:
                return
            built = await self._build(sample.entrant, sample.files, trials.TRIAL_TIME)
            problem, output = built.problem, built.output
            if problem is None:
                async with self.fresh_copy(built) as job:
                    problem, output = await self._run_to_end(job, "It", trials.TRIAL_TIME)
            if problem and (not sample.is_a_guess or await trials.works_outside(sample)):
                said = "".join(f"\n  {printable(line, 200)}" for line in output.splitlines()[-8:])
                cure = " If it needs files that a sandbox hides, add --mount." * self.sandboxed
                raise GamehallError(
                    f"{needed_by.name} needs {command_text((sample.program,))}, which fails here "
                    f"even on a program that does nothing. {problem}{said}\n"
                    f"Nobody has lost by that.{cure}"
                )
            self._working.add(sample.program)

    async def _build(
        self, entrant: Entrant, files: list[submission.File] | None, patience: float
    ) -> Built:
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
        problem, output = await self._run_build(entrant, scratch, patience)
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

    async def _run_build(
        self, entrant: Entrant, scratch: Path, patience: float
    ) -> tuple[str | None, str]:
        if not entrant.recipe.build:
            return None, ""
        limits = Limits(*map(max, self._limits, _BUILD_LIMITS))
        job = Job(entrant, entrant.recipe.build, scratch, disk_use(scratch), limits)
        name = f"The build (`{command_text(job.command)[:200]}`)"
        return await self._run_to_end(job, name, patience)

    async def _run_to_end(self, job: Job, name: str, patience: float) -> tuple[str | None, str]:
        try:
            async with self.spawner.run(job) as (process, _, _):
                with trio.move_on_after(patience):
                    await process.ended()
                await process.outlast_shutdown()
        except submission.Unusable as error:
            return f"{name} did not start. {error}", ""
        ending = process.ending or f"took more than {patience:g} s"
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
    work = Path(tempfile.mkdtemp(prefix="gamehall-", dir=_folder_for_programs()))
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
    if missing := missing_toolchains(entrant.recipe):
        raise GamehallError(
            f"{entrant.name} needs {missing[0]}, which is not installed here. "
            "Install it, or take that bot out."
        )


def _folder_for_programs() -> str:
    """Hardened machines forbid running anything from /tmp."""
    usual = tempfile.gettempdir()
    for folder in (usual, "/var/tmp", str(Path.home())):
        if os.access(folder, os.W_OK) and processes.may_run_from(folder):
            return folder
    raise GamehallError(f"No program may run from {usual} (noexec). Set TMPDIR to another folder.")


def _stage(entrant: Entrant, files: list[submission.File] | None, folder: Path) -> None:
    recipe = entrant.recipe
    with submission.open_files(entrant.parts) as own:
        portable = made_portable(files or own)
        submission.write_out([*portable, *additions(portable, recipe)], folder)
    # Before Java 9, javac does not make the folder for its classes.
    for flag, name in itertools.pairwise(recipe.build if recipe.build[:1] == ("javac",) else ()):
        classes = folder / recipe.folder / name
        if flag == "-d" and classes.resolve().is_relative_to(folder.resolve()):
            with contextlib.suppress(OSError):
                classes.mkdir(parents=True)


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
