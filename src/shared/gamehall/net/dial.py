"""Connecting to a server, with an explanation when it is not there."""

import trio

from gamehall.errors import leaves
from gamehall.net.addresses import CONNECT_TIMEOUT, unreachable


async def dial(host: str, port: int, *, start_with: str) -> trio.SocketStream:
    """Connect. `start_with` is the command that starts the server, for the error message."""
    try:
        with trio.fail_after(CONNECT_TIMEOUT):
            return await trio.open_tcp_stream(host, port)
    except trio.TooSlowError:
        raise unreachable(host, port, TimeoutError(), start_with) from None
    except (OSError, UnicodeError) as error:
        raise unreachable(host, port, next(leaves(error.__cause__ or error)), start_with) from None
