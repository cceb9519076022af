"""The next match of an adaptive tournament, and when it has played enough."""

import itertools
import math
from collections import Counter
from collections.abc import Iterable, Mapping

import trio

from gamehall.contest.pairer import Pairer
from gamehall.contest.tournament.plan import Plan
from gamehall.ranking.pairing import Pairing, derived_number
from gamehall.ranking.scores import MatchScore

_STARTING_TIME = 1.0  # Seconds that a match's bots take to start, which its record does not count.


class AdaptiveSchedule:
    def __init__(self, plan: Plan, outcomes: Mapping[int, MatchScore], seconds_used: float) -> None:
        """`outcomes` is the store's own, and grows while the tournament is played."""
        names = sorted(plan.names, key=lambda name: derived_number(plan.seed, "lot", name))
        self._pairer = Pairer(names, fixed_openings=plan.match["openings"] == "fixed")
        self._outcomes = outcomes
        self._ids = itertools.count(max(outcomes, default=0) + 1)
        self._begun = len(outcomes)
        self._unnoted = set(outcomes)  # The matches whose results the pairer has not been told.
        self._budget = plan.matches
        self._time_limit = None if plan.matches else plan.time_limit
        self._began = trio.current_time() - seconds_used

        # Whoever is new in a field that has played first catches up with the average.
        played = Counter(name for outcome in outcomes.values() for name in outcome.players)
        average = played.total() // max(1, len(played))
        self._pairer.catch_up([name for name in names if name not in played], average)

    @property
    def expected(self) -> int:
        """The number of matches in all, as far as it is known now."""
        if self._time_limit is None:
            return max(self._begun, self._budget or self._pairer.enough)
        share_used = (trio.current_time() - self._began) / self._time_limit
        if self._begun and share_used >= 1:
            return self._begun
        return max(self._begun + 1, math.ceil(len(self._outcomes) / max(share_used, 1e-6)))

    async def next(self) -> Pairing | None:
        """`None` when enough matches have begun."""
        ended = [match_id for match_id in self._unnoted if match_id in self._outcomes]
        for match_id in sorted(ended):
            self._unnoted.remove(match_id)
            outcome = self._outcomes[match_id]
            self._pairer.note_result(outcome.players[0], outcome.players[1], outcome.round_points)
        players = await self._pairer.choose()  # This also brings `expected` up to date.
        if self.expected <= self._begun:
            return None
        match_id = next(self._ids)
        self._begun += 1
        self._unnoted.add(match_id)
        return Pairing(match_id, 1, players)


def seconds_played(times: Iterable[tuple[float, float]]) -> float:
    """How long matches with these starts and ends took, without the pauses between runs."""
    total, reached = 0.0, 0.0
    for started, ended in times:
        total += max(0, ended - max(reached, started - _STARTING_TIME))
        reached = max(reached, ended)
    return total
