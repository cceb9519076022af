"""Building bots and starting them, each time in a fresh copy.

A bot's failure is a `problem` in what is returned. Ours is an exception: `LaunchError` if another
try may work, and any other `GamehallError` if the organiser has to act.
"""

import contextlib
import itertools
import shutil
import socket
import tempfile
from collections.abc import AsyncIterator, Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import trio

from arena.tournament.launch import ports, processes
from arena.tournament.launch.census import disk_use
from arena.tournament.launch.processes import Cores
from arena.tournament.launch.running import Limits, Output, Running
from arena.tournament.launch.spawner import Job, Spawner, open_spawner
from arena.tournament.launch.toolchains import USUAL_PROGRAMS, missing_programs
from arena.tournament.settings import LaunchSettings
from arena.tournament.submissions import submission
from arena.tournament.submissions.entrants import Entrant
from arena.tournament.submissions.recipe import command_text
from shared.errors import GamehallError, leaves, os_reason
from shared.lifecycle import first_of
from shared.net.connection import Connection

_BUILD_LIMITS = Limits(memory=4096, processes=1024, disk=2048, output=32 * 1024)
_QUICK_COPY = 64 * 1024  # Bytes below which a thread would cost more than the copying.


@dataclass(frozen=True)
class Built:
    entrant: Entrant
    problem: str | None = None  # Why it cannot play, as a sentence for its author.
    output: str = ""  # Of the build.
    folder: Path | None = None
    size: int = 0


@dataclass
class StartedBot:
    process: Running | None = None  # `None` if there was nothing to run.
    connection: Connection | None = None
    problem: str | None = None  # Why there is no connection, as a sentence for its author.
    output: Output = field(default_factory=lambda: Output(0))  # Complete after the `async with`.


class Launcher:
    def __init__(self, settings: LaunchSettings, spawner: Spawner, work: Path) -> None:
        self.settings = settings
        self.sandboxed = spawner.sandbox is not None
        self.warning = spawner.warning  # Why `auto` found no sandbox. Show it once.
        self._spawner = spawner
        self._host_port = ports.HostPort(settings.port)
        self._folders = (work / str(number) for number in itertools.count())
        self._limits = Limits(
            settings.max_memory, settings.max_processes, settings.max_disk, settings.max_output
        )

    async def require_port(self) -> None:
        if not self.sandboxed:
            async with self._host_port.held():
                pass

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
            async with self._spawner.run(job) as (process, _, _):
                with trio.move_on_after(self.settings.build_time):
                    await process.ended()
        except submission.Unusable as error:
            return f"{name} did not start. {error}", ""
        ending = process.ending or f"took more than {self.settings.build_time:g} s"
        return None if process.status == 0 else f"{name} {ending}.", process.output.text()

    @contextlib.asynccontextmanager
    async def start(self, built: Built, *, cores: Cores = frozenset()) -> AsyncIterator[StartedBot]:
        """Start a bot and wait for it to connect. At the end nothing of it is left."""
        if built.problem is not None or built.folder is None:
            yield StartedBot(problem=built.problem)
            return
        scratch = self._new_scratch()
        job = Job(built.entrant, built.entrant.recipe.run, scratch, built.size, self._limits, cores)
        try:
            with _lone_errors_unwrapped():
                await _copy(built, scratch / "bot")
                async with contextlib.AsyncExitStack() as stack:
                    yield await self._connect(job, stack)
        finally:
            processes.remove_tree(scratch)

    async def _connect(self, job: Job, stack: contextlib.AsyncExitStack) -> StartedBot:
        async with contextlib.AsyncExitStack() as while_starting:
            held = None
            if not self.sandboxed:
                held = await while_starting.enter_async_context(self._host_port.held())
            try:
                run = self._spawner.run(job, held.port if held else self.settings.port)
                process, nursery, inside = await stack.enter_async_context(run)
            except submission.Unusable as error:
                return StartedBot(problem=str(error))

            def is_the_bot(connection: socket.socket) -> bool:
                return not held or process.made(connection)

            sock = await self._accept(process, held.sockets if held else inside, is_the_bot)
        if sock is None:
            process.kill()
            await process.ended()
            return StartedBot(process, problem=self._why_absent(process), output=process.output)
        connection = Connection(sock, nursery)
        stack.callback(connection.close)
        connection.stamp_arrivals()
        return StartedBot(process, connection, output=process.output)

    async def _accept(
        self,
        process: Running,
        listeners: Sequence[socket.socket],
        is_the_bot: Callable[[socket.socket], bool],
    ) -> socket.socket | None:
        deadline = trio.current_time() + self.settings.start_time
        while True:
            with trio.move_on_at(deadline) as waiting:
                await first_of(lambda: ports.wait_for_knock(listeners), process.ended)
            # Also after the deadline: the bot may have come in time while we were busy.
            sock = ports.accept_waiting(listeners, is_the_bot)
            if sock is not None or waiting.cancel_called or process.status is not None:
                return sock

    def _why_absent(self, process: Running) -> str:
        if process.ending is not None:
            return f"It {process.ending} before it connected."
        port = f"port {self.settings.port}" if self.settings.port else "ARENA_PORT"
        return f"It did not connect to {port} on localhost within {self.settings.start_time:g} s."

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
            await launcher.require_port()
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


@contextlib.contextmanager
def _lone_errors_unwrapped() -> Iterator[None]:
    """The nurseries in here are not the caller's business."""
    try:
        yield
    except ExceptionGroup as group:
        first, *others = leaves(group)
        if others:
            raise
        raise first from first.__cause__
