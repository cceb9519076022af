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
from collections.abc import AsyncIterator, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import structlog
import trio
from msgspec.structs import replace

from gamehall.errors import GamehallError, os_reason
from gamehall.launch import fetching, ports, processes, staging, trials
from gamehall.launch.processes import Cores
from gamehall.launch.running import Limits
from gamehall.launch.settings import LaunchSettings
from gamehall.launch.spawner import Job, Spawner, open_spawner
from gamehall.launch.toolchains import missing_toolchains, usable_recipe
from gamehall.launch.usage import disk_use
from gamehall.submissions import files as submission
from gamehall.submissions.commands import command_text
from gamehall.submissions.dependencies import Dependencies
from gamehall.submissions.entrants import Entrant
from gamehall.submissions.recipe import Recipe
from gamehall.text import printable

log = structlog.get_logger()

_BUILD_LIMITS = Limits(memory=4096, processes=1024, disk=2048, output=32 * 1024)
_QUICK_COPY = 64 * 1024  # Bytes below which a thread would cost more than the copying.


@dataclass(frozen=True)
class Built:
    entrant: Entrant
    problem: str | None = None  # Why it cannot play, as a sentence for its author.
    output: str = ""  # Of the build.
    folder: Path | None = None
    size: int = 0
    unfetched: Sequence[str] = ()  # The libraries that it asks for, and was not given.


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
        recipe = await trio.to_thread.run_sync(usable_recipe, entrant.recipe)
        await self._require_toolchains(recipe, entrant.name)
        built = await self._build(replace(entrant, recipe=recipe), files, self.settings.build_time)
        if built.problem and recipe.fallback:
            plain = await self.build(replace(entrant, recipe=recipe.fallback), files)
            return built if plain.problem else plain
        return built

    async def _require_toolchains(self, recipe: Recipe, name: str) -> None:
        """A compiler that is missing or broken is not the author's fault."""
        if missing := await trio.to_thread.run_sync(missing_toolchains, recipe):
            raise GamehallError(
                f"{name} needs {missing[0]}, which is not installed here. "
                "Install it, or take that bot out."
            )
        for sample in await trio.to_thread.run_sync(list, trials.samples_for(recipe)):
            await self._try_toolchain(sample, name)

    async def _fetch(self, wanted: Dependencies, name: str, into: Path) -> str:
        """Returns why it failed, if that may be the author's doing."""
        await self._require_toolchains(Recipe(run=wanted.command), name)
        scratch, limits = self._new_scratch(), Limits(*map(max, self._limits, _BUILD_LIMITS))
        await trio.to_thread.run_sync(submission.write_out, wanted.files, scratch / "bot")
        job = Job(Entrant(name=name), wanted.command, scratch, 0, limits, fetches=True)
        problem, output = await self._run_to_end(
            job, "Fetching its libraries", self.settings.build_time
        )
        if problem and ("took more than" in problem or fetching.NO_NETWORK.search(output)):
            raise GamehallError(
                f"The package source cannot be reached for {name}. {problem}{_last_lines(output)}"
            )
        if (result := scratch / "bot" / wanted.result).is_dir() and not problem:
            await trio.to_thread.run_sync(staging.move_in, result, into)
        processes.remove_tree(scratch)
        if problem:
            log.warning("libraries not fetched", bot=name, hint=problem + _last_lines(output))
        return f"{problem}\n{output}" if problem else ""

    async def _try_toolchain(self, sample: trials.Sample, needed_by: str) -> None:
        async with self._trying[sample.program]:
            if sample.program in self._working:
                return
            built = await self._build(sample.entrant, sample.files, trials.TRIAL_TIME)
            problem, output = built.problem, built.output
            if problem is None:
                async with self.fresh_copy(built) as job:
                    problem, output = await self._run_to_end(job, "It", trials.TRIAL_TIME)
            if problem and (not sample.is_a_guess or await trials.works_outside(sample)):
                cure = " If it needs files that a sandbox hides, add --mount." * self.sandboxed
                raise GamehallError(
                    f"{needed_by} needs {command_text((sample.program,))}, which fails here "
                    f"even on a program that does nothing. {problem}{_last_lines(output)}\n"
                    f"Nobody has lost by that.{cure}"
                )
            self._working.add(sample.program)

    async def _build(
        self, entrant: Entrant, files: list[submission.File] | None, patience: float
    ) -> Built:
        scratch = self._new_scratch()
        try:
            wanted = await trio.to_thread.run_sync(staging.stage, entrant, files, scratch / "bot")
        except submission.Unusable as error:
            return Built(entrant, str(error))
        except OSError as error:
            raise GamehallError(
                f"Cannot copy {entrant.name} to {scratch}: {os_reason(error)}. "
                "Make room there, or set TMPDIR to another folder."
            ) from None
        folder, began = (
            scratch / "bot" / entrant.recipe.folder,
            staging.executables(scratch / "bot") if entrant.recipe.names_its_output else {},
        )
        failures = [
            await self._fetch(each, entrant.name, folder) for each in wanted if self.settings.fetch
        ]
        problem, output = await self._run_build(entrant, scratch, patience)
        output = "".join(failures) + output
        if problem is None and entrant.recipe.names_its_output:
            problem = staging.adopt_output(folder, began, entrant.recipe.output_hint)
        unfetched = [name for each in wanted for name in each.names if not self.settings.fetch]
        size = await trio.to_thread.run_sync(disk_use, scratch / "bot")
        built = Built(entrant, problem, output, scratch / "bot", size, unfetched)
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
            async with self.spawner.run(job) as process:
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

    def discard(self, built: Built) -> None:
        if built.folder is not None:
            processes.remove_tree(built.folder.parent)

    def _new_scratch(self) -> Path:
        scratch = next(self._folders)
        scratch.mkdir()
        (scratch / "tmp").mkdir()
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


def _last_lines(output: str) -> str:
    return "".join(f"\n  {printable(line, 400)}" for line in output.splitlines()[-8:])


def _folder_for_programs() -> str:
    """Hardened machines forbid running anything from /tmp."""
    usual = tempfile.gettempdir()
    for folder in (usual, "/var/tmp", str(Path.home())):
        if os.access(folder, os.W_OK) and processes.may_run_from(folder):
            return folder
    raise GamehallError(f"No program may run from {usual} (noexec). Set TMPDIR to another folder.")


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
