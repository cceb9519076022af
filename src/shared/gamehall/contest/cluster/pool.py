"""Choosing a worker for each match or check, and bringing its result back.

We place each match on a worker ourselves, and send a submission when that worker lacks it. So
nothing lives only on a worker, and only an answer that reaches this process is ever counted.
"""

import contextlib
import importlib.metadata
import secrets
from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from functools import partial
from typing import Any

import msgspec
import structlog
import trio

from gamehall.contest.builds import CannotBuild
from gamehall.contest.cluster import messages
from gamehall.contest.cluster.client import DaskClient, open_client
from gamehall.contest.cluster.messages import WorkerAnswer
from gamehall.contest.cluster.strikes import Strikes
from gamehall.contest.game import CheckResult, Game, ScheduledMatch, Scorer
from gamehall.contest.results import Outputs
from gamehall.contest.retries import WorkerLost
from gamehall.contest.settings import ClusterSettings
from gamehall.errors import GamehallError, reason_of
from gamehall.lifecycle import first_of
from gamehall.submissions.entrants import Entrant

log = structlog.get_logger()

MAX_ROUNDS = 10_000  # A match comes back in one message.
_SCHEDULER_PATIENCE = 60.0
_POLL = 0.5  # Seconds between two looks at the list of workers.
_PACKING_AT_ONCE = 4

OnNoSandbox = Callable[[str], Awaitable[None]]  # Takes the worker's address.


