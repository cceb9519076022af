"""The next match of an adaptive tournament, and when it has played enough."""

import itertools
import math
import sqlite3
from collections import Counter
from collections.abc import Mapping

import trio

from arena.tournament.plan import Plan
from gamehall.grading.pairer import Pairer
from gamehall.ranking.pairing import Pairing, derived_number
from gamehall.ranking.scores import MatchScore

_STARTING_TIME = 1.0  # Of a match's bots, which its record does not count.


class AdaptivePairings:
    def __init__(self, plan: Plan, outcomes: Mapping[int, MatchScore], seconds_used: float) -> None:
        names = sorted(plan.names, key=lambda name: derived_number(plan.seed, "lot", name))
        self._pairer = Pairer(names, fixed_openings=plan.match.openings == "fixed")
        self._outcomes = outcomes
        self._ids = itertools.count(max(outcomes, default=0) + 1)
        self._unnoted = set(outcomes)  # And those in play.
        self._budget, self._time = plan.matches, None if plan.matches else plan.limits[1]
        self._began = trio.current_time() - seconds_used
        # Whoever is new in a field that has played first catches up with the average.
        had = Counter(name for outcome in outcomes.values() for name in outcome.players)
        behind = had.total() // max(1, len(had))
        self._pairer.newcomers = [name for name in names if name not in had] * behind

    @property
    def _begun(self) -> int:
        return len(self._outcomes) + sum(each not in self._outcomes for each in self._unnoted)

    @property
    def expected(self) -> int:
        begun = self._begun
        if self._time is None:
            return max(begun, self._budget or self._pairer.matchmaker.enough)
        share = (trio.current_time() - self._began) / self._time
        if begun and share >= 1:
            return begun
        return max(begun + 1, math.ceil(len(self._outcomes) / max(share, 1e-6)))

    async def next(self) -> Pairing | None:
        for ended in sorted(each for each in self._unnoted if each in self._outcomes):
            self._unnoted.remove(ended)
            self._pairer.note(*self._outcomes[ended].players, self._outcomes[ended].score)
        players = await self._pairer.choose()
        if self.expected <= self._begun:
            return None
        self._unnoted.add(number := next(self._ids))
        return Pairing(number, 1, players)


def seconds_played(matches: sqlite3.Connection) -> float:
    """In earlier runs, without the pauses between them."""
    rows = matches.execute("SELECT started, ended FROM matches ORDER BY started").fetchall()
    total, reached = 0.0, 0.0
    for started, ended in rows:
        total += max(0, ended - max(reached, started - _STARTING_TIME))
        reached = max(reached, ended)
    return total
