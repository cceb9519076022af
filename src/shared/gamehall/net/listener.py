"""Binding a port and accepting sockets on it."""

import contextlib
import errno
import socket
from collections.abc import Callable
from typing import Self

import structlog
import trio

from gamehall import system
from gamehall.errors import GamehallError, os_reason
from gamehall.net.addresses import host_and_port

log = structlog.get_logger()

_BACKLOG = 0xFFFF  # The system lowers this to its own maximum.
_ACCEPTS_PER_WAKE = 64  # So that a flood of connections leaves time for running games.
_OUT_OF_RESOURCES = {errno.EMFILE, errno.ENFILE, errno.ENOBUFS, errno.ENOMEM}
_RETRY_PAUSE = 0.5
_NO_SUCH_ADDRESS = {errno.EADDRNOTAVAIL, errno.EAFNOSUPPORT}
_FREE_PORT_TRIES = 20


class Listener:
    """Every address of `host` on one port. `localhost` is both IPv4 and IPv6 loopback."""

    def __init__(self, host: str, port: int, *, port_flag: str = "--port") -> None:
        try:
            self.sockets = _bind_all(host, port)
        except (OSError, UnicodeError) as error:
            raise GamehallError(_explain(error, host, port, port_flag)) from error
        self.host = host
        self.port: int = self.sockets[0].getsockname()[1]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def announce(self, service: str) -> None:
        log.info("listening", service=service, host=self.host, port=self.port)

    async def accept_all(self, take: Callable[[socket.socket, str], None]) -> None:
        """Hand each new socket and its peer's address to `take`, until `close`."""
        async with trio.open_nursery() as nursery:
            for sock in self.sockets:
                nursery.start_soon(_accept_from, sock, take)

    def close(self) -> None:
        for sock in self.sockets:
            if sock.fileno() != -1:
                with contextlib.suppress(RuntimeError):  # Outside Trio nobody is waiting.
                    trio.lowlevel.notify_closing(sock)
                sock.close()


async def _accept_from(listener: socket.socket, take: Callable[[socket.socket, str], None]) -> None:
    with contextlib.suppress(trio.ClosedResourceError):
        while listener.fileno() != -1:
            await trio.lowlevel.wait_readable(listener)
            for _ in range(_ACCEPTS_PER_WAKE):
                try:
                    sock, address = listener.accept()
                except OSError as error:
                    # Other errors mean an empty queue, or a client that has gone already.
                    if error.errno in _OUT_OF_RESOURCES:
                        log.warning("cannot accept", reason=os_reason(error))
                        await trio.sleep(_RETRY_PAUSE)
                    break
                take(sock, address[0].removeprefix("::ffff:"))


def _bind_all(host: str, port: int) -> list[socket.socket]:
    if host == "localhost":
        addresses = ["127.0.0.1", "::1"]
    else:
        found = socket.getaddrinfo(
            host or None, 0, type=socket.SOCK_STREAM, flags=socket.AI_PASSIVE
        )
        addresses = list(dict.fromkeys(str(entry[4][0]) for entry in found))
    # A port that is free on the first address may be taken on the second.
    for _ in range(_FREE_PORT_TRIES if port == 0 else 0):
        with contextlib.suppress(OSError):
            return _bind_each(addresses, port)
    return _bind_each(addresses, port)


def _bind_each(addresses: list[str], port: int) -> list[socket.socket]:
    bound: list[socket.socket] = []
    if system.PORTS_OVERLAP and port:
        _require_unused(port, addresses)
    with contextlib.ExitStack() as on_failure:
        for address in addresses:
            try:
                sock = on_failure.enter_context(_bind(address, port, alone=len(addresses) == 1))
            except OSError as error:
                if error.errno in _NO_SUCH_ADDRESS and (bound or address != addresses[-1]):
                    continue  # Many machines have no IPv6.
                raise
            bound.append(sock)
            port = sock.getsockname()[1]
        on_failure.pop_all()
    return bound


def _require_unused(port: int, addresses: list[str]) -> None:
    """Binding fails only on the very address that another server has, so try the likely ones."""
    for address in {"127.0.0.1", "::1", "0.0.0.0", "::"} - {*addresses}:
        try:
            with socket.socket(socket.AF_INET6 if ":" in address else socket.AF_INET) as sock:
                system.claim_port(sock)
                sock.bind((address, port))
        except OSError as error:
            if error.errno == errno.EADDRINUSE:
                raise


def _bind(address: str, port: int, *, alone: bool) -> socket.socket:
    with contextlib.ExitStack() as on_failure:
        family = socket.AF_INET6 if ":" in address else socket.AF_INET
        sock = on_failure.enter_context(socket.socket(family))
        system.claim_port(sock)
        if family == socket.AF_INET6:
            sock.setsockopt(socket.IPPROTO_IPV6, socket.IPV6_V6ONLY, not alone)
        sock.bind((address, port))
        sock.listen(_BACKLOG)
        sock.setblocking(False)
        on_failure.pop_all()
    return sock


def _explain(error: OSError | UnicodeError, host: str, port: int, port_flag: str) -> str:
    problem = f"Cannot listen on {host_and_port(host, port)}"
    if isinstance(error, socket.gaierror | UnicodeError) or error.errno in _NO_SUCH_ADDRESS:
        return (
            f"{problem}: that is not an address of this machine. "
            "Use --host localhost, or --host 0.0.0.0 to let other machines in."
        )
    if error.errno == errno.EADDRINUSE:
        return (
            f"{problem}: the port is already in use. "
            f"Stop the program that has it, or choose another with {port_flag}."
        )
    return f"{problem}: {os_reason(error)}. Choose another port with {port_flag}."
