"""Strength within a class: who still has to play whom, and the share of points that follows."""

import random
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from gamehall.ranking.pairing import derived_number
from gamehall.ranking.ratings import Meeting, Rating, rate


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
