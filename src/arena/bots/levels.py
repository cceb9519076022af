"""The built-in bots by name. Importing this is cheap: numba loads only when `strong` is made."""

import importlib.util
from random import Random
from typing import Literal, get_args

from arena.bots.budget import Budget
from arena.bots.search import search
from arena.bots.simple import greedy_turn, random_turn
from arena.rules import Strategy
from shared.errors import GamehallError

Level = Literal["random", "greedy", "search", "strong"]

LEVELS: tuple[Level, ...] = get_args(Level)
SEARCHING_LEVELS: tuple[Level, ...] = ("search", "strong")  # Never run these on an event loop.


def require_level(level: Level) -> None:
    """Raise `GamehallError` unless `level` can play on this installation."""
    if level not in LEVELS:
        raise GamehallError(f"There is no level {level!r}. Choose from {', '.join(LEVELS)}.")
    if level == "strong" and importlib.util.find_spec("numba") is None:
        raise GamehallError(
            "The strong engine needs numba. Install it with: pip install 'gamehall[engine]'"
        )


def make_strategy(
    level: Level, *, think: float | None = None, seed: int | None = None, nodes: int | None = None
) -> Strategy:
    """A strategy that is ready to play any positions in any order."""
    require_level(level)
    random = Random(seed)
    if level == "random":
        return lambda position: random_turn(position, random)
    if level == "greedy":
        return lambda position: greedy_turn(position, random)
    budget = Budget(0.9 * (think or 0.9) if think or not nodes else None, nodes)
    return lambda position: search(position, budget, Random(seed or 0) if nodes else random).turn
