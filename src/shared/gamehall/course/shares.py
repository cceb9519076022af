"""Sharing cores among the teams, a build, a trial or a match at a time.

The most urgent kind of work goes first, and within a kind the team that has used least.
"""

import contextlib
import enum
import math
from collections.abc import Awaitable, Callable, Iterator
from contextvars import ContextVar
from dataclasses import dataclass
from functools import partial

import trio

from gamehall.lifecycle import first_of

_HALF_LIFE = 600.0  # Seconds in which half of a team's use is forgotten.
# A check gives its core back between two trials. If a match took it each time, the check would
# wait for a dozen matches. So for this many seconds the core is kept from all that is less urgent.
_KEPT_FOR = 2.0
LONG_BUILD_TIME = 20.0  # Seconds after which a build must give way to checks.
# Seconds after which it gives way to gradings and levels too. A slow compiler is done by then, and
# so need not wait until nobody at all wants points.
VERY_LONG_BUILD_TIME = 60.0
_POLL = 0.5


class Urgency(enum.IntEnum):
    """The lowest goes first."""

    CHECK = enum.auto()
    STAFF = enum.auto()
    POINTS = enum.auto()
    LONG_BUILD = enum.auto()
    CHALLENGE = enum.auto()
    LADDER = enum.auto()


@dataclass(eq=False)
class Work:
    """One check, one version's points, one job of the staff, or one match of the ladder."""

    urgency: Urgency
    team: int
    last_active: float = -math.inf  # When it began, or last gave back a core.


@dataclass(eq=False)
class _Request:
    work: Work
    admitted: trio.Event
    since: float = 0.0  # When it was admitted.


class FairShare:
    """All work that is under way, and how much each team has used."""

    def __init__(self) -> None:
        self.under_way: set[Work] = set()
        self.current = ContextVar[Work]("work")  # A task's children inherit it.
        self._used: dict[tuple[bool, int], tuple[float, float]] = {}  # Seconds, and as of when.
        self._all_cores: list[SharedCores] = []

    def cores(self, count: Callable[[], int]) -> "SharedCores":
        """`count` may change, as a cluster's does."""
        self._all_cores.append(SharedCores(self, count))
        return self._all_cores[-1]

    @contextlib.contextmanager
    def doing(self, work: Work) -> Iterator[None]:
        """Only a task that is within this can ask for a core."""
        work.last_active = trio.current_time()
        token = self.current.set(work)
        self.under_way.add(work)
        try:
            yield
        finally:
            self.under_way.remove(work)
            self.current.reset(token)
            for cores in self._all_cores:
                cores.admit()

    def rank(self, work: Work) -> tuple[Urgency, float]:
        """The lowest goes first."""
        return work.urgency, self._use(work)

    def charge(self, work: Work, seconds: float) -> None:
        work.last_active = trio.current_time()
        self._used[_account(work)] = self._use(work) + seconds, work.last_active

    def _use(self, work: Work) -> float:
        now = trio.current_time()
        seconds, when = self._used.get(_account(work), (0, now))
        return float(seconds * 0.5 ** ((now - when) / _HALF_LIFE))


def _account(work: Work) -> tuple[bool, int]:
    """Checks are counted apart, so that a bot's long matches do not delay its next check."""
    return work.urgency in (Urgency.CHECK, Urgency.LONG_BUILD), work.team


class SharedCores:
    """A capacity limiter that admits by `FairShare.rank`, rather than in the order of arrival."""

    def __init__(self, shares: FairShare, count: Callable[[], int]) -> None:
        self._shares = shares
        self._count = count
        self._waiting: dict[trio.lowlevel.Task, _Request] = {}
        self._holding: dict[trio.lowlevel.Task, _Request] = {}

    async def __aenter__(self) -> None:
        task = trio.lowlevel.current_task()
        request = self._waiting[task] = _Request(self._shares.current.get(), trio.Event())
        try:
            while not request.admitted.is_set():
                self.admit()
                # No event tells us that a core is no longer kept, or that a cluster has grown.
                with trio.move_on_after(_POLL):
                    await request.admitted.wait()
        except BaseException:
            self._leave(task)
            raise

    async def __aexit__(self, *_: object) -> None:
        self._leave(trio.lowlevel.current_task())

    async def build_giving_way(self, build: Callable[[], Awaitable[str]]) -> str:
        """What `build` returns. It begins again later if it is long, and holds up other work.

        It cannot just go on beside the check, since that would slow a bot that is on the clock.
        """
        work = self._shares.current.get()
        output = None
        while output is None:
            output = await first_of(build, partial(self._until_in_the_way, work))
        work.urgency = Urgency.CHECK
        return output

    async def _until_in_the_way(self, work: Work) -> str | None:
        while True:
            await trio.sleep(_POLL)
            holding = self._holding.values()
            held_since = [each.since for each in holding if each.work is work]
            if not held_since:
                continue
            held_for = trio.current_time() - held_since[0]
            if held_for > LONG_BUILD_TIME:
                work.urgency = Urgency.LONG_BUILD
            long_builds = sum(each.work.urgency is Urgency.LONG_BUILD for each in holding)
            gives_way_to = Urgency.POINTS if held_for > VERY_LONG_BUILD_TIME else Urgency.CHECK
            is_awaited = any(each.work.urgency <= gives_way_to for each in self._waiting.values())
            if is_awaited and long_builds >= self._count():
                return None

    def _leave(self, task: trio.lowlevel.Task) -> None:
        self._waiting.pop(task, None)
        request = self._holding.pop(task, None)
        if request is not None:
            self._shares.charge(request.work, trio.current_time() - request.since)
        self.admit()

    def admit(self) -> None:
        """Give each free core to the first in line that may have it."""
        while self._waiting and len(self._holding) < self._count():
            task = min(self._waiting, key=lambda each: self._place(self._waiting[each].work))
            if not self._has_room_for(self._waiting[task].work):
                return
            request = self._holding[task] = self._waiting.pop(task)
            request.since = trio.current_time()
            request.admitted.set()

    def _place(self, work: Work) -> tuple[Urgency, int, float]:
        """Within a kind of work, all get one core before any gets a second."""
        urgency, used = self._shares.rank(work)
        return urgency, sum(each.work is work for each in self._holding.values()), used

    def _has_room_for(self, work: Work) -> bool:
        holders = [each.work for each in self._holding.values()]
        # Nobody is waiting for the ladder, so it leaves a core for the next upload's check.
        on_ladder = sum(each.urgency >= Urgency.CHALLENGE for each in holders)
        if work.urgency >= Urgency.CHALLENGE and on_ladder >= max(1, self._count() - 1):
            return False
        recently = trio.current_time() - _KEPT_FOR
        kept = sum(
            each.last_active > recently
            and each not in holders
            and self._shares.rank(each) < self._shares.rank(work)
            for each in self._shares.under_way - {work}
        )
        return len(holders) + kept < self._count()
