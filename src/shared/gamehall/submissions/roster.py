"""A roster's rows."""

from collections.abc import Iterator
from typing import NamedTuple

from gamehall.tables import Sheet, read_sheet, records_of, tidy

_COLUMNS = ("name", "command", "folder")


class Row(NamedTuple):
    line: int
    name: str
    command: str
    folder: str


def parse_roster(data: bytes) -> tuple[list[Row], list[str]]:
    """The rows, and remarks on how they were read. A ValueError names what is wrong."""
    sheet = read_sheet(data, _is_heading, "'name', and 'command' or 'folder'")
    return _with_bots(list(_rows(sheet)), sheet.remarks)


def _is_heading(titles: list[str]) -> bool:
    return "name" in titles and ("command" in titles or "folder" in titles)


def _rows(sheet: Sheet) -> Iterator[Row]:
    for column in _COLUMNS:
        if [tidy(title).casefold() for title in sheet.titles].count(column) > 1:
            raise ValueError(f"there are two columns '{column}'. Remove one.")
    for line, values in records_of(sheet):
        row = Row(line, *(values.get(column, "") for column in _COLUMNS))
        if "\n" in row.command + row.folder:
            raise ValueError(f"line {line} has a line break in a cell, or an unclosed quote.")
        if not row.name and (row.command or row.folder):
            raise ValueError(f"line {line} has no name.")
        yield row


def _with_bots(rows: list[Row], remarks: list[str]) -> tuple[list[Row], list[str]]:
    """A row with only a name is a student who handed nothing in, or a note under the table."""
    idle = [row for row in rows if not (row.command or row.folder)]
    left_out = [
        f"line {row.line} ({row.name[:60]}) is left out: it has no command and no folder."
        for row in idle
        if row.name
    ]
    return [row for row in rows if row not in idle], remarks + left_out
