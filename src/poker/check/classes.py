"""Checking many submissions at once."""

import contextlib
from collections.abc import AsyncIterator, Iterable
from pathlib import Path

import psutil
import structlog
import trio

from gamehall import system
from gamehall.launch.launcher import Launcher, open_launcher
from poker.settings import PokerLaunchSettings

log = structlog.get_logger()

_MOST_AT_ONCE = 30  # Most of a check is waiting, so this is far more than there are cores.
_USUAL_MEMORY = 256 * 1024**2
_DESCRIPTORS = 400  # For one check.


@contextlib.asynccontextmanager
async def open_checking(
    settings: PokerLaunchSettings, jobs: int | None, hidden: Iterable[Path]
) -> AsyncIterator[tuple[Launcher, trio.CapacityLimiter, int]]:
    """A launcher, a bound on the work that needs a core, and how many to check at once."""
    jobs = jobs or min(
        _MOST_AT_ONCE,
        15 * system.usable_cores(),
        psutil.virtual_memory().available // _USUAL_MEMORY,
    )
    jobs = max(
        1, min(jobs, system.raise_descriptor_limit(_DESCRIPTORS * (jobs + 1)) // _DESCRIPTORS - 1)
    )
    async with open_launcher(settings, hidden=hidden) as launcher:
        if launcher.warning is not None:
            log.warning("no sandbox", hint=launcher.warning)
        yield (
            launcher,
            trio.CapacityLimiter(system.usable_cores()),
            jobs if launcher.sandboxed else 1,
        )
