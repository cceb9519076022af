"""Everything about bots' processes that differs between Linux, macOS and Windows.

A bot's processes are those in its session, and those that carry its mark in their environment.
On Windows they are those in its job object.
"""

import contextlib
import os
import signal
import subprocess
import sys
import time
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import IO

import psutil
import trio

from gamehall.launch.other_user import User

MARK = "GAMEHALL_MARK"  # The variable that holds a bot's mark. Its children inherit it.
CAN_CONFINE = sys.platform == "linux"  # Whether bots are kept to cores, and paused.
_READ_SIZE = 64 * 1024
_POLL = 0.01
KILL_ROUNDS = 20  # Killing is repeated, since a dying process may still start a child.

Cores = frozenset[int]  # Empty for "any".

if sys.platform == "win32":
    from gamehall.launch.windows_jobs import JobObject

    _CREATE_SUSPENDED = 0x4

    class Process(subprocess.Popen[bytes]):
        _job_object: JobObject | None = None

        def hold_together(self) -> None:
            """It was started suspended, so that no child can escape its job object."""
            try:
                self._job_object = JobObject(self.pid)
                psutil.Process(self.pid).resume()
            except BaseException:
                self.kill()
                raise

        def known_members(self) -> list[int] | None:
            return None if self._job_object is None else self._job_object.members()

        def kill_group(self) -> None:
            assert self._job_object is not None
            self._job_object.kill()

    def _creation_flags(*, outlives_us: bool) -> int:
        if outlives_us:
            return subprocess.CREATE_NEW_PROCESS_GROUP
        return subprocess.CREATE_NEW_PROCESS_GROUP | _CREATE_SUSPENDED

    def kill_group(leader: int) -> None:
        """There is nothing to do: a job object's processes end with the launcher."""

    def set_paused(leader: int, strays: Collection[int], *, paused: bool) -> None:
        """Bots are not paused on Windows."""

    def session_of(pid: int) -> int:
        return pid

    def _output_ends(*, terminal: bool) -> tuple[int, int]:
        return os.pipe()

    async def read_pipe(pipe: IO[bytes]) -> bytes:
        return await trio.to_thread.run_sync(
            os.read,
            pipe.fileno(),
            _READ_SIZE,
            abandon_on_cancel=True,
            limiter=trio.CapacityLimiter(1),
        )

else:
    import termios
    import tty

    class Process(subprocess.Popen[bytes]):
        def hold_together(self) -> None:
            """There is nothing to do: its children are born into its session."""

        def known_members(self) -> list[int] | None:
            """The system keeps no list of them, so the caller has to search."""
            return None

        def kill_group(self) -> None:
            kill_group(self.pid)

    def _creation_flags(*, outlives_us: bool) -> int:
        return 0

    def kill_group(leader: int) -> None:
        with contextlib.suppress(OSError):
            os.killpg(leader, signal.SIGKILL)

    def set_paused(leader: int, strays: Collection[int], *, paused: bool) -> None:
        for target in (-leader, *strays):
            with contextlib.suppress(OSError):
                os.kill(target, signal.SIGSTOP if paused else signal.SIGCONT)

    def session_of(pid: int) -> int:
        return os.getsid(pid)

    async def read_pipe(pipe: IO[bytes]) -> bytes:
        await trio.lowlevel.wait_readable(pipe.fileno())
        try:
            return os.read(pipe.fileno(), _READ_SIZE)
        except OSError:  # How a terminal says that its last writer has gone.
            return b""

    def _output_ends(*, terminal: bool) -> tuple[int, int]:
        if not terminal:
            return os.pipe()
        ours, theirs = os.openpty()
        modes = termios.tcgetattr(theirs)
        modes[tty.OFLAG] &= ~termios.OPOST  # No carriage returns are added.
        modes[tty.LFLAG] &= ~termios.ECHO  # What we type is not its output.
        termios.tcsetattr(theirs, termios.TCSANOW, modes)
        termios.tcsetwinsize(theirs, (50, 200))
        return ours, theirs


if sys.platform == "linux":

    def physical_cores() -> list[Cores]:
        """Two hardware threads of one core slow each other down, so they count as one."""
        usable = os.sched_getaffinity(0)
        groups: dict[str, set[int]] = {}
        for cpu in sorted(usable):
            topology = Path(f"/sys/devices/system/cpu/cpu{cpu}/topology/thread_siblings_list")
            try:
                groups.setdefault(topology.read_text(), set()).add(cpu)
            except OSError:
                groups[str(cpu)] = {cpu}
        return [frozenset(group) for group in groups.values()]

    @contextlib.contextmanager
    def inherited_cores(cores: Cores) -> Iterator[None]:
        """Processes that this thread starts meanwhile keep to `cores` from their first moment."""
        before = os.sched_getaffinity(0)
        os.sched_setaffinity(0, cores or before)
        try:
            yield
        finally:
            os.sched_setaffinity(0, before)

    def keep_to(pid: int, cores: Cores) -> None:
        with contextlib.suppress(OSError):
            os.sched_setaffinity(pid, cores)

    def cpu_seconds(pid: int) -> float:
        try:
            return time.clock_gettime(~pid << 3 | 2)  # What clock_getcpuclockid(3) computes.
        except OSError:
            return 0.0

    def may_run_from(folder: str) -> bool:
        return not os.statvfs(folder).f_flag & os.ST_NOEXEC

    def _exit_descriptor(pid: int) -> int | None:
        try:
            return os.pidfd_open(pid)
        except (OSError, AttributeError):  # Before Linux 5.3.
            return None

    def _volunteer_for_oom_kill(pid: int) -> None:
        with contextlib.suppress(OSError):
            Path(f"/proc/{pid}/oom_score_adj").write_bytes(b"1000")

