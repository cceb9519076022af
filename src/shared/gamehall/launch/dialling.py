"""Meeting a program that listens, as a server does: finding its port, and dialling that."""

import contextlib
import socket
import sys
from collections.abc import AsyncIterator
from typing import Any

import psutil
import trio

from gamehall.errors import GamehallError, lone_errors_unwrapped, os_reason
from gamehall.launch.cores import Slots
from gamehall.launch.launcher import Built, Launcher
from gamehall.launch.other_user import Address, tcp_sockets
from gamehall.launch.running import Running
from gamehall.net.addresses import CONNECT_TIMEOUT, own_host
from gamehall.submissions.files import Unusable

_POLL = 0.05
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
                sock = trio.socket.from_stdlib_socket(await self._socket(host))
                on_failure.enter_context(sock)
                if sock.family == socket.AF_INET6 and ":" not in host:
                    host = f"::ffff:{host}"  # That is how an IPv6 socket names an IPv4 address.
                await sock.connect((host, port))
                on_failure.pop_all()
                return trio.SocketStream(sock)
        except OSError as error:
            raise GamehallError(f"Cannot connect to port {port}: {os_reason(error)}.") from None
        except trio.TooSlowError:
            raise GamehallError(f"Cannot connect to port {port}: no answer.") from None

    async def _socket(self, host: str) -> socket.socket:
        if self._launcher.sandboxed:
            return await self._launcher.spawner.startup.socket_beside(self.process.first_pid)
        return socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET)

    async def find_port(self) -> None:
        """Ask the system where it listens. Many a server would not survive a trial connection."""
        settings = self._launcher.settings

        def expected_port_first(address: Address) -> tuple[bool, int, str]:
            host, port = address
            return port != settings.port, port, host

        with trio.move_on_after(settings.start_time) as waiting:
            while self.process.status is None:
                addresses = await trio.to_thread.run_sync(self._listening_addresses)
                if addresses:
                    self.address = min(addresses, key=expected_port_first)
                    if self.address[1] == settings.port:
                        return
                    waiting.deadline = min(waiting.deadline, trio.current_time() + _SETTLING)
                await trio.sleep(_POLL)

    def _listening_addresses(self) -> list[Address]:
        found: list[Address] = []
        with contextlib.suppress(OSError, psutil.Error):  # The process may end at any moment.
            user = self.process.user
            if self._launcher.sandboxed:
                found = [each.local for each in tcp_sockets(self.process.first_pid) if each.listens]
            elif user is not None:
                found = [
                    each.local for each in tcp_sockets() if each.listens and each.uid == user.uid
                ]
            else:
                for connection in self._connections():
                    if connection.laddr and connection.status == psutil.CONN_LISTEN:
                        found.append(connection.laddr)
        return [(own_host(host), port) for host, port in found]

    def _connections(self) -> list[Any]:
        """The TCP sockets of a server that has no sandbox, as psutil lists them."""
        members = self.process.known_members
        if sys.platform != "win32":
            return [each for pid in members for each in psutil.Process(pid).net_connections("tcp")]
        connections = []
        for each in psutil.net_connections("tcp"):
            # Wine names no owner of a listening socket. The expected port was free a moment ago.
            is_on_expected_port = each.laddr[1:] == (self._launcher.settings.port,)
            if each.pid in members or (not each.pid and is_on_expected_port):
                connections.append(each)
        return connections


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
                listener = await stack.enter_async_context(launcher.host_port.held())
                listener.close()  # The turn stays ours, and the port is free for the server.
            server: StartedServer | str
            async with starting:
                spec = await stack.enter_async_context(launcher.fresh_copy(built))
                running = launcher.spawner.run(spec._replace(serves=True), launcher.settings.port)
                try:
                    process = await stack.enter_async_context(running)
                except Unusable as error:
                    server = str(error)
                else:
                    server = StartedServer(launcher, process)
                    await server.find_port()
            yield server
