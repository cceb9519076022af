"""The matches that a bot is put through. Each changes one thing, as far as a match allows."""

from typing import Literal, NamedTuple

from arena.check.tap import Transit
from arena.rules import Cell

USUAL_SIZE = 7

# What the opponent does in a round. "spoil" is the bot's own error.
Plan = Literal["hem", "retreat", "steer", "blunder", "spoil"]


class Trial(NamedTuple):
    plans: tuple[Plan, ...]  # One for each round.
    bot_id: int = 1
    size: int = USUAL_SIZE
    starts: tuple[tuple[Cell, Cell], ...] = ()  # Unusual ones, the bot's first, for each round.
    transit: Transit = "whole"
    awaits_exit: bool = False


FIRST = Trial(("hem", "hem"), awaits_exit=True)
SECOND = Trial(("hem", "retreat"), bot_id=2, awaits_exit=True)

# With the opponent in the centre, not even a perfect bot can end the round before the last cell.
_LAST_CELL_STARTS = [((0, 1), (1, 1)), ((2, 0), (0, 1)), ((2, 2), (1, 1)), ((1, 0), (0, 2))]

FURTHER = (
    Trial(("hem",) * 4, size=3),
    Trial(("hem",), size=4),
    Trial(("retreat",), size=11, bot_id=2),
    Trial(("retreat",), size=5, bot_id=2),
    Trial(("retreat", "retreat"), starts=(((5, 1), (0, 6)), ((2, 4), (3, 0)))),
    Trial(("blunder", "retreat")),
    Trial(("spoil", "retreat")),
    Trial(
        ("steer", "retreat", "steer", "retreat", "steer"),
        size=3,
        starts=(*_LAST_CELL_STARTS, ((2, 1), (1, 1))),
    ),
    Trial(("retreat",), transit="split"),
    Trial(("blunder", "retreat"), transit="joined"),
)
