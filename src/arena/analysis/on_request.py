"""Analysis that a visitor asks for: within fixed bounds, in a process, one match at a time.

Run as a module, this is that process.
"""

import subprocess
import sys

import msgspec
import trio

from arena.analysis.review import make_judge, review_round
from arena.analysis.stored import analysis_statement
from arena.bots.budget import Budget
from arena.bots.levels import has_engine
from arena.match.results import MatchRecord, RoundRecord
from arena.records import matches as records
from gamehall.errors import GamehallError
from gamehall.storage.database import Database

MAX_WAITING = 100
MAX_ROUNDS = 4
_THINK = 0.05  # Seconds for a position.
_MOST_THINKING = 10.0  # For a match.
_PATIENCE = 120.0  # The first time, the engine must be compiled.


class Reviewer:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._turn = trio.Lock()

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
            results = await _in_a_process(match.settings.size, rounds) if rounds else []
            pairs = zip(rounds, results, strict=True)
            await self._database.commit(
                *(analysis_statement(match.id, r.number, a) for r, a in pairs)
            )


async def _in_a_process(size: int, rounds: list[RoundRecord]) -> list[msgspec.Raw]:
    with trio.move_on_after(_PATIENCE):
        done = await trio.run_process(
            [sys.executable, "-P", "-m", __name__],
            stdin=msgspec.json.encode((size, rounds)),
            capture_stdout=True,
            stderr=subprocess.DEVNULL,
            check=False,
        )
        if done.returncode == 0:
            return msgspec.json.decode(done.stdout, type=list[msgspec.Raw])
    raise GamehallError(f"the engine failed, or took over {_PATIENCE:g} s")


def _main() -> None:
    size, rounds = msgspec.json.decode(sys.stdin.buffer.read(), type=tuple[int, list[RoundRecord]])
    positions = sum(len(each.turns) + 1 for each in rounds)
    budget = Budget.within(min(_THINK, _MOST_THINKING / positions), None)
    judge = make_judge(size, budget, use_engine=has_engine())
    sys.stdout.buffer.write(msgspec.json.encode([review_round(r, size, judge) for r in rounds]))


if __name__ == "__main__":
    _main()
