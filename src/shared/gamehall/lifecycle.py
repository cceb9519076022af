"""Starting and stopping: signals, draining, and the boundary around each task."""

import contextlib
import gc
from collections.abc import Awaitable, Callable, Sequence
from typing import Protocol, TypeVar

import structlog
import trio

from gamehall import system
from gamehall.errors import leaves

log = structlog.get_logger()


class Drainable(Protocol):
    async def drain(self) -> None:
        """Take no new work, and return when the running matches or games have finished."""


S = TypeVar("S", bound=Drainable)
T = TypeVar("T")
Item = TypeVar("Item")


class ServerFailure(Exception):
    """Marks the errors that no boundary contains, because the server cannot go on."""


class contained:
    """A boundary: a bug inside is logged and ends only this connection, match or room."""

    __slots__ = ("_context", "_what")

    def __init__(self, what: str, **context: object) -> None:
        self._what = what
        self._context = context

    def __enter__(self) -> None:
        pass

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> bool:
        if not isinstance(error, Exception):
            return False
        if any(isinstance(leaf, ServerFailure) for leaf in leaves(error)):
            return False
        log.error("internal error", ended=self._what, exc_info=error, **self._context)
        return True


async def first_of(*jobs: Callable[[], Awaitable[T]]) -> T:
    """Run `jobs` side by side until one returns, and return what it did."""
    results: list[T] = []

    async def run(job: Callable[[], Awaitable[T]]) -> None:
        results.append(await job())
        nursery.cancel_scope.cancel()

    async with trio.open_nursery() as nursery:
        for job in jobs:
            nursery.start_soon(run, job)
    return results[0]


async def map_concurrently(
    job: Callable[[Item], Awaitable[T]], items: Sequence[Item], *, at_once: int | None = None
) -> list[T]:
    """The results, in the order of `items`, which is also the order in which they begin."""
    results: dict[int, T] = {}
    waiting = enumerate(items)

    async def work() -> None:
        for index, item in waiting:
            results[index] = await job(item)

    async with trio.open_nursery() as nursery:
        for _ in items[:at_once]:
            nursery.start_soon(work)
    return [results[index] for index in range(len(items))]


async def serve_until_stopped(
    opening: contextlib.AbstractAsyncContextManager[S],
    *,
    drain_time: float,
    alongside: Callable[[S], Awaitable[object]] | None = None,
) -> None:
    """Serve until a signal comes or `alongside` returns, then drain. A second signal cuts that."""
    with trio.open_signal_receiver(*system.STOP_SIGNALS) as signals:
        async with opening as server, trio.open_nursery() as nursery:
            calm_garbage_collector()
            stopping = trio.Event()

            async def stop_after(job: Callable[[], Awaitable[object]]) -> None:
                await job()
                stopping.set()

            async def follow_signals() -> None:
                await stop_after(signals.__anext__)
                await anext(signals)
                nursery.cancel_scope.cancel()

            nursery.start_soon(follow_signals)
            if alongside is not None:
                nursery.start_soon(stop_after, lambda: alongside(server))
            await stopping.wait()
            log.info("stopping", drain_time=drain_time)
            nursery.cancel_scope.relative_deadline = drain_time
            await server.drain()
            nursery.cancel_scope.cancel()
    log.info("stopped")


def calm_garbage_collector() -> None:
    """By default it runs every 700 allocations, and keeps walking all that start-up made."""
    gc.collect()
    gc.freeze()
    gc.set_threshold(10_000)


async def until_signal(job: Callable[[], Awaitable[T]]) -> T | None:
    """The result of `job`, or `None` if Ctrl-C or SIGTERM cancelled it."""
    with trio.open_signal_receiver(*system.STOP_SIGNALS) as signals:

        async def signalled() -> T | None:
            await anext(signals)
            return None

        return await first_of(job, signalled)


def stop_if_cancelled() -> None:
    """For long work in one of Trio's threads: raise `trio.Cancelled` if its task is cancelled."""
    with contextlib.suppress(RuntimeError):  # Trio raises this in any other thread.
        trio.from_thread.check_cancelled()
