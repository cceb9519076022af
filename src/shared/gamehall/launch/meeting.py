"""Meeting a program that connects to us, as a bot does."""

import contextlib
import socket
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass, field

import trio

from gamehall.errors import lone_errors_unwrapped
from gamehall.launch import ports
from gamehall.launch.launcher import Built, Launcher
from gamehall.launch.processes import Cores
from gamehall.launch.running import Output, Running
from gamehall.launch.settings import LaunchSettings
from gamehall.launch.spawner import Job
from gamehall.lifecycle import first_of
from gamehall.net.connection import Connection
from gamehall.submissions.files import Unusable


@dataclass
class StartedBot:
    process: Running | None = None  # `None` if there was nothing to run.
    connection: Connection | None = None
    problem: str | None = None  # Why there is no connection, as a sentence for its author.
    output: Output = field(default_factory=lambda: Output(0))  # Complete after the `async with`.


@contextlib.asynccontextmanager
async def meet(
    launcher: Launcher, built: Built, *, cores: Cores = frozenset()
) -> AsyncIterator[StartedBot]:
    """Start a bot and wait for it to connect. At the end nothing of it is left."""
    if built.problem is not None or built.folder is None:
        yield StartedBot(problem=built.problem)
        return
    with lone_errors_unwrapped():
        async with launcher.fresh_copy(built, cores) as job, contextlib.AsyncExitStack() as stack:
            yield await _connect(launcher, job, stack)


async def _connect(launcher: Launcher, job: Job, stack: contextlib.AsyncExitStack) -> StartedBot:
    settings = launcher.settings
    async with (
        contextlib.nullcontext() if launcher.sandboxed else launcher.host_port.held() as held
    ):
        try:
            run = launcher.spawner.run(job, held.port if held else settings.port)
            process, nursery, inside = await stack.enter_async_context(run)
        except Unusable as error:
            return StartedBot(problem=str(error))
        sock = await _accept(process, held.sockets if held else inside, settings.start_time)
    if sock is None:
        process.kill()
        await process.ended()
        return StartedBot(process, problem=_why_absent(process, settings), output=process.output)
    connection = Connection(sock, nursery)
    stack.callback(connection.close)
    connection.stamp_arrivals()
    return StartedBot(process, connection, output=process.output)


async def _accept(
    process: Running, listeners: Sequence[socket.socket], patience: float
) -> socket.socket | None:
    deadline = trio.current_time() + patience
    while True:
        with trio.move_on_at(deadline) as waiting:
            await first_of(lambda: ports.wait_for_knock(listeners), process.ended)
        # Also after the deadline: the bot may have come in time while we were busy.
        sock = ports.accept_waiting(listeners, process.made)
        if sock is not None or waiting.cancel_called or process.status is not None:
            return sock


def _why_absent(process: Running, settings: LaunchSettings) -> str:
    if process.ending is not None:
        return f"It {process.ending} before it connected."
    port = f"port {settings.port}" if settings.port else f"{settings.variable_prefix}_PORT"
    return f"It did not connect to {port} on localhost within {settings.start_time:g} s."
