"""A roster's rows, from a CSV file as spreadsheets really save it."""

import codecs
import csv
import io
import re
from collections.abc import Iterator
from typing import NamedTuple

MAX_SIZE = 4 * 1024**2
_DELIMITERS = ",;\t|"
_COLUMNS = ("name", "command", "folder")
_END_MARK = "\x1a"  # Old Windows programs end a text file with Ctrl-Z.


class Row(NamedTuple):
    line: int
    name: str
    command: str
    folder: str


def parse_roster(data: bytes) -> tuple[list[Row], list[str]]:
    """The rows, and remarks on how they were read. A ValueError names what is wrong."""
    text, remarks = _decode(data)
    text = text.replace("\r\n", "\n").replace("\r", "\n").rstrip(_END_MARK)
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
    try:
        return data.decode(_encoding(data)).replace("\ufeff", ""), []
    except UnicodeDecodeError:
        pass
    # A spreadsheet's plain "CSV" is in a Windows code page, which the file does not name.
    if b"\0" in data:
        raise ValueError("it is not text. Save it as 'CSV UTF-8'.")
    central = re.search(rb"[\xf5\xfb\xd5\xdb]", data) and not re.search(rb"[\xe3\xe7\xf1]", data)
    page = "cp1250" if central else "cp1252"
    remark = f"It is not UTF-8 and was read as {page}. If accents look wrong, save it as UTF-8."
    return data.decode(page, errors="replace"), [remark]


def _encoding(data: bytes) -> str:
    if data.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        return "utf-32"
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    even, odd = data[0:200:2].count(0), data[1:200:2].count(0)
    if max(even, odd) > min(len(data), 200) // 4:
        return "utf-16-be" if even > odd else "utf-16-le"
    return "utf-8"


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
