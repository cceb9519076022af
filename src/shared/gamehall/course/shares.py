"""Sharing the machine's cores among the teams, a build, a trial or a match at a time."""

import enum
from collections import Counter
from contextvars import ContextVar
from typing import NamedTuple

import trio

_HALF_LIFE = 600.0  # Seconds in which half of a team's use is forgotten.
# Seconds that are added to every team's use before it is multiplied by the urgency. Without them,
# a team that has used nothing would always go before fresh work.
_BASE_USE = 60.0


class Urgency(enum.IntEnum):
    """Among the matches, each value is the factor by which a team's use counts."""

    CHECK = -1
    STAFF = 0
    FRESH = 1
    USUAL = 4


class Priority(NamedTuple):
    """Whose work a task does, and how urgent it is."""

    urgency: Urgency
    team: int

    @property
    def is_check(self) -> bool:
        return self.urgency is Urgency.CHECK


class FairShare:
    """A capacity limiter that admits whoever has used least, rather than whoever came first.

    A match may last minutes, so one core is kept for checks. When checks are many, the matches
    keep one core in turn.
    """

    def __init__(self, cores: int) -> None:
        self.cores = cores
        self.cores_for_matches = max(1, cores - 1)
        # A task sets this, and its children inherit it.
        self.priority = ContextVar[Priority]("priority")
        self._waiting: dict[trio.lowlevel.Task, tuple[Priority, trio.Event]] = {}
        self._holding: dict[trio.lowlevel.Task, tuple[Priority, float]] = {}
        self._used: dict[tuple[bool, int], tuple[float, float]] = {}  # Seconds, and as of when.

    def place(self, priority: Priority) -> float:
        """The lowest goes first."""
        used = self._use(priority)
        return used if priority.is_check else (used + _BASE_USE) * priority.urgency

    async def __aenter__(self) -> None:
        task, admitted = trio.lowlevel.current_task(), trio.Event()
        self._waiting[task] = self.priority.get(), admitted
        self._admit()
        try:
            await admitted.wait()
        except BaseException:
            self._leave(task)
            raise

    async def __aexit__(self, *_: object) -> None:
        self._leave(trio.lowlevel.current_task())

    def _leave(self, task: trio.lowlevel.Task) -> None:
        self._waiting.pop(task, None)
        if task in self._holding:
            priority, since = self._holding.pop(task)
            now = trio.current_time()
            self._used[priority.is_check, priority.team] = self._use(priority) + now - since, now
        self._admit()

    def _use(self, priority: Priority) -> float:
        now = trio.current_time()
        seconds, when = self._used.get((priority.is_check, priority.team), (0, now))
        return float(seconds * 0.5 ** ((now - when) / _HALF_LIFE))

    def _admit(self) -> None:
        while len(self._holding) < self.cores:
            held = Counter(priority for priority, _ in self._holding.values())
            matches = sum(count for priority, count in held.items() if not priority.is_check)
            # While no match is in play, a match goes first, so that checks cannot starve them.
            checks_first = matches > 0 or self.cores == 1
            # Of the tasks that may run, the preferred kind goes first, then whoever holds the
            # fewest cores now, and then whoever has used least.
            ranks = {
                task: (priority.is_check != checks_first, held[priority], self.place(priority))
                for task, (priority, _) in self._waiting.items()
                if priority.is_check or matches < self.cores_for_matches
            }
            if not ranks:
                return
            task = min(ranks, key=lambda each: ranks[each])
            priority, admitted = self._waiting.pop(task)
            self._holding[task] = priority, trio.current_time()
            admitted.set()
