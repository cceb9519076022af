"""Running one command of a bot, in a sandbox or without, so that nothing of it can be left over."""

import contextlib
import itertools
import os
import secrets
import shutil
import socket
import subprocess
import sys
from collections.abc import AsyncIterator, Collection, Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

import trio

from gamehall.errors import GamehallError, leaves, os_reason
from gamehall.launch import fetching, other_user, processes
from gamehall.launch.own_code import ApiCopy
from gamehall.launch.processes import Cores
from gamehall.launch.run_folders import RunFolder, make_run_folder
from gamehall.launch.running import ResourceLimits, Running
from gamehall.launch.sandbox import BOT_FOLDER, Sandbox, refusal_of
from gamehall.launch.scratch import Scratch
from gamehall.launch.settings import LaunchSettings
from gamehall.launch.startup import LaunchError, Prepared, Startup, open_channel, waiting_shell
from gamehall.launch.toolchains import COMPILERS, USUAL_PROGRAMS, find_program, resolved
from gamehall.launch.usage import ProcessList
from gamehall.submissions.builds import LIBRARIES
from gamehall.submissions.commands import Command, is_shell
from gamehall.submissions.entrants import Entrant
from gamehall.submissions.files import Unusable
from gamehall.text import printable

_SANDBOX_TIME = 60.0  # It takes milliseconds, and none of it is charged to the bot.
_JAVA_IN_UTF8 = (  # The names without `sun.` came with Java 19.
    "-Dstdout.encoding=UTF-8 -Dstderr.encoding=UTF-8 "
    "-Dsun.stdout.encoding=UTF-8 -Dsun.stderr.encoding=UTF-8"
)
_HEAP_SHARE = 70  # Per cent of a bot's memory. A runtime needs the rest for itself.


class Pipes(NamedTuple):
    """The program's ends of the pipes that are its standard input and output."""

    stdin: int
    stdout: int


class ProcessSpec(NamedTuple):
    """What to run, where, and within which limits."""

    entrant: Entrant
    command: Command
    folder: RunFolder
    initial_bytes: int  # What is in the folder already, and does not count against the disk limit.
    limits: ResourceLimits
    cores: Cores = frozenset()
    typed_to: bool = False  # We type on its terminal, as its user would.
    serves: bool = False  # It listens itself, and we dial it.
    fetches: bool = False  # It has the network, and so must run nothing of a student's.
    pipes: Pipes | None = None  # It speaks through these, and has no port.
    read_only: Mapping[Path, Path] = {}  # By place in its copy: folders that a sandbox shows there.

    @property
    def working_directory(self) -> Path:
        return Path(self.entrant.in_place or self.folder.copy / self.entrant.recipe.folder)


