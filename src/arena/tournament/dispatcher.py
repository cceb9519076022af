"""Playing the matches of a plan that have no result yet."""

import itertools
from collections import Counter, deque
from typing import Protocol

import msgspec
import structlog
import trio

from arena.tournament.adaptive import AdaptivePairings, seconds_played
from arena.tournament.display.progress import Progress
from arena.tournament.local_runner import TRIES, LocalRunner, Outputs, ScheduledMatch, Scorer
from arena.tournament.plan import Plan
from arena.tournament.store import Store, StoringScorer
from gamehall.errors import GamehallError, reason_of
from gamehall.ranking.pairing import Pairing, Schedule, derived_number
from gamehall.text import counted

log = structlog.get_logger()

_RETRY_PAUSE = 0.5
_MAX_GIVEN_UP = 5  # Then the trouble is not with single matches.


class MatchPool(Protocol):
    """Where matches are played: this machine, or a cluster."""

    async def take_slot(self) -> str:
        """Wait until there is room for another match, and say where."""

    async def play(self, slot: str, scheduled: ScheduledMatch, scorer: Scorer) -> Outputs: ...
    def free(self, slot: str) -> None: ...


class WorkerLost(GamehallError):
    """The trouble is with one machine of several, so it costs the match none of its tries."""


class LocalPool:
    def __init__(self, runner: LocalRunner, jobs: int) -> None:
        self._runner = runner
        self._slots = trio.CapacityLimiter(jobs)
        self._names = map(str, itertools.count())

    async def take_slot(self) -> str:
        await self._slots.acquire_on_behalf_of(slot := next(self._names))
        return slot

    async def play(self, slot: str, scheduled: ScheduledMatch, scorer: Scorer) -> Outputs:
        """The next match gets ready while this one's result is stored, and its bots leave."""
        return await self._runner.play(scheduled, scorer, on_decided=lambda: self.free(slot))

    def free(self, slot: str) -> None:
        if slot in self._slots.statistics().borrowers:
            self._slots.release_on_behalf_of(slot)


class Dispatcher:
    def __init__(
        self, plan: Plan, store: Store, pool: MatchPool, progress: Progress, *, live: bool
    ) -> None:
        self._plan, self._store, self._pool = plan, store, pool
        self._progress, self._live = progress, live
        self._schedule = Schedule(plan.lineup, store.outcomes)
        self._nodes = {bot.name: bot.nodes for bot in plan.bots}
        self._failures: Counter[int] = Counter()
        self._given_up: list[str] = []
        self._adaptive: AdaptivePairings | None = None  # While it has more to play.

    async def run(self) -> None:
        for wave in self._schedule.waves():
            self._progress.expect(self._schedule.expected)
            await self._play_wave(
                deque(each for each in wave if each.id not in self._store.outcomes)
            )
        if self._plan.format == "adaptive":
            used = await self._store.matches.read(seconds_played) if self._plan.limits[1] else 0
            self._adaptive = AdaptivePairings(self._plan, self._store.outcomes, used)
            await self._play_wave(deque())

    async def _play_wave(self, waiting: deque[Pairing]) -> None:
        """A match that is to be tried again goes back into `waiting`."""
        while self._has_work(waiting):
            async with trio.open_nursery() as nursery:
                while self._has_work(waiting):
                    slot = await self._pool.take_slot()
                    if pairing := waiting.popleft() if waiting else await self._choose():
                        nursery.start_soon(self._try, slot, pairing, waiting)
                    else:
                        self._pool.free(slot)
        if self._given_up:
            raise GamehallError(
                f"{counted(len(self._given_up), 'match', 'matches')} could not be played, "
                f"through no fault of the bots: {self._given_up[0]}\n"
                "Nothing of that was scored. When it is put right, the same command resumes."
            )

    def _has_work(self, waiting: deque[Pairing]) -> bool:
        return bool(waiting or self._adaptive) and len(self._given_up) < _MAX_GIVEN_UP

    async def _choose(self) -> Pairing | None:
        assert self._adaptive is not None
        pairing = await self._adaptive.next()
        self._progress.expect(self._adaptive.expected)
        if pairing is None:
            self._adaptive = None
        return pairing

    async def _try(self, slot: str, pairing: Pairing, waiting: deque[Pairing]) -> None:
        scorer = StoringScorer(self._store, pairing.id, pairing.players, live=self._live)
        try:
            outputs = await self._pool.play(slot, self._scheduled(pairing), scorer)
            self._store.keep_outputs(pairing.id, outputs)
        except Exception as error:
            if pairing.id not in self._store.outcomes and await self._may_retry(pairing, error):
                waiting.appendleft(pairing)
        finally:
            self._pool.free(slot)
        if (outcome := self._store.outcomes.get(pairing.id)) is not None:
            self._progress.advance(pairing, outcome)

    async def _may_retry(self, pairing: Pairing, error: Exception) -> bool:
        reason = reason_of(error)
        log.warning("match not scored", match=pairing.id, reason=reason)
        await self._store.note(f"A try at match {pairing.id} was not scored: {reason}")
        if isinstance(error, WorkerLost):
            return True
        self._failures[pairing.id] += 1
        if self._failures[pairing.id] < TRIES:
            await trio.sleep(_RETRY_PAUSE)
            return True
        self._given_up.append(reason)
        return False

    def _scheduled(self, pairing: Pairing) -> ScheduledMatch:
        seed = derived_number(self._plan.seed, "match", pairing.id)
        settings = msgspec.structs.replace(self._plan.match, seed=seed)
        first, second = (self._nodes[name] for name in pairing.players)
        return ScheduledMatch(pairing.id, pairing.players, settings, (first, second))
