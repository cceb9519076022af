"""Building programs, and making a fresh copy for each start.

A bot's failure is a `problem` in what is returned. Ours is an exception: `LaunchError` if another
try may work, and any other `GamehallError` if the organiser has to act.
"""

import contextlib
import shutil
from collections import defaultdict
from collections.abc import AsyncIterator, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import structlog
import trio
from msgspec.structs import replace

from gamehall.errors import GamehallError, os_reason
from gamehall.launch import copies, fetching, ports, samples, staging, trees
from gamehall.launch.copies import Contents
from gamehall.launch.processes import Cores
from gamehall.launch.run_folders import RunFolder, RunFolders
from gamehall.launch.running import ResourceLimits
from gamehall.launch.scratch import Scratch, open_scratch
from gamehall.launch.settings import LaunchSettings
from gamehall.launch.spawner import ProcessSpec, Spawner, open_spawner
from gamehall.launch.startup import LaunchError
from gamehall.launch.toolchains import missing_toolchains, usable_recipe
from gamehall.submissions.commands import command_text
from gamehall.submissions.dependencies import Dependencies
from gamehall.submissions.entrants import Entrant
from gamehall.submissions.files import File, Unusable, write_out
from gamehall.submissions.recipe import Recipe
from gamehall.text import printable

log = structlog.get_logger()

# A compiler needs more than a bot does, so a build gets at least this much.
_LEAST_BUILD_LIMITS = ResourceLimits(memory=4096, processes=1024, disk=2048, output=32 * 1024)


class BuildLost(LaunchError):
    """Files of a finished build have been deleted. Build it again."""


@dataclass(frozen=True)
class Built:
    entrant: Entrant
    problem: str | None = None  # Why it cannot play, as a sentence for its author.
    output: str = ""  # What the build printed.
    folder: Path | None = None  # A level and a failed build have none.
    contents: Contents = Contents()  # noqa: RUF009 - it is immutable.
    unfetched: Sequence[str] = ()  # The libraries that it asks for, and was not given.
    deletions_before: int = 0  # What `RunFolders.count_deletions` said when the build began.


class _Outcome(NamedTuple):
    """How a command went that is meant to end by itself."""

    problem: str | None
    output: str
    timed_out: bool = False


