"""The server's own bots. Those that search do it in worker processes, off the event loop."""

import contextlib
import itertools
import subprocess
import sys
from collections.abc import AsyncIterator

import msgspec
import trio

from arena.bots.levels import SEARCHING_LEVELS, Level, make_strategy
from arena.local import Chooser
from arena.rules import Cell, Position
from shared import system
from shared.errors import GamehallError

THINK = 0.5  # Seconds a turn.
_ANSWER_TIMEOUT = 300.0  # Far more than a worker needs to compile the engine and think.


class House:
    def __init__(self, seed: int | None) -> None:
        self._seeds = itertools.repeat(None) if seed is None else itertools.count(seed)
        self._free_cores = trio.CapacityLimiter(max(1, system.usable_cores() - 1))
        self._idle: dict[Level, list[trio.Process]] = {level: [] for level in SEARCHING_LEVELS}

    def chooser(self, level: Level) -> Chooser:
        if level in SEARCHING_LEVELS:
            return lambda position: self._search(level, position)
        strategy = make_strategy(level, seed=next(self._seeds))

        async def choose(position: Position) -> tuple[Cell, Cell]:
            return strategy(position)

        return choose

    async def warm_up(self, level: Level) -> None:
        """Start a worker, so that the first opponent does not wait for it to compile."""
        await self.chooser(level)(Position.start(3))

    async def _search(self, level: Level, position: Position) -> tuple[Cell, Cell]:
        async with self._free_cores:
            idle = self._idle[level]
            worker = idle.pop() if idle else await _start_worker(level)
            try:
                turn = await _consult(worker, position)
            except BaseException:
                await _stop(worker)
                raise
            idle.append(worker)
            return turn

    async def aclose(self) -> None:
        for worker in itertools.chain(*self._idle.values()):
            await _stop(worker)


@contextlib.asynccontextmanager
async def open_house(seed: int | None) -> AsyncIterator[House]:
    async with contextlib.aclosing(House(seed)) as house:
        yield house


async def _start_worker(level: Level) -> trio.Process:
    # -P keeps a student's own `arena.py` or `random.py` in the current folder off the path.
    command = [sys.executable, "-P", "-m", "arena.house_worker", level, str(THINK)]
    try:
        return await trio.lowlevel.open_process(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
    except OSError as error:
        raise GamehallError(f"The built-in bot's process did not start: {error}") from error


async def _consult(worker: trio.Process, position: Position) -> tuple[Cell, Cell]:
    assert worker.stdin is not None and worker.stdout is not None
    question = [position.size, position.me, position.opponent, position.excluded_cells()]
    with trio.move_on_after(_ANSWER_TIMEOUT), contextlib.suppress(trio.BrokenResourceError):
        await worker.stdin.send_all(msgspec.json.encode(question) + b"\n")
        if answer := await worker.stdout.receive_some():  # A pipe keeps so short a write whole.
            return msgspec.json.decode(answer, type=tuple[Cell, Cell])
    raise GamehallError("The built-in bot's process ended without an answer.")


async def _stop(worker: trio.Process) -> None:
    worker.kill()
    with trio.CancelScope(shield=True):
        await worker.wait()
        for pipe in filter(None, (worker.stdin, worker.stdout)):
            await pipe.aclose()
