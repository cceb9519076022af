"""What the evaluation sees of a position: counts from flood fills, and patterns of free cells.

Ring n of a player is the cells that it reaches in exactly n steps. Good play builds a wall around
the opponent a few steps away, and that shows as a thin ring. The patterns give the exact shape of
the ground near each player. Nothing here depends on the board's size, so one set of weights serves
all sizes.

A feature has one row of weights for each value that it can take. There are no loops, since a
mispredicted branch costs as much as several features.
"""

from typing import Any

from arena.bots.engine.board import CELLS, SIDE, around, grow, nearby
from arena.bots.engine.jit import inlined
from arena.bots.engine.mirror import upright
from arena.bots.engine.native import count, rotate

_WIDE = 11  # A ring of more cells than this is simply wide.
_PAIRS = (_WIDE + 1) ** 2
_PAIR_FEATURES = 7
_PATTERNS = 1 << 9
_COUNT_ROWS = _PAIR_FEATURES * _PAIRS + 2 * CELLS
_PLAYER_ROWS = _COUNT_ROWS + 9 * _PATTERNS
_SPARE_ROWS = 2 * _PLAYER_ROWS
GAP_ROWS = _SPARE_ROWS + 3 * CELLS
FEATURE_ROWS = GAP_ROWS + CELLS

_MIDDLE = 2 * SIDE + 2  # Of the 5x5 cells in the board's first corner.

Reach = tuple[int, int, int, int]  # The cells within one, two, three and four steps.
Rows = Any  # A tuple of row numbers.


@inlined
def feature_rows(free: int, me: int, opponent: int) -> Rows:
    free, me, opponent = upright(free, me, opponent)
    mine, theirs = _reach(free, me), _reach(free, opponent)
    return (
        _count_rows(mine, theirs, 0)
        + _pattern_rows(mine[3], me, _COUNT_ROWS)
        + _count_rows(theirs, mine, _PLAYER_ROWS)
        + _pattern_rows(theirs[3], opponent, _PLAYER_ROWS + _COUNT_ROWS)
        + _spare_rows(free, mine, theirs)
        + (GAP_ROWS + opponent - me,)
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
def _count_rows(mine: Reach, theirs: Reach, start: int) -> Rows:
    ring1, ring2, ring3, ring4 = mine[0], mine[1] ^ mine[0], mine[2] ^ mine[1], mine[3] ^ mine[2]
    # The cells that this player reaches sooner than the other.
    own1, own2, own3 = ring1 & ~theirs[0], ring2 & ~theirs[1], ring3 & ~theirs[2]
    territory = own1 | own2 | own3 | ring4 & ~theirs[3]
    return (
        start + _pair(ring1, ring2),
        start + 1 * _PAIRS + _pair(ring1, ring1 & grow(ring2)),  # The part that leads further out.
        start + 2 * _PAIRS + _pair(ring2, ring2 & grow(ring3)),
        start + 3 * _PAIRS + _pair(ring3, ring3 & grow(ring4)),
        start + 4 * _PAIRS + _pair(ring1, own1),
        start + 5 * _PAIRS + _pair(ring2, own2),
        start + 6 * _PAIRS + _pair(ring3, own3),
        start + _PAIR_FEATURES * _PAIRS + count(mine[3]),
        start + _PAIR_FEATURES * _PAIRS + CELLS + count(territory),
    )


@inlined
def _spare_rows(free: int, mine: Reach, theirs: Reach) -> Rows:
    """When every exclusion nearby would hurt its maker, the number of others decides the round."""
    return (
        _SPARE_ROWS + count(free),
        _SPARE_ROWS + CELLS + count(free & ~(mine[1] | theirs[1])),
        _SPARE_ROWS + 2 * CELLS + count(free & ~(mine[3] | theirs[3])),
    )


@inlined
def _pattern_rows(reached: int, cell: int, start: int) -> Rows:
    """The 3x3 cells around the player's own cell, and around each of its neighbours."""
    window = rotate(reached & nearby(cell), _MIDDLE - cell)
    return (
        _three_patterns(window, start)
        + _three_patterns(window >> SIDE, start + 3 * _PATTERNS)
        + _three_patterns(window >> 2 * SIDE, start + 6 * _PATTERNS)
    )


@inlined
def _three_patterns(cells: int, start: int) -> Rows:
    return (
        start + _pattern(cells),
        start + _PATTERNS + _pattern(cells >> 1),
        start + 2 * _PATTERNS + _pattern(cells >> 2),
    )


@inlined
def _pattern(cells: int) -> int:
    """The 3x3 cells in the first corner as nine bits: the product lays their rows side by side."""
    return (cells & 0x07_07_07) * (1 | 1 << 11 | 1 << 22) >> 16 & _PATTERNS - 1
