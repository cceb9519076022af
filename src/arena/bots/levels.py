"""The built-in bots by name. Importing this is cheap: numba loads only when `strong` is made."""

import importlib.util
from random import Random
from typing import Literal, get_args

from arena.bots.budget import Budget, standard_time
from arena.bots.search import search
from arena.bots.simple import greedy_turn, random_turn
from arena.rules.position import Position, Strategy, Turn
from gamehall.errors import GamehallError

Level = Literal["random", "greedy", "search", "strong"]

LEVELS: tuple[Level, ...] = get_args(Level)
SEARCHING_LEVELS: tuple[Level, ...] = ("search", "strong")  # Never run these on an event loop.
MAX_ENGINE_SIZE = 8  # On larger boards `strong` plays as `search`.


def has_engine() -> bool:
    return importlib.util.find_spec("numba") is not None


def require_level(level: str | None) -> Level:
    """Raise `GamehallError` unless `level` can play on this installation."""
    if level not in LEVELS:
        raise GamehallError(f"There is no level {level!r}. Choose from {', '.join(LEVELS)}.")
    if level == "strong" and not has_engine():
        raise GamehallError("The strong engine needs numba. Install it with: pip install numba")
    return level


def fallback_notice(size: int) -> str | None:
    """What to tell whoever asked for `strong` on a board of this size, if anything."""
    if size <= MAX_ENGINE_SIZE:
        return None
    return (
        f"The strong engine covers boards up to {MAX_ENGINE_SIZE}x{MAX_ENGINE_SIZE}, "
        f"so on {size}x{size} it falls back to the search level."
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
    return _searching(level, think, seed, nodes)


def _searching(level: Level, think: float | None, seed: int | None, nodes: int | None) -> Strategy:
    engine = None
    if level == "strong":
        from arena.bots.engine.driver import Engine

        engine = Engine()
    varied = Random(seed)
    mirror = last_free = 0

    def choose(position: Position) -> Turn:
        nonlocal mirror, last_free
        # With a budget of nodes, a turn must not depend on the positions that came before.
        random = Random(seed or 0) if nodes else varied
        compiled = engine if position.size <= MAX_ENGINE_SIZE else None
        seconds = think
        if think is None and nodes is None:
            seconds = standard_time(position, use_bank=compiled is not None)
        budget = Budget.within(seconds, nodes)
        if compiled is None:
            return search(position, budget, random).best
        free = position.free_mask.bit_count()
        if nodes or free >= last_free:  # One image for a whole round, or the table is of no use.
            mirror = random.getrandbits(3)
        last_free = free
        return compiled.choose(position, budget, mirror, remember=not nodes).best

    return choose
