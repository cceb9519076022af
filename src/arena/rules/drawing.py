"""Boards as text."""

import re
from collections.abc import Mapping

import click

from arena.rules.position import Cell, Position, draw_grid

_COLOURS = {"1": "bright_blue", "2": "bright_yellow", "#": "red", ".": None}
_MARK_COLOUR = "bright_green"
_SYMBOL = re.compile(r"(?<=\S) +\S")  # With its padding. The number that begins a row is none.


def draw_board(
    position: Position, mover: int, *, marks: Mapping[Cell, str] = {}, colour: bool = False
) -> str:
    """Players are 1 and 2, excluded cells #, free ones a dot. `marks` replace cells' symbols."""
    pieces = {position.me: str(mover), position.opponent: str(3 - mover)}
    symbols = {**dict.fromkeys(position.excluded_cells(), "#"), **pieces, **marks}
    heading, *rows = draw_grid(position.size, symbols).splitlines()
    if colour:
        rows = [_SYMBOL.sub(lambda found: _coloured(found[0]), row) for row in rows]
    return "\n".join([heading, *rows])


def _coloured(text: str) -> str:
    return click.style(text, fg=_COLOURS.get(text.strip(), _MARK_COLOUR))
