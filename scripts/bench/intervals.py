"""How often the 95% intervals of ratings and duels hold the true value, in simulated play.

    python scripts/bench/intervals.py [--trials 400]

True ratings are normal. In a "paired" class the first move in a match's opening is worth up to
several hundred Elo to one bot and then to the other; in a "crashing" class a third of all matches
go whole to one bot, as after a disconnect. Neither changes a bot's chance of winning a round.
"""

import itertools

import click
import numpy as np

from gamehall.ranking.ratings import Meeting, rate
from gamehall.ranking.sprt import ELO_PER_LOGIT, elo_difference

CLASSES = [  # Bots, their standard deviation in Elo, rounds in a match, and the kind of play.
    (60, 200, 2, "independent"),
    (60, 200, 2, "paired"),
    (60, 200, 2, "crashing"),
    (60, 400, 2, "independent"),
    (20, 200, 2, "independent"),
    (20, 200, 10, "crashing"),
    (8, 200, 2, "independent"),
    (8, 200, 20, "paired"),
]
DUELS = [(0, 100), (50, 100), (200, 100), (50, 1000)]  # The true lead, and pairs.


def rounds_won(random: np.random.Generator, lead: float, rounds: int, kind: str) -> int:
    chance = 1 / (1 + np.exp(-lead / ELO_PER_LOGIT))
    if kind == "crashing" and random.random() < 1 / 3:
        return rounds * int(random.random() < chance)
    reach = min(chance, 1 - chance) * (kind == "paired")
    edges = random.uniform(-reach, reach, rounds // 2)
    return int((random.random(rounds) < chance + np.concatenate([edges, -edges])).sum())


def class_coverage(
    random: np.random.Generator, bots: int, spread: float, rounds: int, kind: str
) -> float:
    true = random.normal(0, spread, bots)
    meetings = []
    for first, second in itertools.combinations(range(bots), 2):
        won = rounds_won(random, true[first] - true[second], rounds, kind)
        meetings.append(Meeting(first, second, won, rounds - won))
    ratings = zip(rate(bots, meetings, range(bots)), true - true.mean(), strict=True)
    return float(np.mean([rating.low <= elo <= rating.high for rating, elo in ratings]))


def duel_covers(random: np.random.Generator, lead: float, pairs: int) -> bool:
    results = [rounds_won(random, lead, 2, "paired") for _ in range(pairs)]
    difference = elo_difference([results.count(won) for won in range(3)])
    return difference is not None and abs(difference.elo - lead) <= difference.error


@click.command(help=__doc__)
@click.option("--trials", default=400, type=click.IntRange(1))
def main(trials: int) -> None:
    random = np.random.default_rng(1)
    for bots, spread, rounds, kind in CLASSES:
        runs = range(max(1, trials * 8 // bots))  # About as many intervals for each line.
        share = np.mean([class_coverage(random, bots, spread, rounds, kind) for _ in runs])
        print(f"{share:.1%}  {bots} bots, ±{spread} Elo, {rounds} rounds a match, {kind}")
    for lead, pairs in DUELS:
        share = np.mean([duel_covers(random, lead, pairs) for _ in range(4 * trials)])
        print(f"{share:.1%}  a duel of {pairs} pairs with a lead of {lead} Elo")


if __name__ == "__main__":
    main()