class Spawner:
    def __init__(
        self,
        settings: LaunchSettings,
        launcher_id: str,
        cleanup_helper: subprocess.Popen[bytes],
        untrusted: Iterable[Path],
    ) -> None:
        """Students' files lie in the `untrusted` folders."""
        self._settings = settings
        self.sandbox: Sandbox | None = None
        self.warning: str | None = None
        self.startup = Startup()
        self._cleanup_helper = cleanup_helper
        self._untrusted = {path.resolve() for path in untrusted}
        self._marks = (f"{launcher_id}-{number}" for number in itertools.count())
        self._process_list = ProcessList(by_mark=True)
        # What a sandbox shows, by the command, the folder of a bare one, and the sandbox's /etc.
        self._views: dict[tuple[Command, str | None, Path], list[str]] = {}
        self._user: other_user.User | None = None
        self._api: ApiCopy | None = None  # For that user, who cannot read our own installation.

    def use(self, sandbox: Sandbox) -> None:
        self.sandbox = sandbox
        # The filter keeps processes in their session. Without it, only their mark finds them.
        self._process_list = ProcessList(by_mark=sandbox.filter is None)

    def run_as(self, user: other_user.User, scratch: Scratch) -> None:
        self._user = user
        self._api = ApiCopy(scratch.new_folder(), with_api=self._settings.api)
        scratch.path.chmod(other_user.PASSABLE)

    @contextlib.asynccontextmanager
    async def run(self, spec: ProcessSpec, port: int = 0) -> AsyncIterator[Running]:
        """Raises `Unusable` if the command names no program."""
        async with self.prepare(spec, port) as prepared:
            await prepared.release()
            yield prepared.process

    @contextlib.asynccontextmanager
    async def prepare(self, spec: ProcessSpec, port: int = 0) -> AsyncIterator[Prepared]:
        """Like `run`, but a sandbox is made in the background, and its program waits in it."""
        mark = next(self._marks)
        port = port or self._settings.usual_port
        variables = _environment(spec, self._settings.variable_prefix, port, mark)
        if self._user is not None:
            variables |= await trio.to_thread.run_sync(self._hand_over, spec)
        with contextlib.ExitStack() as stack:
            channel = None
            if self.sandbox is None:
                process = self._spawn_bare(spec, variables)
            else:
                channel, inside = open_channel()
                stack.enter_context(channel)
                with inside:
                    process = self._spawn_sandboxed(self.sandbox, spec, variables, inside)
            self._tell_cleanup_helper(f"+{process.pid}")
            stack.callback(self._tell_cleanup_helper, f"-{process.pid}")
            running = Running(
                process,
                mark=mark,
                process_list=self._process_list,
                limits=spec.limits,
                sandboxed=channel is not None,
                user=self._user,
                folder=spec.folder.path,
                initial_bytes=spec.initial_bytes,
            )
            async with running.supervised() as nursery:
                prepared = Prepared(running, nursery, channel)
                stack.callback(prepared.close)
                if channel is not None:
                    connects_to_us = not (spec.fetches or spec.serves or spec.pipes)
                    nursery.start_soon(
                        self._admit, prepared, spec, port if connects_to_us else None
                    )
                yield prepared

    async def _admit(self, prepared: Prepared, spec: ProcessSpec, port: int | None) -> None:
        running = prepared.process
        try:
            with trio.move_on_after(_SANDBOX_TIME):
                if await self.startup.admit(prepared, port, spec.limits, has_network=spec.fetches):
                    return
                await running.ended()
            said = printable(" ".join(running.output.text().split()), 300) or "no answer"
        except OSError as error:
            said = os_reason(error)
        raise LaunchError(f"bubblewrap could not set up a sandbox ({said}).")

    def _hand_over(self, spec: ProcessSpec) -> dict[str, str]:
        """Give the other user the program's folders. Returns the variables that it needs."""
        assert self._user is not None and self._api is not None
        try:
            spec.folder.path.chmod(other_user.PASSABLE)
            other_user.hand_over(spec.folder.copy, self._user)
            other_user.hand_over(spec.folder.temporary, self._user)
        except OSError as error:
            raise LaunchError(f"Cannot hand over {spec.folder.path}: {os_reason(error)}.") from None
        return {
            "HOME": str(spec.folder.temporary),
            "PYTHONPATH": f"{self._api.path}{os.pathsep}{LIBRARIES}",
        }

    def _spawn_bare(self, spec: ProcessSpec, variables: dict[str, str]) -> processes.Process:
        folder = spec.working_directory
        command = resolved(spec.command, folder, self._untrusted_for(spec))
        temporary = dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(spec.folder.temporary))
        try:
            return processes.spawn(
                [str(folder / command[0]), *command[1:]],
                folder=folder,
                environment=dict(os.environ) | temporary | variables,
                typed_to=spec.typed_to,
                stdin=spec.pipes.stdin if spec.pipes else subprocess.DEVNULL,
                stdout=spec.pipes.stdout if spec.pipes else None,
                cores=spec.cores,
                terminal=True,
                user=self._user,
            )
        except OSError as error:
            if error.filename is None and sys.platform != "win32":  # It never came to the exec.
                raise LaunchError(f"Cannot start a process: {os_reason(error)}.") from None
            raise Unusable(f"Cannot run {printable(command[0])}: {os_reason(error)}.") from None

    def _spawn_sandboxed(
        self, sandbox: Sandbox, spec: ProcessSpec, variables: dict[str, str], channel: socket.socket
    ) -> processes.Process:
        entrant = spec.entrant
        command = resolved(spec.command, spec.working_directory, self._untrusted_for(spec))
        view = self._view_for(sandbox, spec)
        reading, writing = os.pipe()  # Bubblewrap reads the seccomp filter from a descriptor.
        try:
            with os.fdopen(writing, "wb") as pipe:
                pipe.write(sandbox.filter or b"")
            bwrap = sandbox.command(
                view=view,
                copy=spec.folder.copy,
                read_only=spec.read_only,
                temporary=spec.folder.temporary,
                folder=Path(entrant.in_place or BOT_FOLDER / entrant.recipe.folder),
                filter_descriptor=reading,
            )
            stdin, stdout = spec.pipes or (None, None)
            return processes.spawn(
                [*bwrap, *waiting_shell(typed_to=spec.typed_to, stdin=stdin), *command],
                environment=sandbox.environment | variables,
                cores=spec.cores,
                terminal=True,
                keep_open=(reading,) if stdin is None else (reading, stdin),
                stdin=channel.fileno(),
                stdout=stdout,
            )
        except OSError as error:
            raise LaunchError(f"Cannot start bubblewrap: {os_reason(error)}.") from None
        finally:
            os.close(reading)

    def _view_for(self, sandbox: Sandbox, spec: ProcessSpec) -> list[str]:
        in_place = spec.entrant.in_place
        key = (spec.command, in_place, sandbox.etc.path)
        if key not in self._views:
            workplace = None if in_place is None else Path(in_place)
            needs = _needs(spec.command, workplace, self._untrusted_for(spec))
            self._views[key] = sandbox.view(needs, workplace)
        if spec.fetches:
            return self._views[key] + fetching.view()
        return self._views[key]

    def _untrusted_for(self, spec: ProcessSpec) -> set[Path]:
        return self._untrusted | {Path(source) for source, _ in spec.entrant.parts}

    def _tell_cleanup_helper(self, line: str) -> None:
        assert self._cleanup_helper.stdin is not None
        with contextlib.suppress(OSError):
            self._cleanup_helper.stdin.write(f"{line}\n".encode())


