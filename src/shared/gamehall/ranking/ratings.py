"""Elo ratings with 95% intervals: the Bradley-Terry model of who wins a round.

A weak normal prior keeps every rating finite. The rounds of a match are not independent (a pair
shares its opening, and a crash loses them all), so their variance is scaled to what was seen.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gamehall.ranking.sprt import ELO_PER_LOGIT, Z_95

PRIOR_ELO = 500  # The standard deviation that is assumed of ratings before any round.
_SPREAD_WEIGHT = 2  # As many bots speak for that, where the spread is learnt from the field.
_SPREAD_STEPS = 12
# Matches between neighbours cannot show how real bots fare far apart, where crashes count most.
_SCALE_DOUBT = 0.18
_WIDENING = 1.15  # A fit pulls groups of copies together. Both figures were found by simulation.
_DISPERSION_WEIGHT = 4  # As many even matches speak for independence, before any is seen.
_MAX_STEPS = 200

Vector = NDArray[np.float64]


class Meeting(NamedTuple):
    first: int  # The index of a bot.
    second: int
    first_points: float  # Its rounds won, with a half for each drawn one.
    second_points: float


class Rating(NamedTuple):
    elo: float
    low: float
    high: float


class Estimate(NamedTuple):
    """In logits: a lead of x wins a round with the chance 1 / (1 + exp(-x))."""

    strengths: Vector
    covariance: Vector

    @property
    def ratings(self) -> list[Rating]:
        return ratings_of(self.strengths, self.covariance.diagonal())

    @property
    def spread(self) -> float:
        """Of the field, in Elo. Fitting again with it, over and over, finds the likeliest."""
        squares = (self.strengths**2 + self.covariance.diagonal()).sum() * ELO_PER_LOGIT**2
        bots = len(self.strengths) + _SPREAD_WEIGHT
        return float(np.sqrt((squares + _SPREAD_WEIGHT * PRIOR_ELO**2) / bots))


def estimate(
    bots: int,
    meetings: Sequence[Meeting] | Vector,
    *,
    spread: float = PRIOR_ELO,
    guess: Vector | None = None,
) -> Estimate:
    """The prior has the standard deviation `spread`, around 0."""
    model = _Model(bots, meetings, spread)
    strengths = model.fit(guess)
    return Estimate(strengths, model.covariance(strengths))


def rate(
    bots: int, meetings: Sequence[Meeting], zero: Collection[int], *, chosen: bool = False
) -> list[Rating]:
    """The ratings of the bots in `zero` average 0. The order of `meetings` does not matter.

    Matches that were `chosen` between neighbours leave the scale to the prior, so that is learnt.
    """
    played = np.array(sorted(each for each in by_pair(meetings) if sum(each[2:])), np.float64)
    known = estimate(bots, played)
    if chosen:
        for _ in range(_SPREAD_STEPS):
            known = estimate(bots, played, spread=known.spread, guess=known.strengths)
        known = estimate(bots, played, spread=_WIDENING * known.spread, guess=known.strengths)
    strengths, covariance = known
    contrast = np.eye(bots)
    contrast[:, sorted(zero)] -= 1 / len(zero)
    leads, variances = contrast @ strengths, np.einsum("ij,ij->i", contrast @ covariance, contrast)
    return ratings_of(leads, variances + chosen * (_SCALE_DOUBT * leads) ** 2)


def by_pair(meetings: Iterable[Meeting]) -> list[Meeting]:
    """A rematch may only repeat a match, so all rounds of two bots are one piece of evidence."""
    points = defaultdict[tuple[int, int], float](float)
    for first, second, first_points, second_points in meetings:
        points[first, second] += first_points
        points[second, first] += second_points
    return [Meeting(a, b, points[a, b], points[b, a]) for a, b in points if a < b]


def chance(lead: Vector) -> Vector:
    return 0.5 + np.tanh(lead / 2) / 2


def ratings_of(strengths: Vector, variances: Vector) -> list[Rating]:
    margins = Z_95 * ELO_PER_LOGIT * np.sqrt(variances.clip(min=0))
    return [
        Rating(float(elo), float(elo - margin), float(elo + margin))
        for elo, margin in zip(ELO_PER_LOGIT * strengths, margins, strict=True)
    ]


class _Model:
    def __init__(self, bots: int, meetings: Sequence[Meeting] | Vector, spread: float) -> None:
        table = np.array(meetings, dtype=np.float64).reshape(-1, 4)
        self._bots = bots
        self._first, self._second = table[:, :2].astype(np.int64).T
        self._won, self._rounds = table[:, 2], table[:, 2:].sum(axis=1)
        self._precision = (ELO_PER_LOGIT / spread) ** 2
        self._prior = self._precision * np.eye(bots)

    def fit(self, guess: Vector | None) -> Vector:
        """Newton's method, with steps short enough never to overshoot for good."""
        strengths = np.zeros(self._bots) if guess is None else guess.copy()
        for _ in range(_MAX_STEPS):
            surprise, variance = self._residuals(strengths)
            gains, losses = (
                np.bincount(side, surprise, self._bots) for side in (self._first, self._second)
            )
            gradient = gains - losses - self._precision * strengths
            step = np.linalg.solve(self._information(variance) + self._prior, gradient)
            longest = np.abs(step).max()
            strengths += step / max(1.0, 2 * longest)
            if longest < (1e-9 if guess is None else 0.05):  # The next is about its square.
                break
        return strengths

    def covariance(self, strengths: Vector) -> Vector:
        surprise, variance = self._residuals(strengths)
        inverse = np.linalg.inv(self._information(variance) + self._prior)
        first, second = self._first, self._second
        fitted = inverse[first, first] + inverse[second, second] - 2 * inverse[first, second]
        # Fitting uses up a part of each match's variance, which its residual then lacks.
        expected = (variance * (1 - variance * fitted)).sum()
        weight = _DISPERSION_WEIGHT * 0.25 * (self._rounds.mean() if len(self._rounds) else 1)
        dispersion = ((surprise**2).sum() + weight) / (expected + weight)
        of_prior = self._precision * inverse @ inverse
        covariance: Vector = dispersion * (inverse - of_prior) + of_prior
        return covariance

    def _residuals(self, strengths: Vector) -> tuple[Vector, Vector]:
        expected = chance(strengths[self._first] - strengths[self._second])
        return self._won - self._rounds * expected, self._rounds * expected * (1 - expected)

    def _information(self, variance: Vector) -> Vector:
        size = self._bots
        between = np.bincount(self._first * size + self._second, variance, size**2)
        between = between.reshape(size, size) + between.reshape(size, size).T
        information: Vector = np.diag(between.sum(axis=1)) - between
        return information
