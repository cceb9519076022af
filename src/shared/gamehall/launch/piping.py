"""Starting a bot that reads its standard input and writes its standard output.

Both are real pipes, since a program may open /dev/stdin. But a pipe has no arrival stamp, and the
clock needs one. So on Linux `dd` copies the output into a socket, which stamps it even while our
own process is held up. Elsewhere a thread copies it, and there is no stamp.
"""

import contextlib
import os
import queue
import socket
import struct
import subprocess
import sys
import threading
from collections.abc import AsyncIterator, Callable, Iterator
from typing import IO, NamedTuple

import trio

from gamehall.errors import lone_errors_unwrapped, os_reason
from gamehall.launch.launcher import Built, Launcher
from gamehall.launch.processes import Cores
from gamehall.launch.running import Running
from gamehall.launch.spawner import Pipes
from gamehall.launch.startup import LaunchError
from gamehall.net.connection import READ_SIZE, Connection


class _CopiedOutput(NamedTuple):
    socket: socket.socket
    has_failed: Callable[[], bool]  # Then the end of the output is not the bot's doing.


if sys.platform == "linux":
    import fcntl
    import termios

    class _Input:
        def __init__(self, descriptor: int) -> None:
            self._stream = trio.lowlevel.FdStream(descriptor)
            self._backlog = bytearray()
            self._written = 0

        def send(self, data: bytes, nursery: trio.Nursery) -> None:
            """This never waits. A task in `nursery` writes what does not fit into the pipe."""
            had_backlog = bool(self._backlog)
            self._backlog += data
            if not had_backlog:
                self._write()
                if self._backlog:
                    nursery.start_soon(self._write_backlog)

        def _write(self) -> None:
            try:
                count = os.write(self._stream.fileno(), self._backlog)
            except BlockingIOError:
                return
            except BrokenPipeError:
                self._backlog.clear()
                return
            self._written += count
            del self._backlog[:count]

        async def _write_backlog(self) -> None:
            with contextlib.suppress(trio.ClosedResourceError):
                while self._backlog:
                    await trio.lowlevel.wait_writable(self._stream)
                    if self._backlog:  # It may have been closed since this task was woken.
                        self._write()

        def has_been_read(self) -> bool | None:
            """Whether the bot has taken any of it. `None` where the system does not tell."""
            (unread,) = struct.unpack("i", fcntl.ioctl(self._stream, termios.FIONREAD, bytes(4)))
            return bool(unread < self._written)

        def close(self) -> None:
            self._backlog.clear()
            self._stream.close()

    @contextlib.contextmanager
    def _copied_to_socket(pipe: IO[bytes]) -> Iterator[_CopiedOutput]:
        # Unlike a stream, this kind of local socket has stamps. A packet fits into one read.
        ours, theirs = socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        with ours:
            with theirs, pipe:
                copier = subprocess.Popen(
                    ["dd", f"bs={READ_SIZE}"],
                    stdin=pipe,
                    stdout=theirs.fileno(),
                    stderr=subprocess.DEVNULL,
                    start_new_session=True,  # Ctrl-C is for us, and we end the match.
                )
            with copier:
                try:
                    yield _CopiedOutput(ours, lambda: bool(copier.poll()))
                finally:
                    copier.kill()

else:

    class _Input:
        """Windows cannot write to a pipe without waiting, so a thread does it."""

        def __init__(self, descriptor: int) -> None:
            self._backlog = queue.SimpleQueue[bytes]()
            threading.Thread(target=self._write_all, args=(descriptor,), daemon=True).start()

        def send(self, data: bytes, nursery: trio.Nursery) -> None:
            self._backlog.put(data)

        def _write_all(self, descriptor: int) -> None:
            with contextlib.suppress(OSError), os.fdopen(descriptor, "wb") as pipe:
                while data := self._backlog.get():
                    pipe.write(data)
                    pipe.flush()

        def has_been_read(self) -> bool | None:
            return None

        def close(self) -> None:
            self._backlog.put(b"")

    @contextlib.contextmanager
    def _copied_to_socket(pipe: IO[bytes]) -> Iterator[_CopiedOutput]:
        ours, theirs = socket.socketpair()

        def copy() -> None:
            with contextlib.suppress(OSError), pipe, theirs:
                while data := pipe.read(READ_SIZE):
                    theirs.sendall(data)

        threading.Thread(target=copy, daemon=True).start()
        with ours:
            yield _CopiedOutput(ours, lambda: False)


class PipedBot:
    def __init__(
        self, process: Running, stdin: _Input, output: _CopiedOutput, nursery: trio.Nursery
    ) -> None:
        self.process = process  # Its `output` is what the bot writes to its standard error.
        self.stdout = Connection(output.socket, nursery)
        self._stdin = stdin
        self._output = output
        self._nursery = nursery

    def send(self, data: bytes) -> None:
        """The caller bounds what is unread, by waiting for an answer before it sends more."""
        self._stdin.send(data, self._nursery)

    def has_read(self) -> bool | None:
        """Whether it has taken any of its input. `None` where the system does not tell."""
        return self._stdin.has_been_read()

    def end_input(self) -> None:
        self._stdin.close()

    def require_own_end(self) -> None:
        """Call this before the bot is blamed for the end of its output."""
        if self._output.has_failed():
            raise LaunchError("The process that copies a bot's output was killed.")


@contextlib.asynccontextmanager
async def open_piped_bot(
    launcher: Launcher, built: Built, *, cores: Cores = frozenset()
) -> AsyncIterator[PipedBot]:
    """At the end nothing of it is left. Raises `Unusable` if its command names no program."""
    with lone_errors_unwrapped(), contextlib.ExitStack() as our_ends:
        async with launcher.fresh_copy(built, cores) as spec, contextlib.AsyncExitStack() as stack:
            with contextlib.ExitStack() as their_ends:
                try:
                    pipes, stdin, output = _open_pipes(our_ends, their_ends)
                except OSError as error:
                    raise LaunchError(f"Cannot make a bot's pipes: {os_reason(error)}.") from None
                starting = launcher.spawner.prepare(spec._replace(pipes=pipes))
                prepared = await stack.enter_async_context(starting)
            bot = PipedBot(prepared.process, stdin, output, prepared.nursery)
            stack.callback(bot.stdout.close)
            bot.stdout.stamp_arrivals()
            await prepared.release()
            yield bot


def _open_pipes(
    our_ends: contextlib.ExitStack, their_ends: contextlib.ExitStack
) -> tuple[Pipes, _Input, _CopiedOutput]:
    bot_reads, we_write = os.pipe()
    their_ends.callback(os.close, bot_reads)
    stdin = _Input(we_write)
    our_ends.callback(stdin.close)
    we_read, bot_writes = os.pipe()
    their_ends.callback(os.close, bot_writes)
    output = our_ends.enter_context(_copied_to_socket(os.fdopen(we_read, "rb", buffering=0)))
    return Pipes(bot_reads, bot_writes), stdin, output