class Launcher:
    def __init__(self, settings: LaunchSettings, spawner: Spawner, scratch: Scratch) -> None:
        self.settings = settings
        self.sandboxed = spawner.sandbox is not None
        self.warning = spawner.warning  # Why `auto` found no sandbox. Show it once.
        self.spawner = spawner
        self.host_port = ports.HostPort(settings.port)
        self._folders = RunFolders(scratch, spawner.sandbox)
        self._toolchain_locks: defaultdict[str, trio.Lock] = defaultdict(trio.Lock)
        self._working_toolchains: set[str] = set()
        self._bot_limits = ResourceLimits(
            memory=settings.max_memory,
            processes=settings.max_processes,
            disk=settings.max_disk,
            output=settings.max_output,
        )
        self._build_limits = self._bot_limits.at_least(_LEAST_BUILD_LIMITS)

    async def build(self, entrant: Entrant, files: list[File] | None = None) -> Built:
        """Copy the submission, or `files` in its stead, and run its build there.

        Raises `LaunchError` if temporary files are deleted meanwhile, or if the submission no
        longer has the entrant's digest.
        """
        if entrant.problem is not None or entrant.level is not None:
            return Built(entrant, entrant.problem)
        recipe = await trio.to_thread.run_sync(usable_recipe, entrant.recipe)
        await self._require_toolchains(recipe, entrant.name)
        built = await self._build(replace(entrant, recipe=recipe), files, self.settings.build_time)
        if built.problem is not None and recipe.fallback is not None:
            second_try = await self.build(replace(entrant, recipe=recipe.fallback), files)
            if second_try.problem is None:
                return second_try
        return built

    @contextlib.asynccontextmanager
    async def fresh_copy(
        self, built: Built, cores: Cores = frozenset()
    ) -> AsyncIterator[ProcessSpec]:
        """What `spawner.run` needs to start a bot. At the end nothing of its files is left.

        Raises `BuildLost` if the build no longer has all its files.
        """
        assert built.folder is not None
        folder = await self._folders.new()
        try:
            try:
                await _copy(built, folder.copy)
            except OSError as error:
                raise LaunchError(
                    f"Cannot copy {built.entrant.name} to {folder.path}: {os_reason(error)}."
                ) from None
            yield ProcessSpec(
                entrant=built.entrant,
                command=built.entrant.recipe.run,
                folder=folder,
                initial_bytes=built.contents.copied.bytes,
                limits=self._bot_limits,
                cores=cores,
                read_only=built.contents.mounts(built.folder),
            )
        finally:
            await self._folders.remove(folder)

    async def is_intact(self, built: Built) -> bool:
        """Whether the build and our own files have been whole ever since it was built.

        Ask before a fault is charged to a bot. If the answer is no, build it again.
        """
        if built.folder is None:
            return True
        if await self._folders.count_deletions() != built.deletions_before:
            return False
        return await trio.to_thread.run_sync(copies.has_all_files, built.folder, built.contents)

    async def discard(self, built: Built) -> None:
        """Remove the build's files. This also works in a task that is cancelled."""
        if built.folder is not None:
            await trees.clean_up(built.folder.parent)

    async def _require_toolchains(self, recipe: Recipe, needed_by: str) -> None:
        """A compiler that is missing or broken is not the author's fault."""
        missing = await trio.to_thread.run_sync(missing_toolchains, recipe)
        if missing:
            raise GamehallError(
                f"{needed_by} needs {missing[0]}, which is not installed here. "
                "Install it, or take that bot out."
            )
        for sample in await trio.to_thread.run_sync(samples.samples_for, recipe):
            async with self._toolchain_locks[sample.program]:
                if sample.program not in self._working_toolchains:
                    await self._try_toolchain(sample, needed_by)
                    self._working_toolchains.add(sample.program)

    async def _try_toolchain(self, sample: samples.Sample, needed_by: str) -> None:
        built = await self._build(sample.entrant, sample.files, samples.TIME_LIMIT)
        outcome = _Outcome(built.problem, built.output)
        if built.problem is None:
            try:
                async with self.fresh_copy(built) as spec:
                    outcome = await self._run_to_end(spec, "It", samples.TIME_LIMIT)
                if outcome.problem is not None and not await self.is_intact(built):
                    raise _deleted_during_build(needed_by)
            finally:
                await self.discard(built)
        if outcome.problem is None:
            return
        if sample.is_a_guess and not await samples.works_outside(sample):
            return  # Then our guess at its arguments was wrong, which says nothing about it.
        message = (
            f"{needed_by} needs {command_text((sample.program,))}, which fails here even on a "
            f"program that does nothing. {outcome.problem}{_last_lines(outcome.output)}\n"
            "Nobody has lost by that."
        )
        if self.sandboxed:
            message += " If it needs files that a sandbox hides, add --mount."
        raise GamehallError(message)

    async def _build(self, entrant: Entrant, files: list[File] | None, time_limit: float) -> Built:
        """Build in a new folder, and trust the result only if nothing was deleted meanwhile."""
        deletions_before = await self._folders.count_deletions()
        folder = await self._folders.new()
        is_kept = False
        try:
            try:
                built = await self._build_in(folder, entrant, files, time_limit, deletions_before)
            except (OSError, GamehallError):
                await self._require_no_deletion(deletions_before, entrant)
                raise
            await self._require_no_deletion(deletions_before, entrant)
            is_kept = built.problem is None
            return built
        finally:
            if is_kept:
                self._folders.keep(folder)
            else:
                await self._folders.remove(folder)

    async def _require_no_deletion(self, deletions_before: int, entrant: Entrant) -> None:
        if await self._folders.count_deletions() != deletions_before:
            raise _deleted_during_build(entrant.name)

    async def _build_in(
        self,
        folder: RunFolder,
        entrant: Entrant,
        files: list[File] | None,
        time_limit: float,
        deletions_before: int,
    ) -> Built:
        recipe = entrant.recipe
        try:
            dependencies = await trio.to_thread.run_sync(staging.stage, entrant, files, folder.copy)
        except Unusable as error:
            return Built(entrant, str(error))
        except OSError as error:
            raise GamehallError(
                f"Cannot copy {entrant.name} to {folder.path}: {os_reason(error)}. "
                "Make room there, or set TMPDIR to another folder."
            ) from None
        project = folder.copy / recipe.folder
        executables_before: dict[Path, int] = {}
        if recipe.names_its_output:
            executables_before = await trio.to_thread.run_sync(staging.executables, folder.copy)

        output = ""
        unfetched: list[str] = []
        for wanted in dependencies:
            if self.settings.fetch:
                output += await self._fetch(wanted, entrant.name, project)
            else:
                unfetched += wanted.names

        outcome = await self._run_build(entrant, folder, time_limit)
        output += outcome.output
        problem = outcome.problem
        if problem is None and recipe.names_its_output:
            problem = await trio.to_thread.run_sync(
                staging.adopt_output, project, executables_before, recipe.output_hint
            )
        if problem is not None:
            return Built(entrant, problem, output, unfetched=unfetched)

        libraries = Path(recipe.folder, "node_modules") if self.sandboxed else None
        contents = await trio.to_thread.run_sync(copies.contents_of, folder.copy, libraries)
        built = Built(entrant, None, output, folder.copy, contents, unfetched, deletions_before)
        if recipe.build and not await self._can_be_copied(built):
            return Built(entrant, "The build left files that cannot be read.", output)
        return built

    async def _fetch(self, wanted: Dependencies, name: str, project: Path) -> str:
        """Put the libraries into `project`. Returns why that failed, if the author may be why."""
        await self._require_toolchains(Recipe(run=wanted.command), name)
        folder = await self._folders.new()
        try:
            await trio.to_thread.run_sync(write_out, wanted.files, folder.copy)
            spec = ProcessSpec(
                entrant=Entrant(name=name),
                command=wanted.command,
                folder=folder,
                initial_bytes=0,
                limits=self._build_limits,
                fetches=True,
            )
            outcome = await self._run_to_end(
                spec, "Fetching its libraries", self.settings.build_time
            )
            if outcome.problem is None:
                for result in wanted.results:
                    made = folder.copy / result
                    if made.exists():
                        await trio.to_thread.run_sync(staging.move_in, made, project)
                return ""
        finally:
            await self._folders.remove(folder)
        reason = outcome.problem + _last_lines(outcome.output)
        if outcome.timed_out or fetching.NO_NETWORK.search(outcome.output):
            raise GamehallError(f"The package source cannot be reached for {name}. {reason}")
        log.warning("libraries not fetched", bot=name, hint=reason)
        return f"{outcome.problem}\n{outcome.output}"

    async def _run_build(self, entrant: Entrant, folder: RunFolder, time_limit: float) -> _Outcome:
        command = entrant.recipe.build
        if not command:
            return _Outcome(None, "")
        size = await trio.to_thread.run_sync(trees.measure_tree, folder.path)
        spec = ProcessSpec(entrant, command, folder, size.bytes, self._build_limits)
        subject = f"The build (`{command_text(command)[:200]}`)"
        return await self._run_to_end(spec, subject, time_limit)

    async def _can_be_copied(self, built: Built) -> bool:
        """We find that out now, or it would look like our own failure in every match."""
        folder = await self._folders.new()
        try:
            await _copy(built, folder.copy)
        except (OSError, RecursionError):
            if shutil.disk_usage(folder.path).free < 2 * built.contents.copied.bytes:
                raise GamehallError(
                    f"The disk of {folder.path.parent} is full. Set TMPDIR."
                ) from None
            return False
        finally:
            await self._folders.remove(folder)
        return True

    async def _run_to_end(self, spec: ProcessSpec, subject: str, time_limit: float) -> _Outcome:
        """`subject` begins the sentence that says what went wrong."""
        try:
            async with self.spawner.run(spec) as process:
                with trio.move_on_after(time_limit):
                    await process.ended()
                await process.outlast_shutdown()
        except Unusable as error:
            return _Outcome(f"{subject} did not start. {error}", "")
        output = process.output.text()
        if process.status == 0:
            return _Outcome(None, output)
        if process.ending is None:
            return _Outcome(f"{subject} took more than {time_limit:g} s.", output, timed_out=True)
        return _Outcome(f"{subject} {process.ending}.", output)


