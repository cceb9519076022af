"""Analysis that a visitor asks for: within fixed bounds, in a process, one match at a time.

Run as a module, this is that process. It prints a newline for each position that it has judged,
and then the result.
"""

import subprocess
import sys
from dataclasses import dataclass
from functools import partial

import msgspec
import trio

from arena.analysis.review import make_judge, review_round
from arena.analysis.stored import analysis_statement
from arena.bots.budget import Budget
from arena.bots.evaluation import Evaluation
from arena.bots.levels import has_engine
from arena.match.results import MatchRecord, RoundRecord
from arena.records import matches as records
from arena.rules.position import Position
from gamehall.errors import GamehallError
from gamehall.storage.database import Database

MAX_WAITING = 100
MAX_ROUNDS = 4
_THINK = 0.05  # Seconds for a position.
_MOST_THINKING = 10.0  # For a match.
_PATIENCE = 120.0  # The first time, the engine must be compiled.


@dataclass
class Progress:
    waiting: bool = True  # For the engine, which has another match.
    judged: int = 0
    positions: int = 0


class Reviewer:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._turn = trio.Lock()
        self._in_hand: dict[int, Progress] = {}

    def progress(self, match_id: int) -> Progress:
        return self._in_hand.get(match_id, Progress(waiting=bool(self._in_hand)))

    @property
    def is_busy(self) -> bool:
        return self._turn.statistics().tasks_waiting >= MAX_WAITING

    async def review(self, match: MatchRecord) -> None:
        """Stores the analysis of the first rounds, unless there is one."""
        query = "SELECT 1 FROM analyses WHERE match = ? LIMIT 1"
        async with self._turn:
            if await self._database.read(lambda db: db.execute(query, (match.id,)).fetchall()):
                return
            rounds = await self._database.read(
                lambda db: list(records.rounds_of(db, match.id, limit=MAX_ROUNDS))
            )
            progress = Progress(waiting=False, positions=_positions(rounds))
            self._in_hand[match.id] = progress
            try:
                size = match.settings.size
                results = await _in_a_process(size, rounds, progress) if rounds else []
            finally:
                del self._in_hand[match.id]
            pairs = zip(rounds, results, strict=True)
            await self._database.commit(
                *(analysis_statement(match.id, r.number, a) for r, a in pairs)
            )


def _positions(rounds: list[RoundRecord]) -> int:
    return sum(len(each.turns) + 1 for each in rounds)


async def _in_a_process(
    size: int, rounds: list[RoundRecord], progress: Progress
) -> list[msgspec.Raw]:
    run = partial(
        trio.run_process,
        [sys.executable, "-P", "-m", __name__],
        stdin=msgspec.json.encode((size, rounds)),
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        check=False,
    )
    output = bytearray()
    with trio.move_on_after(_PATIENCE):
        async with trio.open_nursery() as nursery:
            process = await nursery.start(run)
            async with process.stdout:
                async for data in process.stdout:
                    output += data
                    progress.judged += data.count(b"\n")
        if process.returncode == 0:
            return msgspec.json.decode(output, type=list[msgspec.Raw])
    raise GamehallError(f"the engine failed, or took over {_PATIENCE:g} s")


def _main() -> None:
    size, rounds = msgspec.json.decode(sys.stdin.buffer.read(), type=tuple[int, list[RoundRecord]])
    budget = Budget.within(min(_THINK, _MOST_THINKING / _positions(rounds)), None)
    evaluate = make_judge(size, budget, use_engine=has_engine())

    def judge(position: Position) -> Evaluation:
        evaluation = evaluate(position)
        print(flush=True)
        return evaluation

    sys.stdout.buffer.write(msgspec.json.encode([review_round(r, size, judge) for r in rounds]))


if __name__ == "__main__":
    _main()
