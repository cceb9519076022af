"""Connecting to a server, with an explanation when it is not there."""

import socket

import trio

from shared.errors import GamehallError, leaves, os_reason
from shared.net.addresses import host_and_port

CONNECT_TIMEOUT = 10.0


async def dial(host: str, port: int, *, start_with: str) -> trio.SocketStream:
    """Connect. `start_with` is the command that starts the server, for the error message."""
    try:
        with trio.fail_after(CONNECT_TIMEOUT):
            return await trio.open_tcp_stream(host, port)
    except trio.TooSlowError:
        raise unreachable(host, port, TimeoutError(), start_with) from None
    except (OSError, UnicodeError) as error:
        raise unreachable(host, port, next(leaves(error.__cause__ or error)), start_with) from None


def unreachable(host: str, port: int, error: BaseException, start_with: str) -> GamehallError:
    if isinstance(error, ConnectionRefusedError):
        why = f"no server listens there. Start one with `{start_with}`, or check the host and port"
    elif isinstance(error, TimeoutError):
        why = f"no answer in {CONNECT_TIMEOUT:g} s. Check the host, and any firewall on the way"
    elif isinstance(error, OSError) and not isinstance(error, socket.gaierror):
        why = os_reason(error)
    else:
        why = "no such host. Check its spelling"
    return GamehallError(f"Cannot connect to {host_and_port(host, port)}: {why}.")
