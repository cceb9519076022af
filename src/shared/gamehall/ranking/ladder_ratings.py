"""Ratings for a standing ladder, where opponents of known strength fix the scale.

The model is that of `ratings`. A ladder is rated again after every few matches, so nothing here
has a row and a column for each bot: the work grows with the number of matches alone.
"""

from collections.abc import Callable, Sequence

import numpy as np

from gamehall.ranking.ratings import Meeting, Rating, Vector, by_pair, chance, ratings_of
from gamehall.ranking.sprt import ELO_PER_LOGIT

_SPREAD = 1000  # Elo. Before it has played, a bot may be anywhere among the levels.
_PRECISION = (ELO_PER_LOGIT / _SPREAD) ** 2
_MAX_STEPS = 100
_EXACT_ENOUGH = 1e-3  # In logits, which is a sixth of an Elo point.


def rate_against_fixed(
    bots: int, meetings: Sequence[Meeting], fixed: Sequence[float], centre: float
) -> list[Rating]:
    """`fixed` is the known Elo of further opponents, numbered on from `bots`.

    A bot that has not played is rated `centre`.
    """
    table = np.array(by_pair(meetings), dtype=np.float64).reshape(-1, 4)
    first, second = table[:, :2].astype(np.int64).T
    won, rounds = table[:, 2], table[:, 2:].sum(axis=1)
    everybody = bots + len(fixed)
    is_free = np.arange(everybody) < bots

    def totals(as_first: Vector, as_second: Vector) -> Vector:
        """For each bot, the sum over its meetings."""
        sums = np.bincount(first, as_first, everybody) + np.bincount(second, as_second, everybody)
        return np.where(is_free, sums, 0.0)

    def information_times(change: Vector) -> Vector:
        pull = variance * (change[first] - change[second])
        return totals(pull, -pull) + _PRECISION * change

    strengths = np.array([centre] * bots + list(fixed)) / ELO_PER_LOGIT
    for _ in range(_MAX_STEPS):  # Newton's method, with steps short enough not to overshoot.
        expected = chance(strengths[first] - strengths[second])
        surprise, variance = won - rounds * expected, rounds * expected * (1 - expected)
        from_prior = is_free * _PRECISION * (strengths - centre / ELO_PER_LOGIT)
        information = totals(variance, variance) + _PRECISION
        step = _solve(information_times, totals(surprise, -surprise) - from_prior, information)
        longest = np.abs(step).max()
        strengths += step / max(1.0, longest)
        if longest < _EXACT_ENOUGH:
            break

    # A meeting tells less the more its opponent's own rating is in doubt.
    doubt = is_free / information
    information = _PRECISION + totals(
        variance / (1 + variance * doubt[second]), variance / (1 + variance * doubt[first])
    )
    return ratings_of(strengths[:bots], 1 / information[:bots])


def _solve(matrix_times: Callable[[Vector], Vector], wanted: Vector, diagonal: Vector) -> Vector:
    """The x with `matrix_times(x) == wanted`, by conjugate gradients."""
    x = np.zeros_like(wanted)
    rest = wanted
    direction = rest / diagonal
    size = first_size = rest @ direction
    for _ in range(_MAX_STEPS):
        if size <= 1e-6 * first_size:
            break
        image = matrix_times(direction)
        length = size / (direction @ image)
        x = x + length * direction
        rest = rest - length * image
        size, size_before = rest @ (rest / diagonal), size
        direction = rest / diagonal + size / size_before * direction
    return x
