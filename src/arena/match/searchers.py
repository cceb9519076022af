"""Built-in bots that search, each in a process of its own and so off the event loop."""

import contextlib
from collections.abc import AsyncIterator

import msgspec

from arena.bots.levels import Level
from arena.rules.position import Cell, Position
from gamehall.launch.helpers import Helper, HelperPool


class SearchOptions(msgspec.Struct, frozen=True):
    """The arguments of `make_strategy`."""

    level: Level
    think: float | None = None
    nodes: int | None = None
    seed: int | None = None


class Searcher:
    def __init__(self, helper: Helper) -> None:
        self.pid = helper.pid
        self._helper = helper

    async def choose(self, position: Position) -> tuple[Cell, Cell]:
        question = [position.size, position.me, position.opponent, position.excluded_cells()]
        answer = await self._helper.ask(msgspec.json.encode(question))
        return msgspec.json.decode(answer, type=tuple[Cell, Cell])


class Searchers:
    def __init__(self) -> None:
        self._pool = HelperPool("arena.match.searcher_main")

    @contextlib.asynccontextmanager
    async def borrow(self, options: SearchOptions) -> AsyncIterator[Searcher]:
        async with self._pool.borrow(msgspec.json.encode(options).decode()) as helper:
            yield Searcher(helper)

    async def aclose(self) -> None:
        await self._pool.aclose()
