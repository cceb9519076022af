"""A board as the bits of one integer: bit `row * size + column` stands for that cell."""

import functools
from collections.abc import Iterator

from arena.rules.position import Cell, Position, Turn, neighbour_masks


def indices(mask: int) -> Iterator[int]:
    while mask:
        lowest = mask & -mask
        yield lowest.bit_length() - 1
        mask ^= lowest


class Grid:
    def __init__(self, size: int) -> None:
        self.size = size
        self.around = list(neighbour_masks(size).values())  # By index.
        self.everything = (1 << size * size) - 1
        first_column = sum(1 << row * size for row in range(size))
        self.not_first_column = self.everything ^ first_column
        self.not_last_column = self.everything ^ first_column << size - 1

    def index(self, cell: Cell) -> int:
        return cell[0] * self.size + cell[1]

    def unpack(self, position: Position) -> tuple[int, int, int]:
        """The free cells, the player to move and its opponent."""
        return position.free_mask, self.index(position.me), self.index(position.opponent)

    def turn(self, step: int, exclusion: int) -> Turn:
        return Turn(divmod(step, self.size), divmod(exclusion, self.size))

    def grow(self, mask: int) -> int:
        """`mask` and every cell next to it."""
        wide = mask | mask << 1 & self.not_first_column | mask >> 1 & self.not_last_column
        return (wide | wide << self.size | wide >> self.size) & self.everything


grid_of = functools.cache(Grid)
