"""What the evaluation sees of a position: pairs of counts from flood fills.

Ring n of a player is the cells that it reaches in exactly n steps. Good play builds a wall around
the opponent a few steps away, and that shows as a thin ring. Nothing here depends on the board's
size or orientation, so one set of weights serves all sizes.

A feature has one row of weights for each value that it can take.
"""

from typing import Any

from arena.bots.engine.board import CELLS, SIDE, around, grow
from arena.bots.engine.jit import inlined
from arena.bots.engine.native import count, lowest

_WIDE = 11  # A ring of more cells than this is simply wide.
_PAIRS = (_WIDE + 1) ** 2
_PAIR_FEATURES = 11
_PLAYER_ROWS = _PAIR_FEATURES * _PAIRS + 2 * CELLS
_GAP_ROWS = 2 * _PLAYER_ROWS
FEATURE_ROWS = _GAP_ROWS + CELLS

Reach = tuple[int, int, int, int]  # The cells within one, two, three and four steps.
Rows = Any  # A tuple of row numbers.


@inlined
def feature_rows(free: int, me: int, opponent: int) -> Rows:
    mine, theirs = _reach(free, me), _reach(free, opponent)
    down, across = abs((me >> 3) - (opponent >> 3)), abs((me & 7) - (opponent & 7))
    return (
        _player_rows(free, me, mine, theirs, 0)
        + _player_rows(free, opponent, theirs, mine, _PLAYER_ROWS)
        + (_GAP_ROWS + SIDE * max(down, across) + min(down, across),)
    )


@inlined
def _reach(free: int, cell: int) -> Reach:
    one = around(cell) & free
    two = grow(one) & free
    three = grow(two) & free
    return one, two, three, grow(three) & free


@inlined
def _pair(first: int, second: int) -> int:
    return int(min(count(first), _WIDE) * (_WIDE + 1) + min(count(second), _WIDE))


@inlined
def _player_rows(free: int, cell: int, mine: Reach, theirs: Reach, start: int) -> Rows:
    ring1, ring2, ring3, ring4 = mine[0], mine[1] ^ mine[0], mine[2] ^ mine[1], mine[3] ^ mine[2]
    # The cells that this player reaches sooner than the other.
    own1, own2, own3 = ring1 & ~theirs[0], ring2 & ~theirs[1], ring3 & ~theirs[2]
    territory = own1 | own2 | own3 | ring4 & ~theirs[3]
    best, second = _best_steps(free | 1 << cell, ring1, theirs)
    return (
        start + _pair(ring1, ring2),
        start + 1 * _PAIRS + _pair(ring1, ring1 & grow(ring2)),  # The part that leads further out.
        start + 2 * _PAIRS + _pair(ring2, ring2 & grow(ring3)),
        start + 3 * _PAIRS + _pair(ring3, ring3 & grow(ring4)),
        start + 4 * _PAIRS + _pair(ring1, own1),
        start + 5 * _PAIRS + _pair(ring2, own2),
        start + 6 * _PAIRS + _pair(ring3, own3),
        start + 7 * _PAIRS + (best >> 8),
        start + 8 * _PAIRS + (best & 255),
        start + 9 * _PAIRS + (second >> 8),
        start + 10 * _PAIRS + (second & 255),
        start + _PAIR_FEATURES * _PAIRS + count(mine[3]),
        start + _PAIR_FEATURES * _PAIRS + CELLS + count(territory),
    )


@inlined
def _best_steps(free: int, steps: int, theirs: Reach) -> tuple[int, int]:
    """For the two roomiest steps, two bytes: the first two rings, and what is uncontested there."""
    best = second = 0
    while steps:
        step = lowest(steps)
        steps &= steps - 1
        ring1 = around(step) & free
        ring2 = grow(ring1) & free & ~(ring1 | 1 << step)
        room = _pair(ring1, ring2) << 8 | _pair(ring1 & ~theirs[0], ring2 & ~theirs[1])
        best, second = max(best, room), max(second, min(best, room))
    return best, second
