"""Giving each match a core of its own, also among several runners on one machine."""

import contextlib
from collections import Counter
from collections.abc import AsyncIterator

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


class CorePool:
    def __init__(self, *, may_share: bool) -> None:
        """Without `may_share`, a match waits for a free core."""
        self._may_share = may_share
        self._cores = processes.physical_cores()[::-1]  # The first tends to serve interrupts.
        self._users: Counter[Cores] = Counter()

    @contextlib.asynccontextmanager
    async def claim(self) -> AsyncIterator[Cores]:
        with contextlib.ExitStack() as stack:
            while (cores := self._take(stack)) is None:  # noqa: ASYNC110 - others hold the locks.
                await trio.sleep(_POLL)
            self._users[cores] += 1
            try:
                yield cores
            finally:
                self._users[cores] -= 1

    def _take(self, stack: contextlib.ExitStack) -> Cores | None:
        if not processes.CAN_CONFINE:
            return frozenset()
        for cores in self._cores:
            with contextlib.suppress(BlockingIOError):
                if not self._users[cores]:
                    stack.enter_context(machine_lock(f"core-{min(cores)}"))
                    return cores
        return min(self._cores, key=self._users.__getitem__) if self._may_share else None
