"""How much a searching level may spend on one turn."""

import math
from typing import NamedTuple

from arena.rules.position import Position

FREE_TIME = 1.0  # Seconds a turn on the standard clock, which also has a bank of 10 s a round.

# The bank is spent on the early turns, since a search soon sees to the end of the round. The 3 s
# that are left over absorb the delays of a busy machine.
_BANK_TURNS = range(1, 8)
_BANK_SHARE = 1.0

_STOP_SHARE, _STOP_TIME = 0.04, 0.003  # Kept back for stopping the search and answering.


class Budget(NamedTuple):
    """A search ends at whichever limit it meets first."""

    seconds: float = math.inf
    nodes: float = math.inf

    @classmethod
    def within(cls, think: float | None, nodes: int | None = None) -> "Budget":
        """A budget with which the answer is ready before `think` seconds have passed."""
        if think is None:
            return cls(nodes=nodes or math.inf)
        return cls(max(think * (1 - _STOP_SHARE) - _STOP_TIME, think / 2), nodes or math.inf)


def standard_time(position: Position, *, use_bank: bool) -> float:
    """Seconds for this turn on the standard clock.

    The position alone tells how far the round has come, so no account of the bank is needed.
    """
    own_turns = (position.size**2 - 2 - position.free_mask.bit_count()) // 2
    return 0.95 * FREE_TIME + (_BANK_SHARE if use_bank and own_turns in _BANK_TURNS else 0)
