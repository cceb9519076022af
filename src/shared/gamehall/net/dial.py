"""Connecting to a server, with an explanation when it is not there."""

import contextlib
import socket
from collections.abc import Awaitable, Callable

import trio

from gamehall.errors import leaves
from gamehall.net.addresses import CONNECT_TIMEOUT, unreachable

_NUMERIC = socket.NI_NUMERICHOST | socket.NI_NUMERICSERV


async def dial(host: str, port: int, *, start_with: str) -> trio.SocketStream:
    """Connect. `start_with` is the command that starts the server, for the error message."""
    try:
        with trio.fail_after(CONNECT_TIMEOUT):
            return await trio.open_tcp_stream(host, port)
    except trio.TooSlowError:
        raise unreachable(host, port, TimeoutError(), start_with) from None
    except (OSError, UnicodeError) as error:
        raise unreachable(host, port, next(leaves(error.__cause__ or error)), start_with) from None


def redialler(
    host: str, port: int, *, start_with: str
) -> Callable[[], Awaitable[trio.SocketStream]]:
    """For many connections. It keeps to the address that has answered.

    `localhost` is IPv6 first, and Windows takes seconds to refuse that for a server on IPv4.
    """

    async def connect() -> trio.SocketStream:
        nonlocal host
        stream = await dial(host, port, start_with=start_with)
        with contextlib.suppress(OSError):  # It has hung up already.
            host = socket.getnameinfo(stream.socket.getpeername(), _NUMERIC)[0]
        return stream

    return connect
