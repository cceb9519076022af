"""Choosing the matches that tell most about the order of a field.

A match lowers the variance of every difference between two ratings by a known amount. That
matters for two bots as far as their order is in doubt. A match's worth is the sum over all twos.
"""

import math
from collections.abc import Iterable, Sequence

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
# Two matches whose worth differs by less than this share are equally good. Processors round
# differently in the last digits, and that must not decide which match is played.
_TIE = 1e-7


def _worth_of_matches(known: Estimate, met: Counts) -> Vector:
    """A matrix with a row and a column for each bot."""
    strengths, covariance = known
    lead, variance = strengths[:, None] - strengths, _between(covariance) + 1e-9
    doubt = np.exp(-_SHARPNESS * np.abs(lead) / np.sqrt(variance)) / variance
    np.fill_diagonal(doubt, 0)
    weights = np.diag(doubt.sum(axis=1)) - doubt
    likely = chance(lead / np.sqrt(1 + math.pi / 8 * variance))
    information = 2 * likely * (1 - likely) / (1 + _PAIR_EFFECT * met)
    gain = _between(covariance @ weights @ covariance)
    worth: Vector = information * gain / (1 + information * variance)
    np.fill_diagonal(worth, -np.inf)
    return worth


def _between(matrix: Vector) -> Vector:
    between: Vector = matrix.diagonal()[:, None] + matrix.diagonal() - 2 * matrix
    return between.clip(min=0)


def _first_best(worth: Vector) -> int:
    """The lowest index among those that tie for the largest value."""
    best = worth.max()
    return int(np.argmax(worth >= best - _TIE * abs(best)))


class MatchChooser:
    """Chooses the matches of a field. It never waits for a match in play.

    The bots are numbered from 0.
    """

    def __init__(self, bots: int, *, fixed_openings: bool = False) -> None:
        self._bots = bots
        self._rematch_weight = _REPEAT if fixed_openings else 1
        self._points = np.zeros((bots, bots))  # Of the row's bot against the column's.
        self._met = np.zeros((bots, bots), np.int64)
        self._known = estimate(bots, [])
        self._is_fitted = False
        self._waiting: list[tuple[int, int]] = []
        # The number of matches that rank as well as a round robin, as of the last fit.
        self.enough = self._matches_needed()

    def note(self, first: int, second: int, points: Sequence[float]) -> None:
        """`points` are each side's rounds won, with a half for a drawn one."""
        self._is_fitted = False
        self._points[first, second] += points[0]
        self._points[second, first] += points[1]
        self._met[first, second] += 1
        self._met[second, first] += 1

    def choose(self, in_play: Iterable[tuple[int, int]] = ()) -> tuple[int, int]:
        if not self._waiting:
            self._waiting = self._batch(self._worth(in_play))
        return self._waiting.pop(0)

    def choose_for(self, bot: int, in_play: Iterable[tuple[int, int]]) -> tuple[int, int]:
        """The best match of `bot`."""
        return self._sides(bot, _first_best(self._worth(in_play)[bot]))

    def _fit(self) -> None:
        if self._is_fitted:
            return
        points = self._points
        first, second = np.nonzero(np.triu(points + points.T))
        table = np.stack([first, second, points[first, second], points[second, first]], axis=1)
        last = self._known
        self._known = estimate(self._bots, table, spread=last.spread, guess=last.strengths)
        self.enough = self._matches_needed()
        self._is_fitted = True

    def _matches_needed(self) -> int:
        bots, strengths = self._bots, self._known.strengths
        round_robin = bots * (bots - 1) // 2
        likely = chance(strengths[:, None] - strengths)
        # A round robin of this field tells as much as this many matches between equals.
        telling = ((4 * likely * (1 - likely)).sum() - bots) / 2
        needed = math.ceil(_MARGIN * telling * (1 - _TIE))
        return min(round_robin, max(needed, FEWEST_EACH * bots // 2))

    def _worth(self, in_play: Iterable[tuple[int, int]]) -> Vector:
        self._fit()
        met, busy = self._met.copy(), np.zeros(len(self._met))
        for a, b in in_play:
            met[[a, b], [b, a]] += 1
            busy[[a, b]] += 1
        worth = _worth_of_matches(self._known, met * self._rematch_weight)
        # Two bots that both fail to start have a match without a score, which teaches nothing.
        scoreless = np.where(self._points + self._points.T, 0, self._met).sum(axis=1)
        discount = (1 + busy) * (1 + scoreless)
        worth /= np.outer(discount, discount)
        return worth

    def _batch(self, worth: Vector) -> list[tuple[int, int]]:
        """The best matches, in which no bot plays twice."""
        pairs: list[tuple[int, int]] = []
        best_for_bot = worth.max(axis=1)
        while len(pairs) * 2 * _BATCH < len(worth):
            a = _first_best(best_for_bot)
            b = _first_best(worth[a])
            pairs.append(self._sides(a, b))
            best_for_bot[[a, b]] = -np.inf
            worth[[a, b], :] = -np.inf
            worth[:, [a, b]] = -np.inf
        return pairs

    def _sides(self, a: int, b: int) -> tuple[int, int]:
        """They alternate with the matches that the two have had, so nobody is always player 1."""
        low, high = min(a, b), max(a, b)
        if self._met[[a, b]].sum() % 2:
            return low, high
        return high, low
