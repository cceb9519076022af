"""The moment between a sandbox being ready and its bot starting. Only for Linux.

A shell inside says that it is ready and waits. We set its limits and listen on the bot's port in
its network; then it becomes the bot. Whatever fails before that is our failure, not the bot's.
"""

import platform
import re
import socket
import struct
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import trio

from gamehall.errors import GamehallError, os_reason
from gamehall.launch import processes
from gamehall.launch.running import ResourceLimits, Running
from gamehall.launch.trees import MEGABYTE

_CREDENTIALS = struct.Struct("iII")  # A `struct ucred`: the ids of a process, its user and group.

# Before Linux 5.14 the kernel counted all of a user's processes, not just a sandbox's.
_KERNEL_VERSION = [int(part) for part in re.findall(r"\d+", platform.release())[:2]]
_COUNTS_BY_SANDBOX = _KERNEL_VERSION >= [5, 14]


class LaunchError(GamehallError):
    """We failed to start a bot. That says nothing about the bot."""


class Prepared:
    """A sandbox whose program waits for `release`. Without a sandbox it is running already."""

    def __init__(
        self, process: Running, nursery: trio.Nursery, channel: socket.socket | None
    ) -> None:
        self.process = process
        self.nursery = nursery  # It lasts as long as the process.
        self.channel = channel  # Our end of the waiting shell's input.
        self.listeners: list[socket.socket] = []  # Inside the sandbox.
        self.admitted = trio.Event()  # Its limits are set, and we listen.

    async def release(self) -> None:
        """Let the waiting shell become the program."""
        if self.channel is not None:
            await self.admitted.wait()
            try:
                self.channel.send(b"\n")
            except OSError as error:
                raise LaunchError(f"A sandbox ended too early ({os_reason(error)}).") from None

    def close(self) -> None:
        for listener in self.listeners:
            listener.close()


def waiting_shell(*, typed_to: bool, stdin: int | None = None) -> tuple[str, ...]:
    """What goes before the bot's command. It writes a line to its input, and waits for one."""
    # A program that is typed to reads from the terminal to which it writes.
    source = "&1" if typed_to else "/dev/null"
    if stdin is not None:
        source = f"/proc/self/fd/{stdin}"  # With `<&`, dash takes no descriptor above 9.
    return "/bin/sh", "-c", f'echo >&0 && read _ && exec "$@" <{source}', "sandbox"


def open_channel() -> tuple[socket.socket, socket.socket]:
    """Our end, and the shell's input."""
    if sys.platform != "linux":
        raise NotImplementedError
    ours, theirs = socket.socketpair()
    ours.setsockopt(socket.SOL_SOCKET, socket.SO_PASSCRED, 1)  # Tells us the shell's process id.
    return ours, theirs


class _SocketHelper(NamedTuple):
    process: subprocess.Popen[bytes]
    requests: socket.socket


class Startup:
    """Sets up the sandboxes of one launcher, with one socket helper for them all."""

    def __init__(self) -> None:
        self._socket_helper: _SocketHelper | None = None

    async def admit(
        self, prepared: Prepared, port: int | None, limits: ResourceLimits, *, has_network: bool
    ) -> bool:
        """Set its limits, and listen on `port`. False if the sandbox ended first."""
        if sys.platform != "linux":
            raise NotImplementedError
        channel = prepared.channel
        assert channel is not None
        await trio.lowlevel.wait_readable(channel)
        ready, credentials, _, _ = channel.recvmsg(1, socket.CMSG_SPACE(_CREDENTIALS.size))
        if not ready:
            return False
        pid = _CREDENTIALS.unpack(credentials[0][2])[0]
        _set_limits(pid, limits)
        prepared.process.first_pid = pid
        prepared.process.known_members = [pid]
        if port is not None:
            listener = await self.socket_beside(pid)
            prepared.listeners.append(listener)
            if listener.family == socket.AF_INET6:
                listener.setsockopt(socket.IPPROTO_IPV6, socket.IPV6_V6ONLY, 0)
            listener.bind(("", port))
            listener.listen()
            listener.setblocking(False)
        elif not has_network:
            # The helper also gives the loopback a second address, which name lookups need.
            unused = await self.socket_beside(pid)
            unused.close()
        prepared.admitted.set()
        return True

    async def socket_beside(self, pid: int) -> socket.socket:
        """A new socket in the network of the process `pid`."""
        if sys.platform != "linux":
            raise NotImplementedError
        reply, theirs = socket.socketpair()
        with reply:
            with theirs, Path(f"/proc/{pid}/ns/net").open("rb") as network:  # noqa: ASYNC230
                socket.send_fds(self._requests(), [b"?"], [network.fileno(), theirs.fileno()])
            await trio.lowlevel.wait_readable(reply)
            words, descriptors, _, _ = socket.recv_fds(reply, 200, 1)
        if not descriptors:
            raise OSError(words.decode(errors="replace") or "its network cannot be entered")
        return socket.socket(fileno=descriptors[0])

    def _requests(self) -> socket.socket:
        """The helper's input. A helper is started if there is none, or if it has died."""
        if self._socket_helper is None or self._socket_helper.process.poll() is not None:
            self.close()
            script = Path(__file__).with_name("socket_helper.py")
            ours, theirs = socket.socketpair()
            with theirs:
                command = [sys.executable, "-I", "-S", str(script)]
                process = processes.spawn(command, stdin=theirs.fileno())
            self._socket_helper = _SocketHelper(process, ours)
        return self._socket_helper.requests

    def close(self) -> None:
        if self._socket_helper is not None:
            with self._socket_helper.process, self._socket_helper.requests:
                self._socket_helper.process.kill()
            self._socket_helper = None


def _set_limits(pid: int, limits: ResourceLimits) -> None:
    """Have the kernel enforce limits somewhat above the bot's own.

    `Running` kills a bot that passes its limits, and says why, but it looks only now and then.
    """
    if sys.platform != "linux":
        raise NotImplementedError
    import resource

    wanted = {resource.RLIMIT_CORE: 0, resource.RLIMIT_FSIZE: (limits.disk + 1) * MEGABYTE}
    if _COUNTS_BY_SANDBOX:
        wanted[resource.RLIMIT_NPROC] = 2 * limits.processes + 2
    for kind, value in wanted.items():
        _, hard = resource.getrlimit(kind)
        if hard == resource.RLIM_INFINITY or value < hard:
            resource.prlimit(pid, kind, (value, value))
