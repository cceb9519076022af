"""A bot or a build while it runs: its output, its limits and its end.

It ends when its first process does, and everything that it started ends with it.
"""

import contextlib
import os
import re
import signal
import socket
from collections.abc import AsyncIterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import trio

from gamehall.launch import own_code, processes
from gamehall.launch.other_user import User, tcp_sockets
from gamehall.launch.owners import comes_from
from gamehall.launch.trees import MEGABYTE, measure_tree
from gamehall.launch.usage import ProcessList, threads_and_memory

_WATCH_INTERVAL = 0.2
_DISK_INTERVAL = 1.0
_DYING_TIME = 5.0  # For killed processes to let go of the output.
# Reading pauses after each burst of output, so endless printing slows the bot and not the referee.
_BURST = 4 * MEGABYTE
_BURST_PAUSE = 0.02
_MAX_UNREAD = 64 * 1024
_SHUTDOWN_TIME = 3.0  # A shutdown signals all processes, but one after another.
_STOP_SIGNALS = (1, 2, 9, 15)  # HUP, INT, KILL and TERM.
_HEAP_FULL = re.compile(  # As a JVM, Node.js and .NET say it.
    r"OutOfMemoryError: (Java heap|GC overhead)|heap out of memory"
    r"|System.OutOfMemoryException|^Out of memory\.",
    re.MULTILINE,
)
# A JVM prints this because of a variable that we have set.
_JVM_NOTICE = re.compile(r"\APicked up JAVA_TOOL_OPTIONS: .*\n")


class ResourceLimits(NamedTuple):
    memory: int  # Megabytes.
    processes: int
    disk: int  # Megabytes.
    output: int  # Bytes.

    def at_least(self, least: "ResourceLimits") -> "ResourceLimits":
        return ResourceLimits(
            memory=max(self.memory, least.memory),
            processes=max(self.processes, least.processes),
            disk=max(self.disk, least.disk),
            output=max(self.output, least.output),
        )


class Output:
    """The beginning and the end of what was printed."""

    def __init__(self, limit: int) -> None:
        self._head_size = limit // 2
        self._tail_size = limit - self._head_size
        self._head = b""
        self._tail = b""
        self.size = 0
        self.unread = b""  # The latest output. Whoever follows it empties this.

    def add(self, data: bytes) -> None:
        room = self._head_size - len(self._head)
        self._head += data[:room]
        self._tail = (self._tail + data[room:])[-self._tail_size :]
        self.size += len(data)
        self.unread = (self.unread + data)[-_MAX_UNREAD:]

    def text(self) -> str:
        left_out = self.size - len(self._head) - len(self._tail)
        gap = f"\n[... {left_out:,} bytes left out ...]\n".encode() if left_out else b""
        text = (self._head + gap + self._tail).decode(errors="replace")
        return _JVM_NOTICE.sub("", text.replace("\r\n", "\n"))


