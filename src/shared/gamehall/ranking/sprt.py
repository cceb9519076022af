"""The statistics of a duel: an Elo difference, and a generalised sequential probability ratio test.

`counts` run from the worst result to the best, whose scores are evenly spaced from 0 to 1.
"""

import math
from collections.abc import Sequence
from typing import Literal, NamedTuple

MAX_ELO = 2000  # Beyond it a hypothesis expects less than one loss in 100,000 rounds.
Z_95 = 1.959964
ELO_PER_LOGIT = 400 / math.log(10)
_FOR_ZERO = 0.001
_BISECTIONS = 100

Decision = Literal["H0", "H1"] | None  # `None` while the test goes on.


class Difference(NamedTuple):
    elo: float
    error: float  # Half the width of the 95% interval.
    rough: bool  # The results were too one-sided or too alike for the usual formula.


class SequentialTest(NamedTuple):
    elo0: float
    elo1: float
    alpha: float = 0.05
    beta: float = 0.05

    @property
    def bounds(self) -> tuple[float, float]:
        return math.log(self.beta / (1 - self.alpha)), math.log((1 - self.beta) / self.alpha)

    def llr(self, counts: Sequence[int]) -> float:
        if not any(counts):
            return 0.0
        padded = [count or _FOR_ZERO for count in counts]
        return _log_likelihood(padded, self.elo1) - _log_likelihood(padded, self.elo0)

    def decision(self, counts: Sequence[int]) -> Decision:
        llr, (lower, upper) = self.llr(counts), self.bounds
        return "H1" if llr >= upper else "H0" if llr <= lower else None


def elo_difference(counts: Sequence[int]) -> Difference | None:
    """Always finite. `None` without results."""
    if not any(counts):
        return None
    mean, margin = _mean_and_margin(counts)
    if margin > 0 and mean - margin > 0 and mean + margin < 1:
        return Difference(_elo(mean), (_elo(mean + margin) - _elo(mean - margin)) / 2, rough=False)
    # Half a result more at each end, and the slope of the curve in place of its far ends.
    mean, margin = _mean_and_margin([counts[0] + 0.5, *counts[1:-1], counts[-1] + 0.5])
    return Difference(_elo(mean), margin * ELO_PER_LOGIT / (mean * (1 - mean)), rough=True)


def expected_score(lead: float) -> float:
    """The share of rounds that a lead of so many Elo wins."""
    return 1 / (1 + 10 ** (-lead / 400))


def _scores(counts: Sequence[float]) -> list[float]:
    return [index / (len(counts) - 1) for index in range(len(counts))]


def _elo(score: float) -> float:
    return ELO_PER_LOGIT * math.log(score / (1 - score))


def _mean_and_margin(counts: Sequence[float]) -> tuple[float, float]:
    total, results = sum(counts), list(zip(counts, _scores(counts), strict=True))
    mean = sum(count * score for count, score in results) / total
    variance = sum(count * (score - mean) ** 2 for count, score in results) / total
    return mean, Z_95 * math.sqrt(variance / total)


def _log_likelihood(counts: Sequence[float], elo: float) -> float:
    """Of the likeliest distribution whose mean is what `elo` expects, up to a constant."""
    expected = expected_score(elo)
    results = [(n, score - expected) for n, score in zip(counts, _scores(counts), strict=True)]
    inside = 1 - 1e-15  # The ends themselves are poles.
    low, high = -inside / (1 - expected), inside / expected
    for _ in range(_BISECTIONS):
        root = (low + high) / 2
        if sum(count * gap / (1 + root * gap) for count, gap in results) > 0:
            low = root
        else:
            high = root
    return -sum(count * math.log(1 + root * gap) for count, gap in results)
