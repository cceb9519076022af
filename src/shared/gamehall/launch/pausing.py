"""Keeping a bot off the core while its opponent thinks.

A pause makes some blocking calls fail with EINTR, which a simple C bot does not expect. So a bot
with one thread is left alone until it has been seen to run out of turn.
"""

import time
from collections.abc import Mapping

import trio

from gamehall.launch import processes
from gamehall.launch.running import Running

_INTERVAL = 0.04
_TOLERANCE = 0.002  # Seconds of CPU: enough to get back to reading after an answer.
_SIGHTINGS = 2  # One may be a hiccup of a virtual machine, charged to whichever process ran.


class Pauser:
    def __init__(self, process: Running) -> None:
        self._process = process
        self._sightings = 0
        self._used: dict[int, float] | None = None  # While it waits: CPU time by process.
        self._held_at = 0.0

    def hold(self) -> None:
        self._held_at, self._used = time.monotonic(), self._cpu_times()
        self._pause_if_restless()

    def check(self) -> None:
        if self._used is not None:
            self._notice()
            self._pause_if_restless()

    def release(self) -> None:
        # In a shorter wait, it cannot have used too much.
        if self._used is not None and time.monotonic() - self._held_at > _TOLERANCE:
            self._notice()
        self._used = None
        if self._process.paused:
            self._process.set_paused(paused=False)

    def _cpu_times(self) -> dict[int, float]:
        return {pid: processes.cpu_seconds(pid) for pid in self._process.known_members}

    def _notice(self) -> None:
        """A process that has only now been found brings its past along, which does not count."""
        assert self._used is not None
        before, self._used = self._used, self._cpu_times()
        gain = sum(now - before.get(pid, now) for pid, now in self._used.items())
        self._sightings += gain > _TOLERANCE

    def _pause_if_restless(self) -> None:
        if self._process.threads > 1:
            self._sightings = _SIGHTINGS
        if self._sightings >= _SIGHTINGS and processes.CAN_CONFINE:
            self._process.set_paused(paused=True)


async def watch(pausers: Mapping[int, Pauser]) -> None:
    """Runs for as long as a match does. Bots may come and go in `pausers` meanwhile."""
    while True:
        await trio.sleep(_INTERVAL)
        for pauser in pausers.values():
            pauser.check()
