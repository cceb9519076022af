"""Built-in bots as entrants. They are off the clock and count positions instead of seconds, so
they are the same opponent on any machine. Run as a program, this is one that searches.
"""

import contextlib
import subprocess
import sys
from collections import defaultdict
from collections.abc import AsyncIterator
from typing import cast

import msgspec
import trio

from arena.bots.levels import SEARCHING_LEVELS, Level, make_strategy
from arena.local import Chooser
from arena.rules import Cell, Position
from arena.tournament.launch import processes
from arena.tournament.launch.processes import Cores

NODES: dict[Level, int] = {"search": 20_000, "strong": 100_000}

_Question = tuple[int, Cell, Cell, list[Cell]]
_Searcher = subprocess.Popen[bytes]


class BuiltInFailure(Exception):
    """Not a `GamehallError`, which would be scored as the bot's `client_error`."""


class BuiltIns:
    """Searching processes are kept between matches, since `strong` takes seconds to start."""

    def __init__(self) -> None:
        self._idle: defaultdict[tuple[Level, int], list[_Searcher]] = defaultdict(list)

    @contextlib.asynccontextmanager
    async def chooser(
        self, level: Level, *, nodes: int | None, seed: int, cores: Cores
    ) -> AsyncIterator[Chooser]:
        if level not in SEARCHING_LEVELS:
            strategy = make_strategy(level, seed=seed)

            async def choose(position: Position) -> tuple[Cell, Cell]:
                return strategy(position)

            yield choose
            return
        key = (level, nodes or NODES[level])
        searcher = self._idle[key].pop() if self._idle[key] else _start(*key, cores)
        try:
            await _ask(searcher, Position.start(3))  # It is ready before any opponent waits.
            processes.keep_to(searcher.pid, cores)
            yield lambda position: _ask(searcher, position)
        except BaseException:
            _stop(searcher)
            raise
        self._idle[key].append(searcher)

    def close(self) -> None:
        for searchers in self._idle.values():
            while searchers:
                _stop(searchers.pop())


def _start(level: Level, nodes: int, cores: Cores) -> _Searcher:
    command = [sys.executable, "-P", "-m", __name__, level, str(nodes)]
    return processes.spawn(command, cores=cores, stdin=subprocess.PIPE, stderr=subprocess.DEVNULL)


def _stop(searcher: _Searcher) -> None:
    with searcher:
        searcher.kill()


async def _ask(searcher: _Searcher, position: Position) -> tuple[Cell, Cell]:
    assert searcher.stdin is not None and searcher.stdout is not None
    question = (position.size, position.me, position.opponent, position.excluded_cells())
    with contextlib.suppress(OSError):
        searcher.stdin.write(msgspec.json.encode(question) + b"\n")
        if answer := await processes.read_pipe(searcher.stdout):
            return msgspec.json.decode(answer, type=tuple[Cell, Cell])
    await trio.lowlevel.checkpoint()
    raise BuiltInFailure("a built-in bot's process ended without an answer")


def _serve(level: str, nodes: str) -> None:
    strategy = make_strategy(cast(Level, level), nodes=int(nodes), seed=0)
    for line in sys.stdin.buffer:
        size, me, opponent, excluded = msgspec.json.decode(line, type=_Question)
        cells = strategy(Position.of(size, me=me, opponent=opponent, excluded=excluded))
        sys.stdout.buffer.write(msgspec.json.encode(cells, enc_hook=int))
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    _serve(*sys.argv[1:])
