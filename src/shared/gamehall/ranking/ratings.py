"""Elo ratings with 95% intervals: the Bradley-Terry model of who wins a round.

A weak normal prior keeps every rating finite. The rounds of a match are not independent (a pair
shares its opening, and a crash loses them all), so their variance is scaled to what was seen.
"""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gamehall.ranking.sprt import ELO_PER_LOGIT, Z_95

PRIOR_ELO = 500  # The standard deviation that is assumed of ratings before any round.
_PRIOR_PRECISION = (ELO_PER_LOGIT / PRIOR_ELO) ** 2
_DISPERSION_WEIGHT = 4  # As many even matches speak for independence, before any is seen.
_MAX_STEPS = 200

Vector = NDArray[np.float64]


class Meeting(NamedTuple):
    first: int  # The index of a bot.
    second: int
    first_won: int  # Rounds.
    second_won: int


class Rating(NamedTuple):
    elo: float
    low: float
    high: float


def rate(bots: int, meetings: Sequence[Meeting], zero: Collection[int]) -> list[Rating]:
    """The ratings of the bots in `zero` average 0. The order of `meetings` does not matter."""
    model = _Model(bots, sorted(each for each in meetings if each.first_won + each.second_won))
    strengths = model.fit()
    contrast = np.eye(bots)
    contrast[:, sorted(zero)] -= 1 / len(zero)
    variances = np.einsum("ij,ij->i", contrast @ model.covariance(strengths), contrast)
    margins = Z_95 * ELO_PER_LOGIT * np.sqrt(variances.clip(min=0))
    return [
        Rating(float(elo), float(elo - margin), float(elo + margin))
        for elo, margin in zip(ELO_PER_LOGIT * contrast @ strengths, margins, strict=True)
    ]


class _Model:
    def __init__(self, bots: int, meetings: Sequence[Meeting]) -> None:
        table = np.array(meetings, dtype=np.int64).reshape(-1, 4)
        self._bots = bots
        self._first, self._second = table[:, 0], table[:, 1]
        self._won, self._rounds = table[:, 2].astype(float), table[:, 2:].sum(axis=1).astype(float)
        self._prior = _PRIOR_PRECISION * np.eye(bots)

    def fit(self) -> Vector:
        """Newton's method, with steps short enough never to overshoot for good."""
        strengths = np.zeros(self._bots)
        for _ in range(_MAX_STEPS):
            surprise, variance = self._residuals(strengths)
            gradient = -_PRIOR_PRECISION * strengths
            np.add.at(gradient, self._first, surprise)
            np.add.at(gradient, self._second, -surprise)
            step = np.linalg.solve(self._information(variance) + self._prior, gradient)
            longest = np.abs(step).max()
            strengths += step / max(1.0, 2 * longest)
            if longest < 1e-9:
                break
        return strengths

    def covariance(self, strengths: Vector) -> Vector:
        surprise, variance = self._residuals(strengths)
        information = self._information(variance)
        inverse = np.linalg.inv(information + self._prior)
        first, second = self._first, self._second
        fitted = inverse[first, first] + inverse[second, second] - 2 * inverse[first, second]
        # Fitting uses up a part of each match's variance, which its residual then lacks.
        expected = (variance * (1 - variance * fitted)).sum()
        weight = _DISPERSION_WEIGHT * 0.25 * (self._rounds.mean() if len(self._rounds) else 1)
        dispersion = ((surprise**2).sum() + weight) / (expected + weight)
        covariance: Vector = inverse @ (dispersion * information + self._prior) @ inverse
        return covariance

    def _residuals(self, strengths: Vector) -> tuple[Vector, Vector]:
        chance = 0.5 + np.tanh((strengths[self._first] - strengths[self._second]) / 2) / 2
        return self._won - self._rounds * chance, self._rounds * chance * (1 - chance)

    def _information(self, variance: Vector) -> Vector:
        between = np.zeros((self._bots, self._bots))
        np.add.at(between, (self._first, self._second), variance)
        between = between + between.T
        information: Vector = np.diag(between.sum(axis=1)) - between
        return information
