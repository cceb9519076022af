"""What can be known about the end of a round at little cost."""

import functools
from collections.abc import Iterator

from arena.rules.position import Outcome, Position, Turn

SOLVED_SIZE = 3
_FEW_STEPS = 3  # With more, the next turn is hardly ever the last.


@functools.cache  # A 3×3 board has fewer than 10,000 positions.
def solved_value(position: Position) -> int:
    """On 3×3: positive if the player to move wins, and the more so the sooner."""
    if (outcome := position.outcome()) is not None:
        return (1 + position.free_mask.bit_count()) * (1 if outcome is Outcome.WIN else -1)
    return max(-solved_value(position.play(turn)) for turn in position.legal_turns())


def is_lost(position: Position) -> bool:
    """Whether the player to move is known to lose, sooner or later."""
    return solved_value(position) < 0 if position.size == SOLVED_SIZE else loses_next(position)


def loses_next(position: Position) -> bool:
    """Whether every turn lets the opponent win at once, which even a shallow search sees."""
    return len(position.legal_steps()) <= _FEW_STEPS and all(
        after.outcome() is Outcome.WIN
        or any(then.outcome() is Outcome.LOSS for then in sequels(after))
        for after in sequels(position)
    )


def close_turns(position: Position) -> Iterator[Turn]:
    """The turns that take a step from the opponent, and a few that exclude a cell elsewhere."""
    cells = {*position.free_neighbours(position.opponent), position.me, *position.free_cells()[:2]}
    return (Turn(step, cell) for step in position.legal_steps() for cell in cells - {step})


def sequels(position: Position) -> Iterator[Position]:
    return map(position.play, close_turns(position))
