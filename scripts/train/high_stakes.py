"""The tables of `poker bot --level strong`: `python scripts/train/high_stakes.py [--write]`.

Each is an equilibrium of one game under the high-stakes rule, found by regret matching against
copies of itself. Hands are taken as independent. A pot that carries over counts as shared.
"""

import itertools
import math
from collections import Counter

import click
import numpy as np
from numpy.typing import NDArray

from poker.bots import levels
from poker.rules.cards import COLOURS, HAND_SIZE
from poker.rules.hands import rank_hand
from poker.rules.stakes import HIGHEST_MULTIPLE
from poker.rules.table import MAX_PLAYERS, MIN_PLAYERS

Table = NDArray[np.float64]  # For each rank, something for each bet.

ITERATIONS = 6000
PARTS = 10_000  # A stored weight is a whole number of these.


def rank_chances() -> NDArray[np.float64]:
    ways = np.zeros(len(levels.RANKS))
    for numbers in itertools.combinations_with_replacement(range(1, 14), HAND_SIZE):
        counts = Counter(numbers)
        cards = [f"{n}{colour}" for n, k in counts.items() for colour in list(COLOURS)[:k]]
        ways[levels.RANKS.index(rank_hand(cards))] += math.prod(
            math.comb(len(COLOURS), k) for k in counts.values()
        )
    return np.asarray(ways / ways.sum())


CHANCES = rank_chances()


def gains(others: Table, players: int) -> Table:
    """What each bet gains with each rank, in minimum bets, if all opponents play `others`."""
    bets = np.linspace(1, HIGHEST_MULTIPLE, others.shape[1])
    tied = CHANCES[:, None] * others

    def beaten(mass: Table) -> Table:
        """Summed over all lower bets, and over the lower ranks that make the same bet."""
        return np.asarray((mass.T.cumsum() - mass.T.ravel()).reshape(mass.T.shape).T)

    chance, stakes, result = beaten(tied), beaten(tied * bets), np.zeros_like(tied) - bets
    for ties in range(players):
        rest = players - 1 - ties
        pot = chance**rest * bets * (ties + 1) + rest * stakes * chance ** max(rest - 1, 0)
        result += math.comb(players - 1, ties) * tied**ties * pot / (ties + 1)
    return result


def solve(players: int, min_bet: int) -> Table:
    shape = (len(CHANCES), (HIGHEST_MULTIPLE - 1) * min_bet + 1)
    regrets, average, playing = np.zeros(shape), np.zeros(shape), normalised(np.ones(shape))
    for iteration in range(ITERATIONS):
        gain = gains(playing, players)
        regrets = np.maximum(regrets + gain - (gain * playing).sum(1, keepdims=True), 0)
        playing = normalised(regrets + 1e-12)
        average += iteration * playing
    return normalised(average)


def normalised(weights: Table) -> Table:
    return np.asarray(weights / weights.sum(1, keepdims=True))


def best_response(others: Table) -> float:
    return float(CHANCES @ gains(others, MIN_PLAYERS).max(1))


def stored(players: int, min_bet: int) -> Table:
    """The chance of each bet, as the bot makes it."""
    table = normalised(np.array(levels.table_for(players, min_bet), dtype=float))
    span, top = (HIGHEST_MULTIPLE - 1) * min_bet, table.shape[1] - 1
    below, places = table.cumsum(1) - table, np.arange(span + 1) * top / span
    return np.diff([np.interp(places, np.arange(top + 1), row) for row in below], append=1)


def simple_strategies(bets: int) -> dict[str, Table]:
    rows = {"minimum": np.eye(bets)[0], "maximum": np.eye(bets)[-1], "random": np.ones(bets)}
    return {name: normalised(np.tile(row, (len(CHANCES), 1))) for name, row in rows.items()}


def gain_against(own: Table, others: Table, players: int) -> float:
    return float(CHANCES @ (own * gains(others, players)).sum(1))


@click.command()
@click.option("--write", is_flag=True, help="Compute the tables anew, before they are measured.")
def main(write: bool) -> None:
    sizes = range(MIN_PLAYERS, MAX_PLAYERS + 1)
    if write:
        tables = {
            f"{n}-{low}": np.rint(PARTS * solve(n, low)).astype(np.uint16)
            for n in sizes
            for low in levels.grids(n)
        }
        np.savez_compressed(levels.TABLES, allow_pickle=False, **tables)
    for lows in (range(1, levels.FINEST + 1), range(levels.FINEST + 1, 201), [1000]):
        worst = max(best_response(stored(MIN_PLAYERS, low)) for low in lows)
        click.echo(f"Minimum {lows[0]} to {lows[-1]}: a best response gains at most {worst:.4f}")
    for n in sizes:
        own = stored(n, 10)
        rivals = simple_strategies(own.shape[1]).items()
        found = (f"{gain_against(own, each, n):+.2f} against {name}" for name, each in rivals)
        click.echo(f"{n} players, minimum 10: {', '.join(found)}")


if __name__ == "__main__":
    main()
