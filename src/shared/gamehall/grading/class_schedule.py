"""The matches within a class that a grade still needs."""

import math
from collections import Counter
from collections.abc import Sequence

from gamehall.grading.pairer import Pairer
from gamehall.ranking.strength import further_meetings

_ADAPTIVE_SHARE = 0.6  # Of the matches, when they are chosen for what they tell.


class ClassSchedule:
    """About `each` matches for every player. Where they cannot all meet, fewer are chosen well."""

    def __init__(
        self, players: Sequence[str], played: Sequence[tuple[str, str, Sequence[int]]], each: int
    ) -> None:
        self._met = Counter((first, second) for first, second, _ in played)
        self._pairer = Pairer(sorted(players))
        self.note = self._pairer.note
        self._in_turn: list[tuple[str, str]] = []
        if len(players) <= each + 1:
            self._in_turn = list(further_meetings(players, self._met.elements(), each))[::-1]
            self.to_play = len(self._in_turn)
            return
        for result in played:
            self.note(*result)
        known = {name for pair in self._met for name in pair}
        share = math.ceil(_ADAPTIVE_SHARE * each)
        if known and len(played) >= share * len(known) // 2:  # The others have had theirs.
            self._pairer.newcomers = sorted({*players} - known) * share
        self.to_play = max(share * len(players) // 2 - len(played), len(self._pairer.newcomers))

    async def choose(self) -> tuple[str, str, int]:
        """Two players, and how often they have met before."""
        first, second = (
            self._in_turn.pop() if self._in_turn else sorted(await self._pairer.choose())
        )
        self._met[first, second] += 1
        return first, second, self._met[first, second] - 1