@contextlib.asynccontextmanager
async def open_launcher(
    settings: LaunchSettings, *, hidden: Iterable[Path] = ()
) -> AsyncIterator[Launcher]:
    """No sandboxed bot sees `hidden`, even where a mounted folder contains it."""
    stack = contextlib.ExitStack()
    try:
        scratch = await trio.to_thread.run_sync(lambda: stack.enter_context(open_scratch()))
        async with open_spawner(settings, scratch, list(hidden)) as spawner:
            launcher = Launcher(settings, spawner, scratch)
            if not launcher.sandboxed:
                async with launcher.host_port.held():  # This fails now if the port is taken.
                    pass
            yield launcher
    finally:
        with trio.CancelScope(shield=True):
            await trio.to_thread.run_sync(stack.close)


async def _copy(built: Built, target: Path) -> None:
    """Raises `BuildLost` if files of the build have gone, and `OSError` for any other failure."""
    assert built.folder is not None
    if not await copies.copy(built.folder, built.contents, target):
        raise BuildLost(f"Temporary files of the build of {built.entrant.name} were deleted.")


def _deleted_during_build(name: str) -> LaunchError:
    return LaunchError(f"Temporary files were deleted while {name} was being built.")


def _last_lines(output: str) -> str:
    return "".join(f"\n  {printable(line, 400)}" for line in output.splitlines()[-8:])
