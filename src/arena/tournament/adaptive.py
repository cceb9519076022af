"""The next match of an adaptive tournament, and when it has played enough."""

import itertools
import math
import sqlite3
from collections import Counter
from collections.abc import Mapping

import trio

from arena.tournament.plan import Plan
from gamehall.ranking.adaptive import Matchmaker
from gamehall.ranking.pairing import Pairing, derived_number
from gamehall.ranking.scores import MatchScore

_STARTING_TIME = 1.0  # Of a match's bots, which its record does not count.


class AdaptivePairings:
    def __init__(self, plan: Plan, outcomes: Mapping[int, MatchScore], seconds_used: float) -> None:
        self._names = sorted(plan.names, key=lambda name: derived_number(plan.seed, "lot", name))
        self._index = {name: number for number, name in enumerate(self._names)}
        self._outcomes = outcomes
        self._matchmaker = Matchmaker(
            len(self._names), fixed_openings=plan.match.openings == "fixed"
        )
        self._ids = itertools.count(max(outcomes, default=0) + 1)
        self._in_play: dict[int, tuple[int, int]] = {}
        self._budget, self._time = plan.matches, None if plan.matches else plan.limits[1]
        self._began = trio.current_time() - seconds_used
        for outcome in outcomes.values():
            self._note(outcome)
        # Whoever is new in a field that has played first catches up with the average.
        had = Counter(name for outcome in outcomes.values() for name in outcome.players)
        behind = range(had.total() // max(1, len(had)))
        self._catching_up = [name for _ in behind for name in self._names if name not in had]

    @property
    def _begun(self) -> int:
        return len(self._outcomes) + sum(each not in self._outcomes for each in self._in_play)

    @property
    def expected(self) -> int:
        begun = self._begun
        if self._time is None:
            return max(begun, self._budget or self._matchmaker.enough)
        share = (trio.current_time() - self._began) / self._time
        if begun and share >= 1:
            return begun
        return max(begun + 1, math.ceil(len(self._outcomes) / max(share, 1e-6)))

    async def next(self) -> Pairing | None:
        for ended in self._in_play.keys() & self._outcomes.keys():
            del self._in_play[ended]
            self._note(self._outcomes[ended])
        # For a large field a choice may take a moment, in which other matches have clocks running.
        pair = await trio.to_thread.run_sync(self._choose, [*self._in_play.values()])
        if self.expected <= self._begun:
            return None
        self._in_play[number := next(self._ids)] = pair
        return Pairing(number, 1, (self._names[pair[0]], self._names[pair[1]]))

    def _choose(self, in_play: list[tuple[int, int]]) -> tuple[int, int]:
        if self._catching_up:
            return self._matchmaker.choose_for(self._index[self._catching_up.pop()], in_play)
        return self._matchmaker.choose(in_play)

    def _note(self, outcome: MatchScore) -> None:
        first, second = (self._index[name] for name in outcome.players)
        self._matchmaker.note(first, second, outcome.score)


def seconds_played(matches: sqlite3.Connection) -> float:
    """In earlier runs, without the pauses between them."""
    rows = matches.execute("SELECT started, ended FROM matches ORDER BY started").fetchall()
    total, reached = 0.0, 0.0
    for started, ended in rows:
        total += max(0, ended - max(reached, started - _STARTING_TIME))
        reached = max(reached, ended)
    return total
