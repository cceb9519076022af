"""Sharing the machine's cores among the teams, a build, a trial or a match at a time."""

import enum
from collections import Counter
from contextvars import ContextVar
from typing import NamedTuple

import trio

_HALF_LIFE = 600.0  # Seconds in which half of a team's use is forgotten.
_HEAD_START = 60.0  # As if all had used so much. It lets fresh work go first for a few minutes.


class Urgency(enum.IntEnum):
    """Among the matches, each value is the factor by which a team's use counts."""

    CHECK = -1
    STAFF = 0
    FRESH = 1
    USUAL = 4


class Claim(NamedTuple):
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
        self.claim = ContextVar[Claim]("claim")  # A task sets it, and its children inherit it.
        self._waiting: dict[trio.lowlevel.Task, tuple[Claim, trio.Event]] = {}
        self._holding: dict[trio.lowlevel.Task, tuple[Claim, float]] = {}
        self._used: dict[tuple[bool, int], tuple[float, float]] = {}  # Seconds, and as of when.

    def place(self, claim: Claim) -> float:
        """The lowest goes first."""
        used = self._use(claim)
        return used if claim.is_check else (used + _HEAD_START) * claim.urgency

    async def __aenter__(self) -> None:
        task, admitted = trio.lowlevel.current_task(), trio.Event()
        self._waiting[task] = self.claim.get(), admitted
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
            (claim, since), now = self._holding.pop(task), trio.current_time()
            self._used[claim.is_check, claim.team] = self._use(claim) + now - since, now
        self._admit()

    def _use(self, claim: Claim) -> float:
        now = trio.current_time()
        seconds, when = self._used.get((claim.is_check, claim.team), (0, now))
        return float(seconds * 0.5 ** ((now - when) / _HALF_LIFE))

    def _admit(self) -> None:
        while len(self._holding) < self.cores:
            held = Counter(claim for claim, _ in self._holding.values())
            matches = sum(count for claim, count in held.items() if not claim.is_check)
            checks_first = matches > 0 or self.cores == 1
            turns = {
                task: (claim.is_check != checks_first, held[claim], self.place(claim))
                for task, (claim, _) in self._waiting.items()
                if claim.is_check or matches < max(1, self.cores - 1)
            }
            if not turns:
                return
            claim, admitted = self._waiting.pop(task := min(turns, key=turns.__getitem__))
            self._holding[task] = claim, trio.current_time()
            admitted.set()
