"""Playing the matches of a plan that have no result yet."""

from collections import Counter, deque
from collections.abc import Sequence
from typing import Protocol

import msgspec
import structlog
import trio

from arena.tournament.display.progress import Progress
from arena.tournament.launch import processes
from arena.tournament.pairing import Pairing, Schedule, derived_number
from arena.tournament.plan import Plan
from arena.tournament.store import Store, StoringScorer
from arena.tournament.submissions.entrants import Entrant
from arena.tournament.venue import Fixture, Scorer, Venue
from shared.errors import GamehallError, leaves
from shared.text import counted, printable

log = structlog.get_logger()

TRIES = 3
_RETRY_PAUSE = 0.5
_MAX_GIVEN_UP = 5  # Then the trouble is not with single matches.


class Hall(Protocol):
    """Where matches are played: this machine, or a cluster."""

    async def take_place(self) -> "Place":
        """Wait until there is room for another match."""


class Place(Protocol):
    async def play(self, fixture: Fixture, scorer: Scorer) -> tuple[str, str]: ...

    def free(self) -> None: ...


class PlaceLost(GamehallError):
    """The trouble is with one machine of several, so it costs the match none of its tries."""


class LocalHall:
    def __init__(self, venue: Venue, jobs: int) -> None:
        self._venue = venue
        self._places = trio.Semaphore(jobs)

    async def take_place(self) -> Place:
        await self._places.acquire()
        return self

    async def play(self, fixture: Fixture, scorer: Scorer) -> tuple[str, str]:
        return await self._venue.play(fixture, scorer)

    def free(self) -> None:
        self._places.release()


async def build_all(venue: Venue, entrants: Sequence[Entrant], jobs: int) -> None:
    waiting = iter(entrants)

    async def work() -> None:
        for entrant in waiting:
            venue.built[entrant.name] = await venue.launcher.build(entrant)

    async with trio.open_nursery() as nursery:
        for _ in range(min(jobs, len(entrants))):
            nursery.start_soon(work)


def warn_of_conditions(venue: Venue, jobs: int) -> None:
    if venue.launcher.warning:
        log.warning("no sandbox", hint=venue.launcher.warning)
    if jobs > (cores := len(processes.physical_cores())):
        hint = f"{jobs} matches share {counted(cores, 'core')}, so bots may lose on time unfairly."
        log.warning("more jobs than cores", hint=hint)


def reason_of(error: BaseException) -> str:
    cause = next(leaves(error))
    return printable(str(cause) if isinstance(cause, GamehallError) else repr(cause), 500)


class Runner:
    def __init__(
        self, plan: Plan, store: Store, hall: Hall, progress: Progress, *, live: bool
    ) -> None:
        self._plan, self._store, self._hall = plan, store, hall
        self._progress, self._live = progress, live
        self._schedule = Schedule(plan, store.outcomes)
        self._nodes = {bot.name: bot.nodes for bot in plan.bots}
        self._failures: Counter[int] = Counter()
        self._given_up: list[str] = []

    async def run(self) -> None:
        for wave in self._schedule.waves():
            self._progress.expect(self._schedule.expected)
            waiting = deque(each for each in wave if each.id not in self._store.outcomes)
            while waiting and len(self._given_up) < _MAX_GIVEN_UP:
                await self._play_all(waiting)
            if self._given_up:
                raise GamehallError(
                    f"{counted(len(self._given_up), 'match', 'matches')} could not be played, "
                    f"through no fault of the bots: {self._given_up[0]}\n"
                    "Nothing of that was scored. When it is put right, the same command resumes."
                )

    async def _play_all(self, waiting: deque[Pairing]) -> None:
        """A match that is to be tried again goes back into `waiting`."""
        async with trio.open_nursery() as nursery:
            while waiting and len(self._given_up) < _MAX_GIVEN_UP:
                place = await self._hall.take_place()
                nursery.start_soon(self._try, place, waiting.popleft(), waiting)

    async def _try(self, place: Place, pairing: Pairing, waiting: deque[Pairing]) -> None:
        scorer = StoringScorer(self._store, pairing.id, pairing.players, live=self._live)
        try:
            self._store.keep_outputs(pairing.id, await place.play(self._fixture(pairing), scorer))
        except Exception as error:
            if pairing.id not in self._store.outcomes and await self._may_retry(pairing, error):
                waiting.appendleft(pairing)
        finally:
            place.free()
        if (outcome := self._store.outcomes.get(pairing.id)) is not None:
            self._progress.advance(pairing, outcome)

    async def _may_retry(self, pairing: Pairing, error: Exception) -> bool:
        reason = reason_of(error)
        log.warning("match not scored", match=pairing.id, reason=reason)
        await self._store.note(f"A try at match {pairing.id} was not scored: {reason}")
        if isinstance(error, PlaceLost):
            return True
        self._failures[pairing.id] += 1
        if self._failures[pairing.id] < TRIES:
            await trio.sleep(_RETRY_PAUSE)
            return True
        self._given_up.append(reason)
        return False

    def _fixture(self, pairing: Pairing) -> Fixture:
        seed = derived_number(self._plan.seed, "match", pairing.id)
        settings = msgspec.structs.replace(self._plan.match, seed=seed)
        first, second = (self._nodes[name] for name in pairing.players)
        return Fixture(pairing.id, pairing.players, settings, (first, second))
