"""Getting a bot's connection, on a port inside its sandbox or on the machine's own."""

import contextlib
import socket
from collections.abc import AsyncIterator, Callable, Sequence

import trio

from gamehall.errors import GamehallError
from gamehall.launch.locks import machine_lock
from gamehall.net.listener import Listener

_LOCK_POLL = 0.01


class HostPort:
    """Without a sandbox all bots want the same port, so they take turns with it to start."""

    def __init__(self, port: int) -> None:
        self._port = port
        self._turn = trio.StrictFIFOLock()

    @contextlib.asynccontextmanager
    async def held(self) -> AsyncIterator[Listener]:
        """Close the listener to let a server have the port meanwhile."""
        async with contextlib.AsyncExitStack() as stack:
            if self._port:
                await stack.enter_async_context(self._turn)
                await self._wait_for_other_launchers(stack)
            yield stack.enter_context(self._listen())

    async def _wait_for_other_launchers(self, stack: contextlib.AsyncExitStack) -> None:
        """Such as a second worker on this machine. Each holds the port for one start at most."""
        while True:
            try:
                return stack.enter_context(machine_lock(f"port-{self._port}"))
            except BlockingIOError:
                await trio.sleep(_LOCK_POLL)

    def _listen(self) -> Listener:
        try:
            return Listener("localhost", self._port)
        except GamehallError as error:
            raise GamehallError(
                f"Without a sandbox the bots need port {self._port} of this machine, which cannot "
                f"be had ({getattr(error.__cause__, 'strerror', error)}). Stop the program that "
                "has it, such as a game server, or install bubblewrap and use --sandbox bwrap."
            ) from None


def accept_waiting(
    listeners: Sequence[socket.socket], is_the_bot: Callable[[socket.socket], bool]
) -> socket.socket | None:
    """A waiting connection for which `is_the_bot` holds. Any other is closed."""
    for listener in listeners:
        while True:
            try:
                connection, _ = listener.accept()
            except OSError:  # No connection is waiting.
                break
            with contextlib.suppress(OSError):  # The other end may have gone already.
                if is_the_bot(connection):
                    return connection
            connection.close()
    return None