class ClusterPool:
    def __init__(
        self, client: DaskClient, game: Game, jobs: int | None, on_no_sandbox: OnNoSandbox | None
    ) -> None:
        self._client = client
        self._game = messages.pack_game(game)
        self._jobs = jobs
        self._on_no_sandbox = on_no_sandbox
        self._run = secrets.token_hex(8)  # A worker keeps the builds of each run apart.
        self._version = importlib.metadata.version("gamehall")
        self._threads: dict[str, int] = {}  # By the worker's address.
        self._busy: Counter[str] = Counter()
        self._strikes = Strikes()
        self._warnings: set[str] = set()
        self._packing = trio.CapacityLimiter(_PACKING_AT_ONCE)
        self._changed = trio.Event()

    @property
    def capacity(self) -> int:
        threads = sum(self._threads.values())
        return min(threads, self._jobs or threads)

    async def play(self, match: ScheduledMatch, scorer: Scorer) -> Outputs:
        result = (await self._have_done(match.entrants, match)).result
        assert result is not None
        for each in result.rounds:
            await scorer.round_played(each)
        await scorer.decided(result.summary)
        return result.outputs

    async def check(self, entrant: Entrant) -> CheckResult:
        checked = (await self._have_done([entrant], None)).checked
        assert checked is not None
        return checked

    async def _have_done(
        self, entrants: Sequence[Entrant], match: ScheduledMatch | None
    ) -> WorkerAnswer:
        while True:
            async with self._thread_for(entrants) as address:
                answer = await self._ask(address, entrants, match, missing=())
                if answer.missing:
                    answer = await self._ask(address, entrants, match, answer.missing)
            if answer.cannot_build is None:
                break
            # That worker goes on with other programs, and this work looks for another worker.
            entrant, reason = entrants[answer.cannot_build], str(answer.failure)
            self._strikes.cannot_build(address, entrant, reason, trio.current_time())
            log.warning("worker cannot build", worker=address, bot=entrant.name, hint=reason)

        if answer.result is None and answer.checked is None:
            reason = f"Worker {address}: {answer.failure or 'It lost its builds.'}"
            self._strikes.failed(address, reason, trio.current_time())
            raise WorkerLost(reason)
        self._strikes.succeeded(address)
        await self._warn_once(answer.warning, address)
        return answer

    async def follow_workers(self) -> None:
        """Runs for as long as the pool is open."""
        known: set[str] | None = None
        while True:
            try:
                with trio.fail_after(_SCHEDULER_PATIENCE):
                    self._threads = await self._client.threads_by_worker()
            except Exception:
                raise GamehallError(
                    "The scheduler is gone. Start it again; the same command then resumes."
                ) from None
            if known != set(self._threads):
                known = set(self._threads)
                if known:
                    log.info("workers", count=len(known), threads=sum(self._threads.values()))
                else:
                    hint = "waiting for one: `dask worker ADDRESS`"
                    log.info("workers", count=0, threads=0, hint=hint)
            self._announce_change()
            await trio.sleep(_POLL)

    async def leave(self) -> None:
        """Tell the workers to end this run's matches, and to remove its builds."""
        await self._client.tell_all(_worker_function("leave"), self._version, self._run)

    @contextlib.asynccontextmanager
    async def _thread_for(self, entrants: Sequence[Entrant]) -> AsyncIterator[str]:
        """Wait for a worker with a free thread, and give its address."""
        while (address := self._free_worker(entrants)) is None:
            await self._changed.wait()
        self._busy[address] += 1
        try:
            yield address
        finally:
            self._busy[address] -= 1
            self._announce_change()

    def _free_worker(self, entrants: Sequence[Entrant]) -> str | None:
        """`None` means that the work has to wait. If waiting cannot help, this raises."""
        if not self._threads:
            return None
        now = trio.current_time()
        able = [each for each in self._threads if not self._strikes.is_resting(each, now)]
        if not able:
            raise GamehallError(f"No worker can play matches. {self._strikes.last_failure}")
        for entrant in entrants:
            reasons = {each: self._strikes.why_unable(each, entrant, now) for each in able}
            able = [each for each, reason in reasons.items() if reason is None]
            if not able:
                reason = next(iter(reasons.values()))
                raise CannotBuild(entrant, f"No worker can play {entrant.name}. {reason}")
        free = [each for each in able if self._busy[each] < self._threads[each]]
        if not free or self._busy.total() >= self.capacity:
            return None
        return min(free, key=lambda each: (self._strikes.count(each, now), self._busy[each]))

    async def _ask(
        self,
        address: str,
        entrants: Sequence[Entrant],
        match: ScheduledMatch | None,
        missing: Sequence[int],
    ) -> WorkerAnswer:
        request = await trio.to_thread.run_sync(
            messages.make_request, self._game, entrants, match, missing, limiter=self._packing
        )
        answer = await first_of(
            partial(self._call_worker, address, request), partial(self._until_gone, address)
        )
        if answer is None:
            raise WorkerLost(f"Worker {address} was lost.")
        return answer

    async def _call_worker(self, address: str, request: bytes) -> WorkerAnswer | None:
        play = _worker_function("play")
        try:
            answer = await self._client.call(address, play, self._version, self._run, request)
        except ModuleNotFoundError as error:
            return WorkerAnswer(failure=f"Gamehall is not installed there ({error}).")
        except Exception as error:
            return WorkerAnswer(failure=reason_of(error))
        return msgspec.msgpack.decode(answer, type=WorkerAnswer)

    async def _until_gone(self, address: str) -> WorkerAnswer | None:
        while address in self._threads:
            await self._changed.wait()
        return None

    async def _warn_once(self, warning: str | None, address: str) -> None:
        if warning is not None and warning not in self._warnings:
            self._warnings.add(warning)
            log.warning("no sandbox", worker=address, hint=warning)
            if self._on_no_sandbox is not None:
                await self._on_no_sandbox(address)

    def _announce_change(self) -> None:
        self._changed.set()
        self._changed = trio.Event()


@contextlib.asynccontextmanager
async def open_cluster_pool(
    settings: ClusterSettings,
    game: Game,
    jobs: int | None = None,
    on_no_sandbox: OnNoSandbox | None = None,
) -> AsyncIterator[ClusterPool]:
    async with open_client(settings) as client:
        pool = ClusterPool(client, game, jobs, on_no_sandbox)
        try:
            async with trio.open_nursery() as nursery:
                nursery.start_soon(pool.follow_workers)
                yield pool
                nursery.cancel_scope.cancel()
        finally:
            await pool.leave()


def _worker_function(name: str) -> Callable[..., Any]:
    """A stand-in for the function of that name in `worker`.

    Dask sends a nested function whole, so the scheduler need not have Gamehall to read it. It also
    runs on a worker with any release of Gamehall, and so can compare the versions.
    """

    def call(version: str, *arguments: object) -> Any:
        import importlib.metadata

        installed = importlib.metadata.version("gamehall")
        if installed != version:
            errors = importlib.import_module("gamehall.errors")
            raise errors.GamehallError(f"It has Gamehall {installed}, not {version}.")
        worker = importlib.import_module("gamehall.contest.cluster.worker")
        return getattr(worker, name)(*arguments)

    return call
