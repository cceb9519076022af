"""Meeting a program that connects to us, as a bot does."""

import contextlib
import math
import socket
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from functools import partial

import trio

from gamehall.errors import lone_errors_unwrapped
from gamehall.launch import ports
from gamehall.launch.launcher import Built, Launcher
from gamehall.launch.processes import Cores
from gamehall.launch.running import Output, Running
from gamehall.launch.settings import LaunchSettings
from gamehall.launch.spawner import ProcessSpec
from gamehall.launch.startup import Prepared
from gamehall.lifecycle import first_of
from gamehall.net.connection import Connection
from gamehall.submissions.files import Unusable


class Arrivals:
    """The connections that one program makes, for as long as its port is held."""

    def __init__(
        self,
        process: Running,
        listeners: Sequence[socket.socket],
        nursery: trio.Nursery,
        *,
        time_limit: float,
        stack: contextlib.AsyncExitStack,
        port_hold: contextlib.AsyncExitStack,
    ) -> None:
        """`stack` closes the connections at the end. Closing `port_hold` gives up the port."""
        self._process = process
        self._listeners = listeners
        self._nursery = nursery
        self._deadline = trio.current_time() + time_limit
        self._stack = stack
        self._port_hold = port_hold

    async def next(self, *, wait: bool = True) -> Connection | None:
        """`None` if the program has ended, or its time to connect is over."""
        deadline = self._deadline if wait else -math.inf
        waits = [partial(trio.lowlevel.wait_readable, each) for each in self._listeners]
        while True:
            with trio.move_on_at(deadline) as waiting:
                await first_of(*waits, self._process.ended)
            # We look after the deadline too: the bot may have come in time while we were busy.
            sock = ports.accept_waiting(self._listeners, self._process.owns)
            if sock is not None:
                connection = Connection(sock, self._nursery)
                self._stack.callback(connection.close)
                connection.stamp_arrivals()
                return connection
            if waiting.cancel_called or self._process.status is not None:
                return None

    async def end(self) -> None:
        """Take no more connections. Without a sandbox, the next bot waits for this."""
        await self._port_hold.aclose()


@dataclass
class StartedBot:
    process: Running | None = None  # `None` if there was nothing to run.
    connection: Connection | None = None
    problem: str | None = None  # Why there is no connection, as a sentence for its author.
    output: Output = field(default_factory=lambda: Output(0))  # Complete after the `async with`.
    arrivals: Arrivals | None = None


@contextlib.asynccontextmanager
async def meet(
    launcher: Launcher, built: Built, *, cores: Cores = frozenset(), typing: str | None = None
) -> AsyncIterator[StartedBot]:
    """Start a bot and wait for it to connect. At the end nothing of it is left.

    With `typing` it can be typed to, beginning with that.
    End its `arrivals` as soon as it has been greeted.
    """
    async with expect(launcher, built, cores=cores, typing=typing) as start:
        yield await start()


@contextlib.asynccontextmanager
async def expect(
    launcher: Launcher, built: Built, *, cores: Cores = frozenset(), typing: str | None = None
) -> AsyncIterator[Callable[[], Awaitable[StartedBot]]]:
    """`meet` in two steps. Its sandbox is made now, and the function starts the bot in it.

    Start several in the order in which they were expected, since their nurseries nest.
    """
    if built.problem is not None or built.folder is None:
        yield partial(_absent, built.problem)
        return
    with lone_errors_unwrapped():
        async with launcher.fresh_copy(built, cores) as spec, contextlib.AsyncExitStack() as stack:
            spec = spec._replace(typed_to=typing is not None)
            prepared = None
            if launcher.sandboxed:
                try:
                    making = launcher.spawner.prepare(spec, launcher.settings.port)
                    prepared = await stack.enter_async_context(making)
                except Unusable as error:
                    yield partial(_absent, str(error))
                    return
            yield partial(_connect, launcher, spec, stack, typing, prepared)


async def _absent(problem: str | None) -> StartedBot:
    """Takes the place of `_connect` for a bot that cannot be started."""
    return StartedBot(problem=problem)


async def _connect(
    launcher: Launcher,
    spec: ProcessSpec,
    stack: contextlib.AsyncExitStack,
    typing: str | None,
    prepared: Prepared | None,
) -> StartedBot:
    """Let the bot run, and wait for its connection. Without a sandbox nothing is `prepared`."""
    settings = launcher.settings
    port_hold = await stack.enter_async_context(contextlib.AsyncExitStack())
    listeners: Sequence[socket.socket]
    if prepared is None:
        listener = await port_hold.enter_async_context(launcher.host_port.held())
        listeners = listener.sockets
        try:
            starting = launcher.spawner.prepare(spec, listener.port)
            prepared = await stack.enter_async_context(starting)
        except Unusable as error:
            await port_hold.aclose()
            return StartedBot(problem=str(error))
    else:
        await prepared.release()
        listeners = prepared.listeners
    process = prepared.process
    if typing:
        process.type(typing)
    arrivals = Arrivals(
        process,
        listeners,
        prepared.nursery,
        time_limit=settings.start_time,
        stack=stack,
        port_hold=port_hold,
    )
    connection = await arrivals.next()
    if connection is not None:
        return StartedBot(process, connection, output=process.output, arrivals=arrivals)
    await arrivals.end()
    process.kill()
    await process.ended()
    await process.outlast_shutdown()
    return StartedBot(process, problem=_why_absent(process, settings), output=process.output)


def _why_absent(process: Running, settings: LaunchSettings) -> str:
    if process.ending is not None:
        return f"It {process.ending} before it connected."
    port = f"port {settings.port}" if settings.port else f"{settings.variable_prefix}_PORT"
    return f"It did not connect to {port} on localhost within {settings.start_time:g} s."
