"""Choosing the matches that tell most about the order of a field.

A match lowers the variance of every difference between two ratings by a known amount. That
matters for two bots as far as their order is in doubt. A match's worth is the sum over all twos.
"""

import math
from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from gamehall.ranking.pairing import FEWEST_EACH
from gamehall.ranking.ratings import Estimate, Vector, chance, estimate

Counts = NDArray[np.int64]

_SHARPNESS = 3  # How fast doubt falls with a lead, in its standard errors. Found by simulation.
_PAIR_EFFECT = 0.04  # Some bots suit each other, so each rematch tells this much less.
_REPEAT = 250  # From the same opening a rematch may only repeat the match, and counts as so many.
_BATCH = 10  # The ratings are fitted again when one bot in this many has been given a match.
_MARGIN = 1.15  # What choosing costs, over a field whose order is known beforehand.


def worth_of_matches(known: Estimate, met: Counts, *, anchored: bool = False) -> Vector:
    """For each two bots, who have `met` so often. If `anchored`, ratings count beside the order."""
    strengths, covariance = known
    lead, variance = strengths[:, None] - strengths, _between(covariance) + 1e-9
    doubt = np.exp(-_SHARPNESS * np.abs(lead) / np.sqrt(variance)) / variance
    np.fill_diagonal(doubt, 0)
    weights = np.diag(doubt.sum(axis=1) + anchored) - doubt
    likely = chance(lead / np.sqrt(1 + math.pi / 8 * variance))
    information = 2 * likely * (1 - likely) / (1 + _PAIR_EFFECT * met)
    gain = _between(covariance @ weights @ covariance)
    worth: Vector = information * gain / (1 + information * variance)
    np.fill_diagonal(worth, -np.inf)
    return worth


def _between(matrix: Vector) -> Vector:
    between: Vector = matrix.diagonal()[:, None] + matrix.diagonal() - 2 * matrix
    return between.clip(min=0)


class Matchmaker:
    """For bots that are numbered from 0. It never waits for a match in play."""

    def __init__(self, bots: int, *, fixed_openings: bool = False) -> None:
        self._staleness = _REPEAT if fixed_openings else 1
        self._won = np.zeros((bots, bots), np.int64)  # Rounds, by the row against the column.
        self._met = np.zeros((bots, bots), np.int64)
        self._known = estimate(bots, [])
        self._waiting: list[tuple[int, int]] = []

    def note(self, first: int, second: int, score: Sequence[int]) -> None:
        self._won[[first, second], [second, first]] += score
        self._met[[first, second], [second, first]] += 1

    def choose(self, in_play: Iterable[tuple[int, int]] = ()) -> tuple[int, int]:
        if not self._waiting:
            self._waiting = self._batch(self._worth(in_play))[::-1]
        return self._waiting.pop()

    def choose_for(self, bot: int, in_play: Iterable[tuple[int, int]]) -> tuple[int, int]:
        return self._sides(bot, int(self._worth(in_play)[bot].argmax()))

    @cached_property
    def enough(self) -> int:
        """The matches that rank as well as a round robin, for all that is known of the field."""
        bots, strengths = len(self._won), self._known.strengths
        round_robin = bots * (bots - 1) // 2
        likely = chance(strengths[:, None] - strengths)
        telling = ((4 * likely * (1 - likely)).sum() - bots) / 2  # As so many even matches.
        return min(round_robin, max(math.ceil(_MARGIN * telling), FEWEST_EACH * bots // 2))

    def _worth(self, in_play: Iterable[tuple[int, int]]) -> Vector:
        bots, won, met = len(self._won), self._won, self._met.copy()
        first, second = np.nonzero(np.triu(won + won.T))
        table = np.stack([first, second, won[first, second], won[second, first]], axis=1)
        spread = self._known.spread
        self._known = estimate(bots, table, spread=spread, guess=self._known.strengths)
        vars(self).pop("enough", None)  # It follows from what is known.
        busy = np.zeros(bots)
        for a, b in in_play:
            met[[a, b], [b, a]] += 1
            busy[[a, b]] += 1
        worth = worth_of_matches(self._known, met * self._staleness) / np.outer(1 + busy, 1 + busy)
        # Two bots that both fail to start have a match without a score, which teaches nothing.
        scoreless = np.where(won + won.T, 0, self._met).sum(axis=1)
        worth /= np.outer(1 + scoreless, 1 + scoreless)
        return worth

    def _batch(self, worth: Vector) -> list[tuple[int, int]]:
        pairs = []
        for a in np.argsort(-worth.max(axis=1), kind="stable"):
            if worth[a, b := worth[a].argmax()] > -np.inf:
                pairs.append(self._sides(int(a), int(b)))
                worth[[a, b], :] = worth[:, [a, b]] = -np.inf
            if len(pairs) * 2 * _BATCH >= len(worth):
                break
        return pairs

    def _sides(self, a: int, b: int) -> tuple[int, int]:
        return (a, b) if (a < b) == self._met[[a, b]].sum() % 2 else (b, a)
