"""The checker's opponents. None plays to win: each brings something about. One lasts a round."""

import functools
from collections.abc import Callable, Set
from random import Random

from arena.check.foresight import close_turns, loses_next, solved_value
from arena.rules.position import Cell, Position, Turn

Opponent = Callable[[Position], Turn]
_HEMMING_TURNS = 12  # Enough to corner most bots, and then a thinking bot has thought enough.


def retreat(position: Position) -> Turn:
    """Wall itself in, so that the round is short on any board."""

    def room(cell: Cell) -> int:
        return len(position.free_neighbours(cell))

    step = min(position.legal_steps(), key=room)
    return Turn(step, max([*position.free_neighbours(step), position.me], key=room))


def blunder(position: Position) -> Turn:
    """An illegal turn."""
    return Turn(position.me, position.opponent)


class Hemming:
    """Follow the bot and take away its steps, until it has been down to a single one.

    It spares the `stale` cells, those of earlier rounds, so that the bot comes to need them.
    """

    def __init__(self, random: Random, stale: Set[Cell]) -> None:
        self._random = random
        self._stale = stale
        self._turns = 0
        self._has_squeezed = False

    def __call__(self, position: Position) -> Turn:
        self._turns += 1
        if self._turns > _HEMMING_TURNS:
            return retreat(position)
        turns = list(close_turns(position))
        self._random.shuffle(turns)
        turn = min(turns, key=lambda each: self._cost(position.play(each)))
        self._has_squeezed |= len(position.play(turn).legal_steps()) == 1
        return turn

    def _cost(self, after: Position) -> tuple[int, ...]:
        bot, own = after.free_neighbours(after.me), after.free_neighbours(after.opponent)
        too_soon = after.outcome() is not None and not self._has_squeezed
        distance = max(abs(a - b) for a, b in zip(after.me, after.opponent, strict=True))
        fresh = sum(cell not in self._stale for cell in bot)
        return too_soon, -min(len(own), 3) if bot else -4, len(bot), fresh, distance


def corner(position: Position) -> Turn:
    """On 3×3, leave the bot only losing turns, and pass over a win that comes before that."""

    def merit(turn: Turn) -> tuple[bool, bool, int]:
        after = position.play(turn)
        goes_on = after.outcome() is None
        return goes_on and loses_next(after), goes_on, -solved_value(after)

    return max(position.legal_turns(), key=merit)


def steer(position: Position) -> Turn:
    """On 3×3, make the round last until the bot must take the last free cell."""
    return max(
        position.legal_turns(), key=lambda turn: _chance(position.play(turn), bots_turn=True)
    )


@functools.cache
def _chance(position: Position, *, bots_turn: bool) -> float:
    """The bot is taken to play perfectly half of the time, and else at random."""
    if position.outcome() is not None:
        return 0.0
    if bots_turn and position.free_mask.bit_count() == 1:
        return 1.0
    sequels = [position.play(turn) for turn in position.legal_turns()]
    if not bots_turn:
        return max(_chance(each, bots_turn=True) for each in sequels)
    lowest = min(map(solved_value, sequels))
    best = [each for each in sequels if solved_value(each) == lowest]
    return (
        sum(_chance(each, bots_turn=False) / len(some) for some in (sequels, best) for each in some)
        / 2
    )
