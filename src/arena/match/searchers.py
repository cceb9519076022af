"""Built-in bots that search, each in a process of its own and so off the event loop."""

import contextlib
import itertools
import subprocess
import sys
from collections import defaultdict
from collections.abc import AsyncIterator

import msgspec
import trio

from arena.bots.levels import Level
from arena.rules.position import Cell, Position

_ANSWER_TIMEOUT = 600.0  # Far more than a process needs to compile the engine and think.


class SearcherFailure(Exception):
    """Not a `GamehallError`, which would be scored as the bot's `client_error`."""


class SearchOptions(msgspec.Struct, frozen=True):
    """The arguments of `make_strategy`."""

    level: Level
    think: float | None = None
    nodes: int | None = None
    seed: int | None = None


class Searcher:
    def __init__(self, process: trio.Process) -> None:
        self.pid = process.pid
        self._process = process

    async def choose(self, position: Position) -> tuple[Cell, Cell]:
        questions, answers = self._process.stdin, self._process.stdout
        assert questions is not None and answers is not None
        question = [position.size, position.me, position.opponent, position.excluded_cells()]
        with trio.move_on_after(_ANSWER_TIMEOUT), contextlib.suppress(trio.BrokenResourceError):
            await questions.send_all(msgspec.json.encode(question) + b"\n")
            if answer := await answers.receive_some():  # A pipe keeps so short a write whole.
                return msgspec.json.decode(answer, type=tuple[Cell, Cell])
        raise SearcherFailure(
            f"The built-in bot's process ended, or gave no answer in {_ANSWER_TIMEOUT:g} s."
        )

    async def aclose(self) -> None:
        self._process.kill()
        with trio.CancelScope(shield=True):
            await self._process.wait()
            for pipe in filter(None, (self._process.stdin, self._process.stdout)):
                await pipe.aclose()


class Searchers:
    """Keeps the processes between uses, since `strong` takes seconds to start."""

    def __init__(self) -> None:
        self._idle: defaultdict[SearchOptions, list[Searcher]] = defaultdict(list)

    @contextlib.asynccontextmanager
    async def borrow(self, options: SearchOptions) -> AsyncIterator[Searcher]:
        idle = self._idle[options]
        searcher = idle.pop() if idle else await _start(options)
        try:
            yield searcher
        except BaseException:  # It may still owe an answer.
            await searcher.aclose()
            raise
        idle.append(searcher)

    async def aclose(self) -> None:
        for searcher in itertools.chain(*self._idle.values()):
            await searcher.aclose()


async def _start(options: SearchOptions) -> Searcher:
    # -P keeps a student's own `arena.py` or `random.py` in the current folder off the path.
    command = [sys.executable, "-P", "-m", "arena.match.searcher_main"]
    try:
        process = await trio.lowlevel.open_process(
            [*command, msgspec.json.encode(options).decode()],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
    except OSError as error:
        raise SearcherFailure(f"The built-in bot's process did not start: {error}") from error
    return Searcher(process)
