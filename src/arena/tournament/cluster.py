"""Matches on the workers of a Dask scheduler.

We place each match on a worker ourselves, and send a submission when that worker lacks it. So
nothing lives only on a worker, and only an answer that reaches this process is ever counted.
Dask's client blocks, so every call to it is made in a thread.
"""

import contextlib
import logging
import secrets
import warnings
from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar, cast

import msgspec
import structlog
import trio

from arena.settings import BotLaunchSettings
from arena.tournament import worker
from arena.tournament.dispatcher import WorkerLost
from arena.tournament.local_runner import Outputs, ScheduledMatch, Scorer
from arena.tournament.settings import ClusterSettings
from gamehall.errors import GamehallError, reason_of
from gamehall.submissions.contents import open_files
from gamehall.submissions.entrants import Entrant
from gamehall.submissions.files import Unusable, digest
from gamehall.text import printable

log = structlog.get_logger()

MAX_ROUNDS = 10_000  # A match comes back in one message.
_ANSWER_TIME = 10.0
_SCHEDULER_PATIENCE = 60.0
_POLL = 0.5
_STRIKES = 3  # Failures in a row, after which a worker gets no more matches.
_MAX_LOSSES = 10  # Of workers during one match. Then it is the match that kills them.

T = TypeVar("T")
Note = Callable[[str], Awaitable[None]]


class ClusterPool:
    def __init__(
        self, client: Any, launch: BotLaunchSettings, jobs: int | None, note: Note | None
    ) -> None:
        self.run = secrets.token_hex(8)
        self.entrants: dict[str, Entrant] = {}  # All that a match may name.
        self._client, self._launch, self._jobs, self._note = client, launch, jobs, note
        self._version = worker.version()
        self._threads: dict[str, int] = {}
        self._busy: Counter[str] = Counter()
        self._strikes: Counter[str] = Counter()
        self._losses: Counter[int] = Counter()
        self._last_failure = ""
        self._warned: set[str] = set()
        self._sending = trio.CapacityLimiter(4)  # Bounds the submissions that are in memory.
        self._changed = trio.Event()

    @property
    def capacity(self) -> int:
        return sum(self._threads.values())

    async def follow_workers(self) -> None:
        known = None
        while True:
            try:
                with trio.fail_after(_SCHEDULER_PATIENCE):
                    self._threads = await _in_thread(self._client.nthreads)
            except Exception:
                raise GamehallError(
                    "The scheduler is gone. Start it again; the same command then resumes."
                ) from None
            if known != (known := set(self._threads)):
                waiting = {} if known else {"hint": "waiting for one: `dask worker ADDRESS`"}
                log.info(
                    "workers", count=len(known), threads=sum(self._threads.values()), **waiting
                )
            self._announce_change()
            await trio.sleep(_POLL)

    async def take_slot(self) -> str:
        while True:
            sound = [each for each in self._threads if self._strikes[each] < _STRIKES]
            if self._threads and not sound:
                raise GamehallError(f"No worker can play matches. {self._last_failure}")
            free = [each for each in sound if self._busy[each] < self._threads[each]]
            if free and (self._jobs is None or self._busy.total() < self._jobs):
                address = min(free, key=lambda each: (self._strikes[each], self._busy[each]))
                self._busy[address] += 1
                return address
            await self._changed.wait()

    def free(self, slot: str) -> None:
        self._busy[slot] -= 1
        self._announce_change()

    async def play(self, slot: str, scheduled: ScheduledMatch, scorer: Scorer) -> Outputs:
        address, request = slot, worker.WorkerRequest(self._launch, scheduled)
        answer = await self._ask(address, request)
        if answer.missing:
            answer = await self._ask(address, request, answer.missing)
        if answer.record is None:
            self._strikes[address] += 1
            self._last_failure = f"Worker {address}: {answer.failure or 'It lost its builds.'}"
            raise WorkerLost(self._last_failure)
        self._strikes[address] = 0
        for record in answer.rounds:
            await scorer.round_played(record)
        await scorer.decided(answer.record)
        await self._warn_once(answer.warning, address)
        return answer.outputs

    async def _ask(
        self, address: str, request: worker.WorkerRequest, missing: Sequence[str] = ()
    ) -> worker.WorkerAnswer:
        async with self._sending:
            future = await _in_thread(lambda: self._submit(address, request, missing))
        done, token = trio.Event(), trio.lowlevel.current_trio_token()

        def wake(_: object) -> None:
            with contextlib.suppress(trio.RunFinishedError):
                token.run_sync_soon(done.set)

        future.add_done_callback(wake)
        try:
            while address in self._threads:
                with trio.move_on_after(_POLL):
                    await done.wait()
                if done.is_set() and (answer := await _in_thread(lambda: _answer_of(future))):
                    return answer
        finally:
            future.release()
        self._losses[request.scheduled.id] += 1
        kind = WorkerLost if self._losses[request.scheduled.id] < _MAX_LOSSES else GamehallError
        raise kind(f"Worker {address} was lost.")

    def _submit(self, address: str, request: worker.WorkerRequest, missing: Sequence[str]) -> Any:
        submissions = [_pack(self.entrants[name]) for name in missing]
        data = msgspec.msgpack.encode(msgspec.structs.replace(request, submissions=submissions))
        return self._client.submit(
            _CALL_WORKER,
            *(self.run, self._version, data),
            key=f"match-{request.scheduled.id}-{secrets.token_hex(8)}",
            workers=[address],
        )

    async def _warn_once(self, warning: str | None, address: str) -> None:
        if warning is not None and warning not in self._warned:
            self._warned.add(warning)
            log.warning("no sandbox", worker=address, hint=warning)
            if self._note is not None:
                await self._note(f"Worker {address} played without a sandbox.")

    def _announce_change(self) -> None:
        self._changed.set()
        self._changed = trio.Event()


