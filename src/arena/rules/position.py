"""The rules of Kutyaszorító.

A position is immutable and always seen by the player to move: `play` returns the position as the
opponent sees it.
"""

import enum
import functools
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import NamedTuple, Self

import msgspec

MIN_SIZE = 3
MAX_SIZE = 32

Cell = tuple[int, int]  # Row and column, from 0.


class Turn(NamedTuple):
    step: Cell
    exclusion: Cell


class Outcome(enum.Enum):
    """How a round has ended for the player to move."""

    WIN = "win"
    LOSS = "loss"


class IllegalTurn(ValueError):
    """The rules forbid a turn. The text says why."""


class IllegalStep(IllegalTurn):
    pass


class IllegalExclusion(IllegalTurn):
    pass


def cell_text(cell: Cell) -> str:
    return f"[{cell[0]}, {cell[1]}]"


def draw_grid(size: int, symbols: Mapping[Cell, str]) -> str:
    """Numbered rows and columns, with a dot for each cell that has no symbol."""
    rows = [["", *map(str, range(size))]]
    rows += [[str(r), *(symbols.get((r, c), ".") for c in range(size))] for r in range(size)]
    return "\n".join("".join(each.rjust(len(str(size - 1)) + 1) for each in row) for row in rows)


@functools.cache
def neighbour_masks(size: int) -> dict[Cell, int]:
    """For each cell of the board, the bits of the cells around it."""
    return {
        (row, column): sum(
            1 << (near_row * size + near_column)
            for near_row in range(max(row - 1, 0), min(row + 2, size))
            for near_column in range(max(column - 1, 0), min(column + 2, size))
            if (near_row, near_column) != (row, column)
        )
        for row in range(size)
        for column in range(size)
    }


@functools.cache
def cell_bits(size: int) -> dict[Cell, int]:
    return {divmod(index, size): 1 << index for index in range(size * size)}


def cells_in(mask: int, size: int) -> list[Cell]:
    cells = []
    while mask:
        lowest = mask & -mask
        cells.append(divmod(lowest.bit_length() - 1, size))
        mask ^= lowest
    return cells


class Position(msgspec.Struct, frozen=True, gc=False):
    """Make one with `Position.start` or `Position.of`."""

    size: int
    me: Cell
    opponent: Cell
    free_mask: int  # Bit `row * size + column` is set for each free cell.

    @classmethod
    def start(cls, size: int = 7) -> Self:
        """The standard opening, with player 1 to move."""
        return cls.of(size, me=(0, size // 2), opponent=(size - 1, size // 2))

    @classmethod
    def of(cls, size: int, *, me: Cell, opponent: Cell, excluded: Iterable[Cell] = ()) -> Self:
        if not MIN_SIZE <= size <= MAX_SIZE:
            raise ValueError(f"the size must be from {MIN_SIZE} to {MAX_SIZE}, not {size}")
        bits = cell_bits(size)
        free = (1 << size * size) - 1
        for row, column in (me, opponent, *excluded):
            if not free & bits.get((row, column), 0):
                raise ValueError(f"{cell_text((row, column))} is off the board or given twice")
            free ^= bits[row, column]
        return cls(size, (me[0], me[1]), (opponent[0], opponent[1]), free)

    def __str__(self) -> str:
        """The board: M is `me`, O the opponent and # an excluded cell."""
        return draw_grid(
            self.size,
            dict.fromkeys(self.excluded_cells(), "#") | {self.me: "M", self.opponent: "O"},
        )

    def __repr__(self) -> str:
        cells = f"me={self.me}, opponent={self.opponent}, excluded={self.excluded_cells()}"
        return f"Position.of({self.size}, {cells})"

    def is_free(self, cell: Cell) -> bool:
        return bool(self.free_mask & cell_bits(self.size).get((cell[0], cell[1]), 0))

    def free_cells(self) -> list[Cell]:
        return cells_in(self.free_mask, self.size)

    def excluded_cells(self) -> list[Cell]:
        taken = cells_in(self.free_mask ^ ((1 << self.size**2) - 1), self.size)
        return [cell for cell in taken if cell not in (self.me, self.opponent)]

    def free_neighbours(self, cell: Cell) -> list[Cell]:
        return cells_in(neighbour_masks(self.size)[cell[0], cell[1]] & self.free_mask, self.size)

    def legal_steps(self) -> list[Cell]:
        return [] if self.outcome() else self.free_neighbours(self.me)

    def legal_exclusions(self, step: Cell) -> list[Cell]:
        """What may be excluded after `step`. The cell just left is among them."""
        return cells_in(self._free_after((step[0], step[1])), self.size)

    def legal_turns(self) -> Iterator[Turn]:
        for step in self.legal_steps():
            for exclusion in self.legal_exclusions(step):
                yield Turn(step, exclusion)

    def outcome(self) -> Outcome | None:
        """How the round has ended for the player to move, or `None` while it goes on."""
        around = neighbour_masks(self.size)
        if not around[self.me] & self.free_mask:
            return Outcome.LOSS
        if not around[self.opponent] & self.free_mask:
            return Outcome.WIN
        return None

    def play(self, turn: tuple[Cell, Cell]) -> "Position":
        """The position after `turn`, as the opponent sees it. Raises `IllegalTurn`."""
        (row, column), (excluded_row, excluded_column) = turn  # Lists will do as well.
        step, exclusion = (row, column), (excluded_row, excluded_column)
        free = self._free_after(step)
        bit = cell_bits(self.size).get(exclusion, 0)
        if not free & bit:
            raise IllegalExclusion(f"{cell_text(exclusion)} {self._obstacle(exclusion, step)}")
        return Position(self.size, self.opponent, step, free ^ bit)

    def _free_after(self, step: Cell) -> int:
        bits, around = cell_bits(self.size), neighbour_masks(self.size)
        bit = bits.get(step, 0)
        if not bit & self.free_mask:
            raise IllegalStep(f"{cell_text(step)} {self._obstacle(step, self.me)}")
        if not bit & around[self.me]:
            raise IllegalStep(f"{cell_text(step)} is not next to {cell_text(self.me)}")
        if not around[self.opponent] & self.free_mask:
            raise IllegalStep("the round is over")
        return self.free_mask ^ bit | bits[self.me]

    def _obstacle(self, cell: Cell, standing_on: Cell) -> str:
        if cell not in cell_bits(self.size):
            return f"is off the {self.size}x{self.size} board"
        if cell == standing_on:
            return "is where the player itself stands"
        if cell == self.opponent:
            return "is where the opponent stands"
        return "is already excluded"


Strategy = Callable[[Position], tuple[Cell, Cell]]