else:

    def physical_cores() -> list[Cores]:
        return [frozenset()] * (psutil.cpu_count(logical=False) or 1)

    @contextlib.contextmanager
    def inherited_cores(cores: Cores) -> Iterator[None]:
        yield

    def keep_to(pid: int, cores: Cores) -> None:
        """Only Linux can keep a process to some cores."""

    def cpu_seconds(pid: int) -> float:
        return 0.0

    def may_run_from(folder: str) -> bool:
        return True

    def _exit_descriptor(pid: int) -> int | None:
        return None

    def _volunteer_for_oom_kill(pid: int) -> None:
        """Only Linux has such a setting."""


def command_line(command: Sequence[str]) -> str:
    """For Windows. cmd knows no escaped quote; with /s it takes all between the outer two."""
    if len(command) == 3 and command[1] == "/c":
        return f'{subprocess.list2cmdline(command[:1])} /d /s /c "{command[2]}"'
    return subprocess.list2cmdline(command)


def spawn(
    command: Sequence[str],
    *,
    folder: Path | None = None,
    environment: Mapping[str, str] | None = None,
    cores: Cores = frozenset(),
    keep_open: Sequence[int] = (),
    stdin: int = subprocess.DEVNULL,
    stdout: int | None = None,
    terminal: bool = False,
    typed_to: bool = False,
    outlives_us: bool = False,
    user: User | None = None,
) -> Process:
    """A process in a session of its own, which Ctrl-C does not reach.

    With `terminal` its output goes to one, since most languages hold back what goes to a pipe.
    With `stdout`, its output is only what it writes to its standard error.
    Trio would start it in a worker thread, and those end when they are idle. Bubblewrap dies with
    the thread that started it, so we start it in this one.
    """
    ours, theirs = _output_ends(terminal=terminal)
    if typed_to:  # Windows has no terminal for it, so there we type into a pipe.
        stdin = subprocess.PIPE if sys.platform == "win32" else theirs
    with contextlib.ExitStack() as on_failure, os.fdopen(theirs, "wb"), inherited_cores(cores):
        output = on_failure.enter_context(os.fdopen(ours, "rb", buffering=0))
        if user is not None and sys.platform != "win32":
            os.fchown(theirs, user.uid, user.gid)  # Or it could not open /dev/stdout.
            if stdout is not None:
                os.fchown(stdout, user.uid, user.gid)
                os.fchown(stdin, user.uid, user.gid)
        process = Process(
            command_line(command) if sys.platform == "win32" else command,
            cwd=folder,
            env=environment,
            stdin=stdin,
            stdout=theirs if stdout is None else stdout,
            stderr=theirs,
            bufsize=0,
            pass_fds=keep_open,
            start_new_session=sys.platform != "win32",
            creationflags=_creation_flags(outlives_us=outlives_us),
            user=None if user is None else user.uid,
            group=None if user is None else user.gid,
            extra_groups=None if user is None else [],
        )
        if not outlives_us:
            process.hold_together()
        on_failure.pop_all()
    process.stdout = output
    _volunteer_for_oom_kill(process.pid)
    return process


async def wait_for_exit(process: subprocess.Popen[bytes]) -> int:
    descriptor = None
    if process.returncode is None:
        descriptor = _exit_descriptor(process.pid)
    if descriptor is not None:
        try:
            await trio.lowlevel.wait_readable(descriptor)
        finally:
            os.close(descriptor)
    while (status := process.poll()) is None:  # noqa: ASYNC110 - there is no event to wait for.
        await trio.sleep(_POLL)
    return status


def mark_of(pid: int) -> str:
    try:
        return psutil.Process(pid).environ().get(MARK, "")
    except (psutil.Error, OSError):
        return ""


def kill(pid: int) -> None:
    with contextlib.suppress(psutil.Error):
        psutil.Process(pid).kill()


def kill_marked(launcher_id: str) -> None:
    """Kill the processes of all bots of one launcher. Their marks begin with its id."""
    for _ in range(KILL_ROUNDS):
        marked = [pid for pid in psutil.pids() if mark_of(pid).startswith(launcher_id)]
        if not marked:
            return
        for pid in marked:
            kill(pid)
        time.sleep(_POLL)
