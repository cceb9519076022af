"""The rules on bitboards.

Every board lies in the corner of an 8x8 one, whose other cells count as excluded. A cell is the
index `8 * row + column`, a set of cells is an int64, and a turn is `64 * step + exclusion`.
"""

import numpy as np

from arena.bots.engine.jit import inlined
from arena.bots.engine.native import count, lowest
from arena.rules.position import neighbour_masks

SIDE = 8
CELLS = SIDE * SIDE
NO_TURN = -1

_AROUND = np.array(list(neighbour_masks(SIDE).values()), np.uint64).view(np.int64)
_NEARBY = np.array(
    [np.bitwise_or.reduce(_AROUND[_AROUND >> cell & 1 == 1]) for cell in range(CELLS)]
)
_NOT_FIRST_COLUMN = ~0x0101_0101_0101_0101
_NOT_LAST_COLUMN = 0x7F7F_7F7F_7F7F_7F7F
_NOT_LAST_ROW = 0x00FF_FFFF_FFFF_FFFF  # Shifting right copies the sign bit into that row.


@inlined
def around(cell: int) -> int:
    return int(_AROUND[cell & CELLS - 1])


@inlined
def nearby(cell: int) -> int:
    """The 5x5 cells that have `cell` in their middle."""
    return int(_NEARBY[cell & CELLS - 1])


@inlined
def grow(cells: int) -> int:
    """`cells` and all that are next to them."""
    wide = cells | cells << 1 & _NOT_FIRST_COLUMN | cells >> 1 & _NOT_LAST_COLUMN
    return wide | wide << SIDE | wide >> SIDE & _NOT_LAST_ROW


@inlined
def within(free: int, cell: int, steps: int) -> int:
    """The free cells that a player on `cell` can reach in at most `steps` steps."""
    reached = around(cell) & free
    for _ in range(steps - 1):
        reached = grow(reached) & free
    return reached


@inlined
def remotest(free: int, me: int, opponent: int) -> int:
    """One free cell that is as far from both players as any, as a set."""
    left, reached = free, 1 << me | 1 << opponent
    while True:
        reached = grow(reached) & left
        if not reached or reached == left:
            return left & -left
        left ^= reached


@inlined
def after_step(free: int, me: int, step: int) -> int:
    return free ^ 1 << step | 1 << me


@inlined
def can_trap(free: int, me: int, opponent: int) -> bool:
    """Whether `me`, who has a step, can leave the opponent none with this turn."""
    exits = around(opponent) & (free | 1 << me)
    blocked_by_step = exits & around(me) != 0
    return bool(count(exits) - blocked_by_step <= 1)


@inlined
def trapping_turn(free: int, me: int, opponent: int) -> int:
    """The turn that `can_trap` has promised."""
    steps = around(me) & free
    step = lowest(steps & around(opponent) or steps)
    return int(step << 6 | lowest(around(opponent) & after_step(free, me, step) or 1 << me))


@inlined
def roomiest(free: int, steps: int) -> int:
    """The one of `steps` with the most free neighbours."""
    best = 0
    while steps:
        step = lowest(steps)
        steps &= steps - 1
        best = max(best, count(around(step) & free) << 6 | step)
    return best & 63
