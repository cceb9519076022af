"""Who may connect: the limits on clients, and a count of those turned away."""

import contextlib
import socket
from collections import Counter
from collections.abc import Awaitable, Callable

import structlog
import trio

from gamehall import system
from gamehall.lifecycle import contained
from gamehall.net.addresses import is_loopback
from gamehall.net.connection import Connection
from gamehall.net.listener import Listener
from gamehall.net.poller import Poller
from gamehall.settings import ServerSettings

log = structlog.get_logger()

_SPARE_DESCRIPTORS = 32  # For the database, the logs, the listeners and worker processes.
_OTHER_PORTS = 65_536  # Descriptors to ask for on behalf of the other ports of this process.

Handler = Callable[[Connection], Awaitable[object]]


class Gate:
    """Admits clients within the limits. Whoever ends up with a connection closes it."""

    def __init__(self, settings: ServerSettings, refusal: Callable[[str], bytes]) -> None:
        """`refusal` puts the reason for turning a client away into the game's protocol."""
        self._settings = settings
        self._refusal = refusal
        self._capacity, self._descriptors = _fit_descriptors(settings.max_connections)
        self._per_address: Counter[str] = Counter()
        self._poller: Poller | None = None
        self.connections: set[Connection] = set()
        self.dropped: Counter[str] = Counter()

    async def serve(
        self,
        listener: Listener,
        nursery: trio.Nursery,
        handler: Handler,
    ) -> None:
        """Run `handler` in `nursery` for each client admitted, until `listener` closes.

        A task that serves the connections stays in `nursery` until `close_all`.
        """
        if (readiness := system.open_readiness()) is not None:
            self._poller = Poller(readiness)
            nursery.start_soon(self._poller.run)

        await listener.accept_all(lambda sock, address: self.take(sock, address, nursery, handler))

    def take(
        self, sock: socket.socket, address: str, nursery: trio.Nursery, handler: Handler
    ) -> None:
        if connection := self._admit(sock, address, nursery):
            nursery.start_soon(_handle, handler, connection)

    def close_all(self) -> None:
        for connection in list(self.connections):
            connection.close()
        if self._poller is not None:
            self._poller.close()

    def _admit(self, sock: socket.socket, address: str, nursery: trio.Nursery) -> Connection | None:
        settings = self._settings
        if len(self.connections) >= self._capacity:
            self._refuse(sock, address, "server full", self._capacity)
            return None
        # All ports of a process share its descriptors, and the system gives out the lowest first.
        if sock.fileno() >= self._descriptors and not system.WINDOWS:
            self._refuse(sock, address, "server full", self._descriptors)
            return None
        if self._per_address[address] >= settings.max_per_address and not is_loopback(address):
            self._refuse(sock, address, "too many from one address", settings.max_per_address)
            return None
        connection = Connection(
            sock,
            nursery,
            address=address,
            max_outbox=settings.max_outbox,
            poller=self._poller,
            on_close=self._release,
        )
        self.connections.add(connection)
        self._per_address[address] += 1
        return connection

    def _refuse(self, sock: socket.socket, address: str, reason: str, limit: int) -> None:
        self._count_drop(address, reason)
        with sock, contextlib.suppress(OSError):
            sock.setblocking(False)
            sock.send(self._refusal(f"{reason}: the limit is {limit} connections"))
            sock.recv(4096)  # Unread input would turn the close into a reset.

    def _release(self, connection: Connection, dropped_for: str | None) -> None:
        self.connections.remove(connection)
        self._per_address[connection.address] -= 1
        if not self._per_address[connection.address]:
            del self._per_address[connection.address]
        if dropped_for is not None:
            self._count_drop(connection.address, dropped_for)

    def _count_drop(self, address: str, reason: str) -> None:
        self.dropped[reason] += 1
        log.warning("client dropped", address=address, reason=reason)


async def _handle(handler: Handler, connection: Connection) -> None:
    with contained("connection", address=connection.address):
        await handler(connection)
        return
    connection.close(dropped_for="internal error")


def _fit_descriptors(wanted: int) -> tuple[int, int]:
    """How many connections this port may have, and how many descriptors the process may use."""
    allowed = system.raise_descriptor_limit(wanted + _SPARE_DESCRIPTORS + _OTHER_PORTS)
    capacity = max(1, min(wanted, allowed - _SPARE_DESCRIPTORS))
    if capacity < wanted:
        log.warning(
            "connection limit lowered",
            max_connections=capacity,
            hint="the system allows no more open files; raise its hard limit (ulimit -Hn)",
        )
    return capacity, allowed - _SPARE_DESCRIPTORS // 2