class Running:
    """A program's first process, and all that it has started: its members."""

    def __init__(
        self,
        process: processes.Process,
        *,
        mark: str,
        process_list: ProcessList,
        limits: ResourceLimits,
        sandboxed: bool,
        user: User | None = None,
        folder: Path,
        initial_bytes: int,
    ) -> None:
        """It writes only to `folder`, where `initial_bytes` do not count against its limit."""
        self.output = Output(limits.output)
        self.status: int | None = None  # Once it has ended. Negative for a signal.
        self.breach: str | None = None  # The limit for which it was killed.
        self.killed = False  # By us, rather than ending of its own accord.
        self.threads = 1
        self.paused = False
        self.first_pid = process.pid  # In a sandbox, of the first process inside.
        self.known_members = [process.pid]  # As of the last look.
        self.user = user  # If it is not ours.
        self._process = process
        self._mark = mark
        self._process_list = process_list
        self._limits = limits
        self._sandboxed = sandboxed
        self._folder = folder
        self._allowed_bytes = initial_bytes + limits.disk * MEGABYTE
        self._disk_breach = f"wrote more than {limits.disk:,} MB to files (--max-disk)"
        self.exited = trio.Event()  # It runs no more, but its last words may still be on their way.
        self._output_closed = trio.Event()
        self._ended = trio.Event()  # It has exited, and all its output has been read.
        self._capturing = trio.CancelScope(shield=True)

    async def ended(self) -> None:
        await self._ended.wait()

    @property
    def ending(self) -> str | None:
        """How it ended, to follow "it": "exited with status 1". `None` if it has not, or by us."""
        if self.breach is not None:
            return f"was stopped because it {self.breach}"
        if self.status is None or self.killed:
            return None
        if own_code.REFUSAL in self.output.text():
            return f"{own_code.ASKED_FOR_IT}, and ended"
        if self.status != 0 and _HEAP_FULL.search(self.output.text()):
            return f"ran out of its heap's share of {self._limits.memory:,} MB (--max-memory)"
        with contextlib.suppress(ValueError):
            if self.status < 0:  # On Windows, 0 is a signal too.
                return f"was killed by {signal.Signals(-self.status).name}"
        return f"exited with status {self.status}"

    async def outlast_shutdown(self) -> None:
        """Call this before a program is blamed for its end.

        If a shutdown's signal has ended it, ours is about to come and will cancel this wait.
        """
        if self.status is None or self.killed or self.breach is not None:
            return
        # A JVM or a shell reports the signal N as the status 128 + N.
        if -self.status in _STOP_SIGNALS or self.status - 128 in _STOP_SIGNALS:
            await trio.sleep(_SHUTDOWN_TIME)

    def type(self, text: str) -> None:
        """Type on its terminal, which can hold 4 KiB that the program has not read."""
        keyboard = self._process.stdin or self._process.stdout
        assert keyboard is not None
        with contextlib.suppress(OSError):
            os.write(keyboard.fileno(), text.encode())

    def members(self, max_age: float = 0.0) -> list[int]:
        """The ids of its processes, from a list that is at most `max_age` seconds old."""
        found = self._process.known_members()
        if found is None:
            found = self._process_list.members(self._process.pid, self._mark, max_age=max_age)
        if self._sandboxed:  # Then the first process is bubblewrap itself.
            found = [pid for pid in found if pid != self._process.pid]
        self.known_members = found
        return found

    def owns(self, connection: socket.socket) -> bool:
        """Whether it holds the other end. Nobody else can reach a sandbox's port."""
        if self.user is not None:
            ports = (connection.getpeername()[1], connection.getsockname()[1])
            ends = [each for each in tcp_sockets() if (each.local[1], each.remote[1]) == ports]
            return any(each.uid == self.user.uid for each in ends)
        if self._sandboxed or comes_from(connection, self.members()):
            return True
        self._process_list.forget()  # A forfeit must not rest on a process id that was used again.
        return comes_from(connection, self.members())

    def set_paused(self, *, paused: bool) -> None:
        if self.status is None:
            self.paused = paused
            strays = () if self._sandboxed else self.known_members
            processes.set_paused(self._process.pid, strays, paused=paused)

    def _check_limits(self) -> None:
        limits = self._limits
        members = self.members(max_age=_WATCH_INTERVAL / 4)
        # So many members already prove a breach, and a fork bomb may have far more.
        threads, memory = threads_and_memory(members[: limits.processes + 2])
        if self._sandboxed:
            threads -= 1  # The sandbox has an init process, which is not the bot's.
        self.threads = threads
        if memory > limits.memory * MEGABYTE:
            _, memory = threads_and_memory(members, exact=True)
        if self.threads > limits.processes:
            self._stop_for(
                f"had more than {limits.processes:,} processes and threads (--max-processes)"
            )
        elif memory > limits.memory * MEGABYTE:
            self._stop_for(f"used more than {limits.memory:,} MB of memory (--max-memory)")

    def kill(self) -> None:
        if self.status is None:
            self.killed = self._process.poll() is None
            self._kill_all()

    def _stop_for(self, breach: str) -> None:
        self.breach = self.breach or breach
        self.kill()

    def _kill_all(self) -> None:
        self._process.kill_group()
        if self._sandboxed:  # All processes in a sandbox die with its first.
            return
        seen: set[int] = set()
        for _ in range(processes.KILL_ROUNDS):
            strays = set(self.members()) - seen
            if not strays:
                break
            for pid in strays:
                processes.kill(pid)
            seen |= strays

    async def _wait_for_end(self) -> None:
        """Shielded, so that a cancelled owner still gets the process's end and its last words."""
        with trio.CancelScope(shield=True):
            status = await processes.wait_for_exit(self._process)
            self._kill_all()
            self.exited.set()
            # The kernel refuses a write beyond the limit, and most programs die of that at once.
            if status != 0 and not self.killed and await self._has_filled_its_disk():
                self.breach = self.breach or self._disk_breach
            if self._sandboxed and 128 < status < 160:  # Bubblewrap reports signal N as 128 + N.
                status = 128 - status
            self.status = status
            self._capturing.deadline = trio.current_time() + _DYING_TIME
            await self._output_closed.wait()
            self._ended.set()

    async def _capture(self) -> None:
        assert self._process.stdout is not None
        with self._capturing:
            while data := await processes.read_pipe(self._process.stdout):
                bursts = self.output.size // _BURST
                self.output.add(data)
                if self.output.size // _BURST > bursts:
                    await trio.sleep(_BURST_PAUSE)
        self._output_closed.set()

    async def _watch_processes(self, nursery: trio.Nursery) -> None:
        await trio.sleep(_WATCH_INTERVAL)
        nursery.start_soon(self._watch_disk)  # A bot that ends at once needs no such task.
        while self.status is None:
            self._check_limits()
            await trio.sleep(_WATCH_INTERVAL)

    async def _has_filled_its_disk(self) -> bool:
        measure = partial(measure_tree, self._folder, max_bytes=self._allowed_bytes)
        size = await trio.to_thread.run_sync(measure)
        return size.bytes > self._allowed_bytes

    async def _watch_disk(self) -> None:
        while self.status is None:
            await trio.sleep(_DISK_INTERVAL)
            if await self._has_filled_its_disk():
                self._stop_for(self._disk_breach)

    @contextlib.asynccontextmanager
    async def supervised(self) -> AsyncIterator[trio.Nursery]:
        """Watch it while the block runs, and kill it at the end. The nursery lasts as long."""
        assert self._process.stdout is not None
        with self._process.stdout:
            async with trio.open_nursery() as nursery:
                nursery.start_soon(self._wait_for_end)
                nursery.start_soon(self._capture)
                nursery.start_soon(self._watch_processes, nursery)
                try:
                    yield nursery
                finally:
                    self.kill()
                    with trio.CancelScope(shield=True):
                        await self.ended()
                    nursery.cancel_scope.cancel()
