"""Dask's client for Trio code. It needs asyncio, so it has a loop in a thread of its own."""

import asyncio
import contextlib
import logging
import secrets
import threading
import warnings
from collections.abc import AsyncIterator, Callable, Coroutine
from pathlib import Path
from typing import Any, TypeVar

import trio

from gamehall.contest.settings import ClusterSettings
from gamehall.errors import GamehallError
from gamehall.text import printable

T = TypeVar("T")

_CLOSING_TIME = 5.0  # Seconds for each step of saying goodbye to a cluster that may be gone.


class DaskClient:
    def __init__(self, client: Any, loop: asyncio.AbstractEventLoop) -> None:
        self._client = client
        self._loop = loop

    async def threads_by_worker(self) -> dict[str, int]:
        async def ask() -> dict[str, int]:
            return dict(await self._client.nthreads())

        return await _run_on(self._loop, ask())

    async def call(self, address: str, function: Callable[..., bytes], *arguments: object) -> bytes:
        """Run `function` on one worker. If that worker has died, this waits until cancelled."""

        async def submit() -> bytes:
            key = f"match-{secrets.token_hex(8)}"
            future = self._client.submit(function, *arguments, key=key, workers=[address])
            try:
                return bytes(await future)
            finally:
                future.release()

        return await _run_on(self._loop, submit())

    async def tell_all(self, function: Callable[..., object], *arguments: object) -> None:
        """Run `function` on each worker that answers soon. This also works while cancelled."""

        async def run() -> None:
            await self._client.run(function, *arguments, on_error="ignore")

        with trio.move_on_after(_CLOSING_TIME, shield=True), contextlib.suppress(Exception):
            await _run_on(self._loop, run())


@contextlib.asynccontextmanager
async def open_client(settings: ClusterSettings) -> AsyncIterator[DaskClient]:
    distributed = await trio.to_thread.run_sync(_import_dask)  # That takes about a second.
    async with _asyncio_loop() as loop:
        client = await _run_on(loop, _connect(distributed, settings))

        async def close() -> None:
            await client.close()

        try:
            yield DaskClient(client, loop)
        finally:
            with trio.move_on_after(_CLOSING_TIME, shield=True), contextlib.suppress(Exception):
                await _run_on(loop, close())


def _import_dask() -> Any:
    try:
        import distributed
    except ImportError:
        raise GamehallError(
            "--cluster needs Dask. Install Gamehall with its `cluster` extra."
        ) from None
    for name in ("distributed", "distributed.client"):  # We explain failures ourselves.
        logging.getLogger(name).setLevel(logging.CRITICAL)
    warnings.filterwarnings("ignore", "Sending large graph")
    return distributed


async def _connect(distributed: Any, settings: ClusterSettings) -> Any:
    address = str(settings.cluster)
    options: dict[str, Any] = {"asynchronous": True, "set_as_default": False}
    try:
        if Path(address).is_file():  # noqa: ASYNC240 - nothing else runs on this loop yet.
            options["scheduler_file"] = address
        else:
            options["address"] = address
        if settings.tls_ca_file or settings.tls_cert or settings.tls_key:
            options["security"] = distributed.Security(
                require_encryption=True,
                tls_ca_file=settings.tls_ca_file,
                tls_client_cert=settings.tls_cert,
                tls_client_key=settings.tls_key,
            )
        return await distributed.Client(**options)
    except Exception as error:
        raise GamehallError(
            f"Cannot reach a Dask scheduler at {printable(address)}: {printable(str(error))}. "
            "Start one with `dask scheduler` and give the address that it prints; tls:// needs "
            "--tls-ca-file, --tls-cert and --tls-key."
        ) from None


@contextlib.asynccontextmanager
async def _asyncio_loop() -> AsyncIterator[asyncio.AbstractEventLoop]:
    """A running loop. At the end its tasks are cancelled, and its thread has gone."""
    runner = asyncio.Runner(loop_factory=asyncio.SelectorEventLoop)
    loop, stop = runner.get_loop(), asyncio.Event()

    def run_until_stopped() -> None:
        with runner:
            runner.run(stop.wait())

    thread = threading.Thread(target=run_until_stopped, name="Dask client", daemon=True)
    thread.start()
    try:
        yield loop
    finally:
        loop.call_soon_threadsafe(stop.set)
        with trio.CancelScope(shield=True):
            await trio.to_thread.run_sync(thread.join, _CLOSING_TIME)


async def _run_on(loop: asyncio.AbstractEventLoop, coroutine: Coroutine[Any, Any, T]) -> T:
    """Await an asyncio coroutine from Trio. Cancelling the Trio task cancels the coroutine."""
    done, token = trio.Event(), trio.lowlevel.current_trio_token()

    def wake(_future: object) -> None:
        with contextlib.suppress(trio.RunFinishedError):
            token.run_sync_soon(done.set)

    future = asyncio.run_coroutine_threadsafe(coroutine, loop)
    future.add_done_callback(wake)
    try:
        await done.wait()
    finally:
        future.cancel()  # This does nothing to one that is done.
    return future.result()
