"""Boards as text."""

from collections.abc import Mapping

import click

from arena.rules import Cell, Position

_COLOURS = {"1": "bright_blue", "2": "bright_yellow", "#": "red", ".": None}
_MARK_COLOUR = "bright_green"


def draw_board(
    position: Position, mover: int, *, marks: Mapping[Cell, str] = {}, colour: bool = False
) -> str:
    """Players are 1 and 2, excluded cells #, free ones a dot. `marks` replace cells' symbols."""
    size = position.size
    width = len(str(size - 1)) + 1
    pieces = {position.me: str(mover), position.opponent: str(3 - mover)}

    def symbol(cell: Cell) -> str:
        text = marks.get(cell) or pieces.get(cell) or ("." if position.is_free(cell) else "#")
        padded = text.rjust(width)
        return click.style(padded, fg=_COLOURS.get(text, _MARK_COLOUR)) if colour else padded

    lines = [" " * width + "".join(f"{column:{width}}" for column in range(size))]
    lines += [
        f"{row:{width}}" + "".join(symbol((row, column)) for column in range(size))
        for row in range(size)
    ]
    return "\n".join(lines)
