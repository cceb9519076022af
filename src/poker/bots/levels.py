"""How the built-in bots bet. `scripts/train/high_stakes.py` computes the tables of `strong`."""

import functools
from pathlib import Path
from random import Random
from typing import Literal, get_args

from poker.bots.bot import Bettor, Situation
from poker.rules.hands import NO_PAIR, Rank
from poker.rules.stakes import HIGHEST_MULTIPLE
from poker.rules.table import MAX_PLAYERS, MIN_PLAYERS

Level = Literal["minimum", "random", "strong"]

LEVELS: tuple[Level, ...] = get_args(Level)
RANKS = [NO_PAIR, *(Rank(size, number) for size in (2, 3, 4) for number in range(1, 14))]
TABLES = Path(__file__).with_name("high_stakes.npz")
FINEST = 40  # Bets to a minimum, in the largest table.


def make_bettor(level: Level, random: Random | None = None) -> Bettor:
    random = random or Random()

    def bet(now: Situation) -> int:
        if level == "random":
            return random.randint(now.min_bet, HIGHEST_MULTIPLE * now.min_bet)
        if level == "strong" and now.rule == "high-stakes":
            return _mixed_bet(now, random)
        return now.min_bet  # Under the original rule, no other bet can win more.

    return bet


def _mixed_bet(now: Situation, random: Random) -> int:
    """One credit more outbids a whole number of minimums, so a table has the bets in between."""
    players = min(max(now.players, MIN_PLAYERS), MAX_PLAYERS)
    weights = table_for(players, now.min_bet)[RANKS.index(now.deal.rank)]
    [step], top = random.choices(range(len(weights)), weights), len(weights) - 1
    span = (HIGHEST_MULTIPLE - 1) * now.min_bet
    if step == top:
        return now.min_bet + span
    return now.min_bet + random.randrange(span * step, span * (step + 1)) // top


def grids(players: int) -> list[int]:
    """The minimum bets for which there is a table. Any other is scaled from a lower one."""
    return [*range(1, FINEST + 1)] if players == MIN_PLAYERS else [1, 5]


def table_for(players: int, min_bet: int) -> list[list[int]]:
    """For each of `RANKS`, the weights of evenly spaced bets from the least to the most."""
    return _load(f"{players}-{max(each for each in grids(players) if each <= min_bet)}")


@functools.cache
def _load(name: str) -> list[list[int]]:
    import numpy

    with numpy.load(TABLES) as tables:
        return list(tables[name].tolist())
