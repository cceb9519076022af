"""Meeting a program that listens, as a server does: finding its port, and dialling that."""

import contextlib
import ipaddress
import socket
import sys
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Any

import psutil
import trio

from gamehall.errors import GamehallError, lone_errors_unwrapped, os_reason
from gamehall.launch.cores import Slots
from gamehall.launch.launcher import Built, Launcher
from gamehall.launch.running import Running
from gamehall.net.addresses import CONNECT_TIMEOUT, own_host
from gamehall.submissions.files import Unusable

Address = tuple[str, int]

_POLL = 0.05
_LISTEN = "0A"  # The state in /proc/net/tcp.
_SETTLING = 1.0  # For a program that has opened another port first, such as a debugger's.


class StartedServer:
    def __init__(self, launcher: Launcher, process: Running) -> None:
        self.process = process
        self.address: Address | None = None
        self._launcher = launcher

    async def dial(self) -> trio.SocketStream:
        """Raises `GamehallError` if it cannot be reached."""
        assert self.address is not None
        host, port = self.address
        try:
            with trio.fail_after(CONNECT_TIMEOUT), contextlib.ExitStack() as on_failure:
                sock = on_failure.enter_context(
                    trio.socket.from_stdlib_socket(await self._socket(host))
                )
                mapped = sock.family == socket.AF_INET6 and ":" not in host
                await sock.connect((f"::ffff:{host}" if mapped else host, port))
                on_failure.pop_all()
                return trio.SocketStream(sock)
        except (OSError, trio.TooSlowError) as error:
            reason = os_reason(error) if isinstance(error, OSError) else "no answer"
            raise GamehallError(f"Cannot connect to port {port}: {reason}.") from None

    async def _socket(self, host: str) -> socket.socket:
        if self._launcher.sandboxed:
            return await self._launcher.spawner.startup.socket_beside(self.process.first_pid)
        return socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET)

    async def find_port(self) -> None:
        """By asking the system. Many a server would not survive a trial connection."""
        settings = self._launcher.settings
        with trio.move_on_after(settings.start_time) as waiting:
            while self.process.status is None:
                if found := await trio.to_thread.run_sync(self._listening):
                    self.address = min(
                        found, key=lambda each: (each[1] != settings.port, each[1], each)
                    )
                    if self.address[1] == settings.port:
                        return
                    waiting.deadline = min(waiting.deadline, trio.current_time() + _SETTLING)
                await trio.sleep(_POLL)

    def _listening(self) -> list[Address]:
        found: list[Address] = []
        with contextlib.suppress(OSError, psutil.Error):
            if self._launcher.sandboxed:
                for table in Path(f"/proc/{self.process.first_pid}/net").glob("tcp*"):
                    rows = (line.split() for line in table.read_text().splitlines())
                    found += [_address_in(row[1]) for row in rows if row[3] == _LISTEN]
            else:
                own = self._connections()
                found += [c.laddr for c in own if c.laddr and c.status == psutil.CONN_LISTEN]
        return [(own_host(host), port) for host, port in found]

    def _connections(self) -> list[Any]:
        members, port = self.process.known_members, self._launcher.settings.port
        if sys.platform != "win32":
            return [each for pid in members for each in psutil.Process(pid).net_connections("tcp")]
        # Wine names no owner of a listening socket. That port was free a moment ago.
        listed = psutil.net_connections("tcp")
        return [c for c in listed if c.pid in members or (not c.pid and c.laddr[1:] == (port,))]


def _address_in(text: str) -> Address:
    """Linux writes an address as 32-bit words in the machine's own order."""
    host, port = text.split(":")
    words = (int(host[i : i + 8], 16).to_bytes(4, sys.byteorder) for i in range(0, len(host), 8))
    return str(ipaddress.ip_address(b"".join(words))), int(port, 16)


@contextlib.asynccontextmanager
async def start_server(
    launcher: Launcher, built: Built, starting: Slots
) -> AsyncIterator[StartedServer | str]:
    """The server once it listens, or has failed to. A text if there was nothing to run.

    Without a sandbox the port is the machine's, so only one server runs at a time.
    """
    with lone_errors_unwrapped():
        async with contextlib.AsyncExitStack() as stack:
            if not launcher.sandboxed:
                (await stack.enter_async_context(launcher.host_port.held())).close()
            server: StartedServer | str
            async with starting:
                spec = (await stack.enter_async_context(launcher.fresh_copy(built)))._replace(
                    serves=True
                )
                try:
                    process = await stack.enter_async_context(
                        launcher.spawner.run(spec, launcher.settings.port)
                    )
                    await (server := StartedServer(launcher, process)).find_port()
                except Unusable as error:
                    server = str(error)
            yield server
