"""Mirror images of a position, so that the network has to learn only one of the eight."""

from arena.bots.engine.jit import inlined
from arena.bots.engine.native import reverse_bytes


@inlined
def upright(free: int, me: int, opponent: int) -> tuple[int, int, int]:
    """The image with `opponent` below `me`, and to the right by no more than it is below."""
    down, across = (opponent >> 3) - (me >> 3), (opponent & 7) - (me & 7)
    if down < 0:
        free, me, opponent = reverse_bytes(free), me ^ 56, opponent ^ 56
    if across < 0:
        free, me, opponent = _reverse_columns(free), me ^ 7, opponent ^ 7
    if abs(across) > abs(down):
        return _transpose(free), (me & 7) << 3 | me >> 3, (opponent & 7) << 3 | opponent >> 3
    return free, me, opponent


@inlined
def _reverse_columns(cells: int) -> int:
    cells = _swap(cells, 0x5555_5555_5555_5555, 1)
    cells = _swap(cells, 0x3333_3333_3333_3333, 2)
    return _swap(cells, 0x0F0F_0F0F_0F0F_0F0F, 4)


@inlined
def _transpose(cells: int) -> int:
    cells = _swap(cells, 0x00AA_00AA_00AA_00AA, 7)
    cells = _swap(cells, 0x0000_CCCC_0000_CCCC, 14)
    return _swap(cells, 0x0000_0000_F0F0_F0F0, 28)


@inlined
def _swap(cells: int, mask: int, distance: int) -> int:
    """Exchange each bit in `mask` with the one that is `distance` above it."""
    differing = (cells ^ cells >> distance) & mask
    return cells ^ differing ^ differing << distance
