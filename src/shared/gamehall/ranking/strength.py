"""Strength within a class: who still has to play whom, and the share of points that follows."""

import math
import random
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from gamehall.ranking.pairer import Pairer
from gamehall.ranking.pairing import derived_number
from gamehall.ranking.ratings import Meeting, Rating, rate

_ADAPTIVE_SHARE = 0.6  # Of the matches, when they are chosen for what they tell.


class ClassSchedule:
    """About `each` matches for every player. Where they cannot all meet, fewer are chosen well."""

    def __init__(
        self, players: Sequence[str], played: Sequence[tuple[str, str, Sequence[int]]], each: int
    ) -> None:
        self._met = Counter(each[:2] for each in played)
        self._pairer = Pairer(sorted(players))
        self.note = self._pairer.note
        self._in_turn: list[tuple[str, str]] = []
        if len(players) <= each + 1:
            self._in_turn = list(further_meetings(players, self._met.elements(), each))[::-1]
            self.to_play = len(self._in_turn)
            return
        for result in played:
            self.note(*result)
        known, share = (
            {name for pair in self._met for name in pair},
            math.ceil(_ADAPTIVE_SHARE * each),
        )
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


def further_meetings(
    players: Sequence[str], played: Iterable[tuple[str, str]], each: int
) -> Iterator[tuple[str, str]]:
    """Until all have `each` matches.

    Everybody meets as many others as can be. A newcomer causes only its own matches.
    """
    met = Counter((min(pair), max(pair)) for pair in played)
    counts = Counter(name for pair in met.elements() for name in pair)
    order = sorted(players, key=lambda name: derived_number(0, name))
    shuffle = random.Random(0).shuffle
    while len(order) > 1 and counts[first := min(order, key=counts.__getitem__)] < each:
        shuffle(order)
        others = (name for name in order if name != first)
        second = min(
            others, key=lambda name: (met[min(first, name), max(first, name)], counts[name])
        )
        pair = (min(first, second), max(first, second))
        yield pair
        met[pair] += 1
        counts.update(pair)


def class_shares(
    copies: Sequence[int], meetings: Sequence[Meeting]
) -> list[tuple[float, float, Rating]]:
    """For each player, the share of rounds that it would win against the class, that share
    relative to the best one's, and its rating. `copies` says how many students each stands for.
    """
    ratings = rate(len(copies), meetings, range(len(copies)))
    elo = np.array([each.elo for each in ratings])
    shares = np.average(1 / (1 + 10 ** ((elo - elo[:, None]) / 400)), axis=1, weights=copies)
    return [(float(s), float(s / shares.max()), r) for s, r in zip(shares, ratings, strict=True)]
