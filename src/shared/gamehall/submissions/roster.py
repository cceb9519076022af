"""A roster's rows, from a CSV file as spreadsheets really save it."""

import csv
import io
from collections.abc import Iterator
from typing import NamedTuple

from gamehall.documents import decode

MAX_SIZE = 4 * 1024**2
_DELIMITERS = ",;\t|"
_COLUMNS = ("name", "command", "folder")


class Row(NamedTuple):
    line: int
    name: str
    command: str
    folder: str


def parse_roster(data: bytes) -> tuple[list[Row], list[str]]:
    """The rows, and remarks on how they were read. A ValueError names what is wrong."""
    text, remarks = _decode(data)
    for delimiter in _DELIMITERS:
        rows = _cells(text, delimiter)
        for _, header in rows:
            if {"name", "command"} <= set(titles := [cell.casefold() for cell in header]):
                return _with_bots(list(_rows(rows, titles, delimiter)), remarks)
    first = next((line.strip() for line in text.splitlines() if line.strip()), None)
    if first is None:
        raise ValueError("it is empty.")
    raise ValueError(
        f"no row has the column titles 'name' and 'command'. It begins with: {first[:80]}"
    )


def _decode(data: bytes) -> tuple[str, list[str]]:
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise ValueError("it is a workbook or an archive, not CSV. Save it as 'CSV UTF-8'.")
    if len(data) > MAX_SIZE:
        raise ValueError(f"it is larger than {MAX_SIZE:,} bytes.")
    text, encoding = decode(data)
    # A spreadsheet's plain "CSV" is in a Windows code page, which the file does not name.
    guessed = not (text.isascii() or encoding.lower().startswith("utf"))
    remark = f"It is not UTF-8 and was read as {encoding}. If accents look wrong, save it as UTF-8."
    return text.replace("\ufeff", ""), [remark] * guessed


def _cells(text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    line = 1
    try:
        for row in reader:
            yield line, [cell.replace("\xa0", " ").strip(" \t\n\u200b") for cell in row]
            line = reader.line_num + 1
    except csv.Error as error:
        raise ValueError(f"line {line} is not CSV: {error}.") from None


def _rows(
    rows: Iterator[tuple[int, list[str]]], titles: list[str], delimiter: str
) -> Iterator[Row]:
    for column in _COLUMNS:
        if titles.count(column) > 1:
            raise ValueError(f"there are two columns '{column}'. Remove one.")
    for line, cells in rows:
        values = dict(zip(titles, cells, strict=False))
        row = Row(line, *(values.get(column, "") for column in _COLUMNS))
        if not any(cells) or [cell.casefold() for cell in cells] == titles:
            continue
        if any(cells[len(titles) :]):
            raise ValueError(
                f"line {line} has more cells than there are column titles. "
                f"Put a cell that contains {delimiter!r} in double quotes."
            )
        if "\n" in row.command + row.folder or ("\n" in cells[-1] and len(cells) < len(titles)):
            raise ValueError(f"line {line} has a line break in a cell, or an unclosed quote.")
        if not row.name and (row.command or row.folder):
            raise ValueError(f"line {line} has no name.")
        yield row


def _with_bots(rows: list[Row], remarks: list[str]) -> tuple[list[Row], list[str]]:
    """A row with only a name is a student who handed nothing in, or a note under the table."""
    idle = [row for row in rows if not (row.command or row.folder)]
    left_out = [
        f"line {row.line} ({row.name[:60]}) is left out: it has no command."
        for row in idle
        if row.name
    ]
    return [row for row in rows if row not in idle], remarks + left_out
