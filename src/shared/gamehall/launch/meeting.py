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
        patience: float,
        stack: contextlib.AsyncExitStack,
        port: contextlib.AsyncExitStack,
    ) -> None:
        self._process, self._listeners, self._nursery = process, listeners, nursery
        self._deadline = trio.current_time() + patience
        self._stack, self._port = stack, port

    async def next(self, *, wait: bool = True) -> Connection | None:
        knocks = [partial(trio.lowlevel.wait_readable, each) for each in self._listeners]
        while True:
            with trio.move_on_at(self._deadline if wait else -math.inf) as waiting:
                await first_of(*knocks, self._process.ended)
            # Also after the deadline: the bot may have come in time while we were busy.
            if (sock := ports.accept_waiting(self._listeners, self._process.made)) is not None:
                connection = Connection(sock, self._nursery)
                self._stack.callback(connection.close)
                connection.stamp_arrivals()
                return connection
            if waiting.cancel_called or self._process.status is not None:
                return None

    async def end(self) -> None:
        """Without a sandbox, the next bot waits for the port until then."""
        await self._port.aclose()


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
            spec, prepared = spec._replace(typed_to=typing is not None), None
            if launcher.sandboxed:
                try:
                    making = launcher.spawner.prepare(spec, launcher.settings.port)
                    prepared = await stack.enter_async_context(making)
                except Unusable as error:
                    yield partial(_absent, str(error))
                    return
            yield partial(_connect, launcher, spec, stack, typing, prepared)


async def _absent(problem: str | None) -> StartedBot:
    return StartedBot(problem=problem)


async def _connect(
    launcher: Launcher,
    spec: ProcessSpec,
    stack: contextlib.AsyncExitStack,
    typing: str | None,
    prepared: Prepared | None,
) -> StartedBot:
    settings, port = launcher.settings, await stack.enter_async_context(contextlib.AsyncExitStack())
    held = None
    if prepared is None:
        held = await port.enter_async_context(launcher.host_port.held())
        try:
            prepared = await stack.enter_async_context(launcher.spawner.prepare(spec, held.port))
        except Unusable as error:
            await port.aclose()
            return StartedBot(problem=str(error))
    await prepared.release()
    process, nursery = prepared.process, prepared.nursery
    if typing:
        process.type(typing)
    listeners = held.sockets if held else prepared.listeners
    arrivals = Arrivals(
        process, listeners, nursery, patience=settings.start_time, stack=stack, port=port
    )
    if (connection := await arrivals.next()) is not None:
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