@contextlib.asynccontextmanager
async def open_spawner(
    settings: LaunchSettings, scratch: Scratch, hidden: Collection[Path]
) -> AsyncIterator[Spawner]:
    launcher_id = secrets.token_hex(8)
    script = Path(__file__).with_name("cleanup_helper.py")
    command = [sys.executable, "-P", str(script), launcher_id, str(scratch.path)]
    with processes.spawn(command, stdin=subprocess.PIPE, outlives_us=True) as cleanup_helper:
        spawner = Spawner(settings, launcher_id, cleanup_helper, [scratch.path, *hidden])
        try:
            if settings.run_as is not None:
                if settings.sandbox != "none":
                    raise GamehallError("--run-as works only with --sandbox none.")
                spawner.run_as(other_user.find_user(settings.run_as), scratch)
            elif settings.sandbox != "none":
                await _set_up_sandbox(spawner, settings, scratch, hidden)
            yield spawner
        finally:
            spawner.startup.close()
            cleanup_helper.kill()


async def _set_up_sandbox(
    spawner: Spawner, settings: LaunchSettings, scratch: Scratch, hidden: Iterable[Path]
) -> None:
    mounts = [_mount(path) for path in settings.mount]
    bwrap = shutil.which("bwrap")
    if bwrap is not None:
        trouble = await refusal_of(bwrap)
    elif sys.platform == "linux":
        trouble = "bubblewrap is not installed (`apt install bubblewrap`)."
    else:
        trouble = "it needs Linux."
    if bwrap is not None and not trouble:
        # Bubblewrap works here. A failure from now on is an error, and no reason to do without.
        spawner.use(Sandbox(bwrap, settings, scratch, mounts, hidden))
        failure = await _probe(spawner, scratch)
        if failure is not None:
            if mounts:
                failure += " Check the paths of --mount."
            raise GamehallError(f"{failure} Nothing was run.")
    elif settings.sandbox == "bwrap":
        raise GamehallError(f"There is no sandbox: {trouble} To do without, use --sandbox none.")
    else:
        spawner.warning = (
            f"There is no sandbox: {trouble} Bots start one at a time, and can use your files and "
            "your network as you can."
        )


