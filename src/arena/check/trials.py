"""The matches that a bot is put through. Each changes one thing, as far as a match allows."""

from typing import Literal, NamedTuple

from arena.check.tap import Transit
from arena.rules.position import Cell

USUAL_SIZE = 7

# What the opponent does in a round. "spoil" is the bot's own error.
Plan = Literal["hem", "retreat", "steer", "corner", "blunder", "spoil"]


class Trial(NamedTuple):
    plans: tuple[Plan, ...]  # One for each round.
    bot_id: int = 1
    size: int = USUAL_SIZE
    starts: tuple[tuple[Cell, Cell], ...] = ()  # Unusual ones, the bot's first, for each round.
    transit: Transit = "whole"
    awaits_exit: bool = False

    @property
    def length(self) -> int:
        """Roughly in proportion to its turns."""
        return self.size**2 * sum(plan not in ("blunder", "spoil") for plan in self.plans)


FIRST = Trial(("hem", "hem"), awaits_exit=True)
SECOND = Trial(("hem", "retreat"), bot_id=2, awaits_exit=True)
# For a bot whose faults have ended both of those before over.
SHORTEST = Trial(("blunder",), awaits_exit=True)

# With the opponent in the centre, not even a perfect bot can end a round before the last cell.
_STEERED = (
    ((0, 1), (1, 1)),
    ((0, 1), (2, 1)),
    ((2, 2), (1, 1)),
    ((1, 0), (1, 2)),
    ((2, 1), (1, 1)),
)

FURTHER = (
    Trial(("hem", "corner") * 2, size=3),
    Trial(("hem",), size=4),
    Trial(("retreat",), size=11, bot_id=2),
    Trial(("retreat",), size=5, bot_id=2),
    Trial(("retreat", "retreat"), starts=(((5, 1), (0, 6)), ((2, 4), (3, 0)))),
    Trial(("blunder", "retreat")),
    Trial(("spoil", "retreat")),
    Trial(("steer", "corner", "steer", "corner", "steer"), size=3, starts=_STEERED),
    Trial(("retreat",), transit="split"),
    Trial(("blunder", "retreat"), transit="joined"),
)
