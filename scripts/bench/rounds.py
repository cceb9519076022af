"""Paired rounds between two strategies in this process, for the engine's benchmark."""

import math
import statistics
import time
from dataclasses import dataclass, field
from random import Random

from arena.bots.budget import FREE_TIME
from arena.rules.position import Outcome, Position, Strategy


@dataclass
class Player:
    strategy: Strategy
    slowest: float = 0.0  # Seconds for one turn.
    most_bank: float = 0.0  # Seconds in one round, on the standard clock.
    turns: int = 0
    bank: float = field(default=0.0, repr=False)

    def play(self, position: Position) -> Position:
        """Raises `IllegalTurn` if the strategy breaks a rule."""
        started = time.perf_counter()
        turn = self.strategy(position)
        seconds = time.perf_counter() - started
        self.turns += 1
        self.slowest = max(self.slowest, seconds)
        self.bank += max(seconds - FREE_TIME, 0)
        self.most_bank = max(self.most_bank, self.bank)
        return position.play(turn)


def random_opening(size: int, random: Random) -> Position:
    me, opponent = (divmod(cell, size) for cell in random.sample(range(size * size), 2))
    return Position.of(size, me=me, opponent=opponent)


def winner(position: Position, mover: Player, waiting: Player) -> Player:
    mover.bank = waiting.bank = 0
    while (outcome := position.outcome()) is None:
        position = mover.play(position)
        mover, waiting = waiting, mover
    return mover if outcome is Outcome.WIN else waiting


def play_pairs(one: Player, other: Player, pairs: int, size: int = 7) -> list[float]:
    """The score of `one` in each pair: the two rounds share an opening, with the sides swapped."""
    random = Random(size)
    openings = (random_opening(size, random) for _ in range(pairs))
    return [
        ((winner(opening, one, other) is one) + (winner(opening, other, one) is one)) / 2
        for opening in openings
    ]


def elo_text(scores: list[float]) -> str:
    """The Elo difference and its 95% interval: Wilson's, on the pairs' effective number."""
    mean = statistics.fmean(scores)
    variance = statistics.pvariance(scores)
    # A pair is worth two rounds if they are independent, and a clean sweep shows no variance.
    rounds = len(scores) * (min(mean * (1 - mean) / variance, 2) if variance else 1)
    spread = 1.96**2 / rounds
    centre = (mean + spread / 2) / (1 + spread)
    error = math.sqrt(spread * (mean * (1 - mean) + spread / 4)) / (1 + spread)
    if mean in (0, 1):
        return f"above {_elo(centre - error)}" if mean else f"below {_elo(centre + error)}"
    return f"{_elo(mean)} ({_elo(centre - error)} to {_elo(centre + error)})"


def _elo(score: float) -> str:
    return f"{-400 * math.log10(1 / score - 1):+.0f}"
