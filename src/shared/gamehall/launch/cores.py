"""Giving each match a core of its own, also among several runners on one machine."""

import contextlib
from collections import defaultdict
from collections.abc import AsyncIterator, Iterable

import trio

from gamehall import system
from gamehall.launch import processes
from gamehall.launch.locks import machine_lock
from gamehall.launch.processes import Cores

Slots = contextlib.AbstractAsyncContextManager[None]  # Entered by whatever needs a core.

_SPARE_FROM = 5  # With this many cores, refereeing and reading output deserve one of them.
_POLL = 0.05


def available_cores() -> int:
    return min(len(processes.physical_cores()), system.usable_cores())


def default_jobs() -> int:
    cores = available_cores()
    if not processes.CAN_CONFINE:  # Both bots of a match may be running.
        return max(1, cores // 2)
    return cores - (cores >= _SPARE_FROM)


class CoreClaim:
    """A match's hold on a core."""

    def __init__(self, cores: Cores, others: Iterable["CoreClaim"]) -> None:
        self.cores = cores
        self.decided = False  # No clock runs any more, so the next match may get ready there.
        self.gone = trio.Event()
        self._leaving = [other.gone for other in others if other.decided]

    async def vacated(self) -> None:
        """Wait until nothing is left of the match before."""
        for gone in self._leaving:
            await gone.wait()


class CorePool:
    def __init__(self, *, may_share: bool) -> None:
        """Without `may_share`, a match waits for a free core."""
        self._may_share = may_share
        self._cores = processes.physical_cores()[::-1]  # The first tends to serve interrupts.
        self._claims: defaultdict[Cores, set[CoreClaim]] = defaultdict(set)
        self._locks: dict[Cores, contextlib.ExitStack] = {}

    @contextlib.asynccontextmanager
    async def claim(self) -> AsyncIterator[CoreClaim]:
        while (cores := self._take()) is None:  # noqa: ASYNC110 - others hold the locks.
            await trio.sleep(_POLL)
        claims = self._claims[cores]
        claims.add(claim := CoreClaim(cores, claims))
        try:
            yield claim
        finally:
            claims.remove(claim)
            claim.gone.set()
            if not claims and cores in self._locks:
                self._locks.pop(cores).close()

    def _take(self) -> Cores | None:
        if not processes.CAN_CONFINE:
            return frozenset()
        for cores in self._cores:
            if not self._playing(cores) and self._lock(cores):
                return cores
        return min(self._cores, key=self._playing) if self._may_share else None

    def _playing(self, cores: Cores) -> int:
        return sum(not claim.decided for claim in self._claims[cores])

    def _lock(self, cores: Cores) -> bool:
        if cores not in self._locks:
            with contextlib.suppress(BlockingIOError), contextlib.ExitStack() as stack:
                stack.enter_context(machine_lock(f"core-{min(cores)}"))
                self._locks[cores] = stack.pop_all()
        return cores in self._locks
