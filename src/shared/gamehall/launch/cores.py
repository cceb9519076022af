"""Giving each match a core of its own, also among several runners on one machine."""

import contextlib
from collections import defaultdict
from collections.abc import AsyncIterator, Iterable

import trio

from gamehall import system
from gamehall.launch import processes
from gamehall.launch.locks import machine_lock
from gamehall.launch.processes import Cores

# A bound on the work that runs at once, such as a capacity limiter. Work enters it to get a turn.
Slots = contextlib.AbstractAsyncContextManager[None]

_SPARE_FROM = 5  # With this many cores, refereeing and reading output deserve one of them.
_POLL = 0.05


def available_cores() -> int:
    return min(len(processes.physical_cores()), system.usable_cores())


def default_jobs() -> int:
    cores = available_cores()
    if not processes.CAN_CONFINE:  # Both bots of a match may be running.
        return max(1, cores // 2)
    if cores >= _SPARE_FROM:
        return cores - 1
    return cores


class CoreClaim:
    """A match's hold on a core."""

    def __init__(self, cores: Cores, others: Iterable["CoreClaim"]) -> None:
        self.cores = cores
        self.decided = False  # No clock runs any more, so the next match may get ready there.
        self.gone = trio.Event()  # It is set when the match's processes have left the core.
        self._leaving = [other.gone for other in others if other.decided]

    async def vacated(self) -> None:
        """Wait until nothing is left of the match before."""
        for gone in self._leaving:
            await gone.wait()


class CorePool:
    def __init__(self, *, may_share: bool) -> None:
        """Without `may_share`, a match waits for a free core."""
        self._may_share = may_share
        # The first core tends to serve interrupts, so it is given out last.
        self._cores = processes.physical_cores()[::-1]
        self._claims: defaultdict[Cores, set[CoreClaim]] = defaultdict(set)
        self._locks: dict[Cores, contextlib.ExitStack] = {}

    @contextlib.asynccontextmanager
    async def claim(self) -> AsyncIterator[CoreClaim]:
        # Another process may hold a core's lock, and no event tells us when it lets go.
        while (cores := self._choose()) is None:  # noqa: ASYNC110
            await trio.sleep(_POLL)
        claims = self._claims[cores]
        claim = CoreClaim(cores, others=claims)
        claims.add(claim)
        try:
            yield claim
        finally:
            claims.remove(claim)
            claim.gone.set()
            if not claims and cores in self._locks:
                self._locks.pop(cores).close()

    def _choose(self) -> Cores | None:
        if not processes.CAN_CONFINE:
            return frozenset()
        for cores in self._cores:
            if not self._playing(cores) and self._lock(cores):
                return cores
        if self._may_share:
            return min(self._cores, key=self._playing)
        return None

    def _playing(self, cores: Cores) -> int:
        """How many matches on this core are not decided yet."""
        return len([claim for claim in self._claims[cores] if not claim.decided])

    def _lock(self, cores: Cores) -> bool:
        """Take the core from other runners on this machine. False if one of them has it."""
        if cores not in self._locks:
            stack = contextlib.ExitStack()
            try:
                stack.enter_context(machine_lock(f"core-{min(cores)}"))
            except BlockingIOError:
                return False
            self._locks[cores] = stack
        return True
