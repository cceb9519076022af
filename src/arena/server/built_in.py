"""The server's own bots. Those that search take turns with the spare cores."""

import itertools

import trio

from arena.bots.levels import SEARCHING_LEVELS, Level, make_strategy
from arena.match.local import Chooser, instant
from arena.match.searchers import Searchers, SearchOptions
from arena.rules.position import Cell, Position
from gamehall import system
from gamehall.errors import GamehallError
from gamehall.launch.helpers import HelperFailure

THINK = 0.5  # Seconds a turn.
_MATCHES_PER_CORE = 20  # That visitors may ask for. People take some seconds over a turn.


class BuiltInBots:
    def __init__(self, seed: int | None) -> None:
        self._seeds = itertools.repeat(None) if seed is None else itertools.count(seed)
        self._free_cores = trio.CapacityLimiter(max(1, system.usable_cores() - 1))
        self.most_matches = _MATCHES_PER_CORE * self._free_cores.total_tokens
        self._searchers = Searchers()

    def chooser(self, level: Level) -> Chooser:
        if level in SEARCHING_LEVELS:
            return lambda position: self._search(level, position)
        return instant(make_strategy(level, seed=next(self._seeds)))

    async def warm_up(self, level: Level) -> None:
        """Start a process, so that the first opponent does not wait for it to compile."""
        await self.chooser(level)(Position.start(3))

    async def _search(self, level: Level, position: Position) -> tuple[Cell, Cell]:
        try:
            async with (
                self._free_cores,
                self._searchers.borrow(SearchOptions(level, THINK)) as searcher,
            ):
                return await searcher.choose(position)
        except HelperFailure as error:
            raise GamehallError(str(error)) from error

    async def aclose(self) -> None:
        await self._searchers.aclose()
