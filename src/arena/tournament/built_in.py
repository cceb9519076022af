"""Built-in bots as entrants.

They are off the clock and count positions instead of seconds, so they are the same opponent on
any machine.
"""

import contextlib
from collections.abc import AsyncIterator

from arena.bots.levels import SEARCHING_LEVELS, Level, make_strategy
from arena.match.local import Chooser, instant
from arena.match.searchers import Searchers, SearchOptions
from arena.rules.position import Position
from gamehall.launch import processes
from gamehall.launch.processes import Cores


@contextlib.asynccontextmanager
async def open_chooser(
    searchers: Searchers, level: Level, *, nodes: int | None, seed: int, cores: Cores
) -> AsyncIterator[Chooser]:
    if level not in SEARCHING_LEVELS:
        yield instant(make_strategy(level, seed=seed))
        return
    async with searchers.borrow(SearchOptions(level, nodes=nodes, seed=0)) as searcher:
        processes.keep_to(searcher.pid, cores)
        await searcher.choose(Position.start(3))  # It is ready before any opponent waits.
        yield searcher.choose