def _mount(written: str) -> Path:
    path = Path(os.path.abspath(os.path.expanduser(written)))  # noqa: PTH100, PTH111 - keeps links.
    if not path.exists():
        raise GamehallError(f"--mount {printable(written)}: there is no such file or folder.")
    return path


async def _probe(spawner: Spawner, scratch: Scratch) -> str | None:
    """Run an empty command in the sandbox. Returns why that failed, if it did."""
    folder = make_run_folder(scratch)
    folder.copy.mkdir()
    spec = ProcessSpec(
        entrant=Entrant(name=""),
        command=("/bin/sh", "-c", ""),
        folder=folder,
        initial_bytes=0,
        limits=ResourceLimits(memory=1024, processes=256, disk=1, output=2048),
    )
    try:
        async with spawner.run(spec):
            return None
    except (LaunchError, ExceptionGroup) as error:
        return str(next(leaves(error)))


def _needs(command: Command, workplace: Path | None, untrusted: set[Path]) -> set[Path]:
    """What a sandbox must show for `command` to work. A bare command runs in `workplace`."""
    if is_shell(command):
        words = command[2].replace(";", " ").split()
        programs = list(words)  # In a shell's line, any word may be a program.
    else:
        words = list(command)
        programs = [command[0]]
    if command[0] not in COMPILERS:  # A script or a Makefile may call any toolchain.
        programs += USUAL_PROGRAMS
    needs: set[Path] = set()
    for word in programs:
        program = find_program(word, untrusted)
        if program is not None:
            needs |= program.needs
    if workplace is not None:  # A bare command may name its files anywhere.
        for word in words:
            file = Path(os.path.normpath(workplace / word))
            if os.path.exists(file):  # noqa: PTH110 - Path.exists raises for a word that is too long.
                needs |= {file, file.parent}
        needs -= {Path("/tmp"), Path("/dev"), Path("/etc")}  # The sandbox has its own of these.
    return needs


def _environment(spec: ProcessSpec, prefix: str, port: int, mark: str) -> dict[str, str]:
    # A JVM, Node.js and .NET size their heaps by the machine, unless they are told the limit.
    heap = max(16, spec.limits.memory * _HEAP_SHARE // 100)
    java_options = f"-Xmx{heap}m"
    if sys.platform == "win32":
        java_options += f" {_JAVA_IN_UTF8}"
    variables = {
        f"{prefix}_HOST": "127.0.0.1",
        f"{prefix}_PORT": str(port),
        processes.MARK: mark,
        "PYTHONUNBUFFERED": "1",  # Or a killed bot's last words are lost.
        # On Windows its output is a pipe, in whose code page a `print` of ő would raise.
        "PYTHONIOENCODING": "utf-8",
        "NO_COLOR": "1",  # Its output goes to a terminal, but is read on a page.
        "TERM": "dumb",
        "JAVA_TOOL_OPTIONS": java_options,
        "NODE_OPTIONS": f"--max-old-space-size={heap}",
        "DOTNET_GCHeapHardLimit": f"{heap * 1024**2:x}",
        "DOTNET_CLI_TELEMETRY_OPTOUT": "1",
        "DOTNET_NOLOGO": "1",
        "DOTNET_EnableWriteXorExecute": "0",  # Or it sizes a file of 2 TB, beyond any disk limit.
        "GOTOOLCHAIN": "local",
    }
    if spec.pipes is not None:
        del variables[f"{prefix}_HOST"], variables[f"{prefix}_PORT"]
        variables["PYTHONUNBUFFERED"] = ""  # It flushes its answers, as in any other language.
    if spec.fetches:
        variables |= fetching.variables()
    if (spec.working_directory / LIBRARIES).exists():
        if os.environ.get("PYTHONPATH"):
            variables["PYTHONPATH"] = os.environ["PYTHONPATH"] + os.pathsep + LIBRARIES
        else:
            variables["PYTHONPATH"] = LIBRARIES
    return variables