@contextlib.asynccontextmanager
async def open_cluster(
    settings: ClusterSettings,
    launch: BotLaunchSettings,
    jobs: int | None = None,
    note: Note | None = None,
) -> AsyncIterator[ClusterPool]:
    client = await _in_thread(lambda: _connect(settings))
    pool = ClusterPool(client, launch, jobs, note)
    try:
        async with trio.open_nursery() as nursery:
            nursery.start_soon(pool.follow_workers)
            yield pool
            nursery.cancel_scope.cancel()
    finally:
        with trio.move_on_after(_ANSWER_TIME, shield=True):
            await _in_thread(lambda: _part(client, pool.run))


def _stand_in(name: str) -> Callable[..., Any]:
    """Dask sends a nested function whole, so the scheduler need not have Gamehall to read it."""

    def call(*arguments: object) -> Any:
        import importlib

        return getattr(importlib.import_module("arena.tournament.worker"), name)(*arguments)

    return call


_CALL_WORKER = _stand_in("play")


def _connect(settings: ClusterSettings) -> Any:
    try:
        import distributed
    except ImportError:
        raise GamehallError(
            "--cluster needs Dask. Install Gamehall with its `cluster` extra."
        ) from None
    for name in ("distributed", "distributed.client"):  # We explain failures ourselves.
        logging.getLogger(name).setLevel(logging.CRITICAL)
    warnings.filterwarnings("ignore", "Sending large graph")
    address, client = str(settings.cluster), cast(Any, object.__new__(distributed.Client))
    options: dict[str, Any] = {"set_as_default": False}
    try:
        options["scheduler_file" if Path(address).is_file() else "address"] = address
        if settings.tls_ca_file or settings.tls_cert or settings.tls_key:
            options["security"] = cast(Any, distributed.Security)(
                require_encryption=True,
                tls_ca_file=settings.tls_ca_file,
                tls_client_cert=settings.tls_cert,
                tls_client_key=settings.tls_key,
            )
        client.__init__(**options)
        return client
    except Exception as error:
        with contextlib.suppress(Exception):
            client._loop_runner.stop()  # `close` leaves this thread, and a course tries again.
        client.status = "closed"  # Or its finaliser waits a minute for a loop that has gone.
        raise GamehallError(
            f"Cannot reach a Dask scheduler at {printable(address)}: {printable(str(error))}. "
            "Start one with `dask scheduler` and give the address that it prints; tls:// needs "
            "--tls-ca-file, --tls-cert and --tls-key."
        ) from None


def _part(client: Any, run: str) -> None:
    with contextlib.suppress(Exception):
        if client.status == "running":
            client.run(_stand_in("leave"), run, on_error="ignore")
    with contextlib.suppress(Exception):
        client.close(timeout=_ANSWER_TIME / 2)


def _pack(entrant: Entrant) -> worker.Submission:
    if entrant.problem is not None or entrant.level is not None:
        return worker.Submission(msgspec.structs.replace(entrant, parts=()), [])
    with contextlib.suppress(Unusable), open_files(entrant.parts) as files:
        if digest(files) == entrant.digest:
            packed = [
                worker.Packed(str(each.path), b"".join(each.chunks()), each.executable, each.link)
                for each in files
            ]
            return worker.Submission(msgspec.structs.replace(entrant, parts=()), packed)
    raise GamehallError(f"The files of {entrant.name} have changed during the tournament.")


def _answer_of(future: Any) -> worker.WorkerAnswer | None:
    """`None` if it cannot be fetched now, as from a worker that has just died."""
    try:
        return msgspec.msgpack.decode(future.result(timeout=_ANSWER_TIME), type=worker.WorkerAnswer)
    except TimeoutError:
        return None
    except ModuleNotFoundError as error:
        return worker.WorkerAnswer(failure=f"Gamehall is not installed there ({error}).")
    except Exception as error:
        return worker.WorkerAnswer(failure=reason_of(error))


async def _in_thread(function: Callable[[], T]) -> T:
    return await trio.to_thread.run_sync(function, abandon_on_cancel=True)
