"""A table with column titles, from a file as spreadsheets really save it."""

import csv
import io
import re
import zipfile
from collections import Counter
from collections.abc import Callable, Iterator
from typing import NamedTuple

from gamehall.documents import decode

MAX_SIZE = 16 * 1024**2
_MAX_ROWS, _MAX_COLUMNS = 100_000, 1000  # Of a workbook, whose empty cells cost it nothing.
_DELIMITERS = ",;\t|"
EMAIL = re.compile(r"[^\s@,;<>]+@[^\s@,;<>]+")

Lines = Iterator[tuple[int, list[str]]]  # Each row with the number of its line.


class Sheet(NamedTuple):
    titles: list[str]
    rows: list[tuple[int, list[str]]]  # As they were written.
    delimiter: str
    remarks: list[str]


def tidy(cell: str) -> str:
    return cell.replace("\xa0", " ").strip(" \t\n\u200b\ufeff")


def read_sheet(
    data: bytes, is_heading: Callable[[list[str]], bool], wanted: str, *, exact: bool = False
) -> Sheet:
    """What lies below the row that `is_heading`, given in lower case. Raises ValueError."""
    text, readings, remarks = _readings(data, exact=exact)
    for delimiter, rows in readings:
        for _, cells in rows:
            if is_heading([tidy(cell).casefold() for cell in cells]):
                return Sheet(cells, list(rows), delimiter, remarks)
    beginning = f" It begins with: {text.strip().splitlines()[0][:80]}" if text else ""
    raise ValueError(f"no row has the column titles {wanted}.{beginning}")


def read_sheet_with(data: bytes, value: re.Pattern[str]) -> Sheet | None:
    """The table with a column of such values, whatever its titles are. Raises ValueError."""
    _, readings, remarks = _readings(data, exact=False)
    for delimiter, lines in readings:
        rows = list(lines)
        places = [
            (number, column)
            for number, (_, cells) in enumerate(rows)
            for column, cell in enumerate(cells)
            if len(cells) > 1 and value.fullmatch(tidy(cell))
        ]
        if not places:
            continue
        ((column, _),) = Counter(column for _, column in places).most_common(1)
        first = min(number for number, each in places if each == column)
        # The titles are the fullest row above the first value, and have a title for its column.
        above = [row for row in rows[:first] if any(map(tidy, row[1][column : column + 1]))]
        if above:
            start, titles = max(above, key=lambda row: sum(bool(tidy(cell)) for cell in row[1]))
            return Sheet(titles, [row for row in rows if row[0] > start], delimiter, remarks)
    return None


def _readings(data: bytes, *, exact: bool) -> tuple[str, list[tuple[str, Lines]], list[str]]:
    """Its text, its rows for each delimiter or worksheet, and remarks."""
    if len(data) > MAX_SIZE:
        raise ValueError(f"it is larger than {MAX_SIZE:,} bytes.")
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise ValueError("it is a workbook of the old kind. Save it as .xlsx or 'CSV UTF-8'.")
    if data.startswith(b"PK\x03\x04"):
        return "", [(",", iter(rows)) for rows in _worksheets(data)], []
    text, encoding = decode(data)
    if not text.strip():
        raise ValueError("it is empty.")
    remarks = []
    # A spreadsheet's plain "CSV" is in a Windows code page, which the file does not name.
    if not text.isascii() and not encoding.lower().startswith("utf"):
        remarks.append(
            f"It is not UTF-8 and was read as {encoding}. If accents look wrong, save it as UTF-8."
        )
    return text, [(each, _cells(text, each, exact=exact)) for each in _DELIMITERS], remarks


def records_of(sheet: Sheet) -> Iterator[tuple[int, dict[str, str]]]:
    """The rows that are not empty, by their titles in lower case. Raises ValueError."""
    titles = [tidy(title).casefold() for title in sheet.titles]
    for line, written in sheet.rows:
        cells = list(map(tidy, written))
        if not any(cells) or [cell.casefold() for cell in cells] == titles:
            continue
        if any(cells[len(titles) :]):
            raise ValueError(
                f"line {line} has more cells than there are column titles. "
                f"Put a cell that contains {sheet.delimiter!r} in double quotes."
            )
        if "\n" in cells[-1] and len(cells) < len(titles):
            raise ValueError(f"line {line} has a line break in a cell, or an unclosed quote.")
        yield line, dict(zip(titles, cells, strict=False))


def _cells(text: str, delimiter: str, *, exact: bool) -> Lines:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=not exact)
    line = 1
    try:
        for row in reader:
            yield line, row
            line = reader.line_num + 1
    except csv.Error as error:
        raise ValueError(f"line {line} is not CSV: {error}.") from None


def _worksheets(data: bytes) -> list[list[tuple[int, list[str]]]]:
    try:
        import openpyxl
    except ImportError:
        raise ValueError("a workbook needs Gamehall's `course` extra. Or save it as CSV.") from None
    try:
        book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
        sheets = [
            list(
                each.iter_rows(
                    max_row=min(each.max_row or _MAX_ROWS, _MAX_ROWS),
                    max_col=min(each.max_column or _MAX_COLUMNS, _MAX_COLUMNS),
                    values_only=True,
                )
            )
            for each in book.worksheets
        ]
    except (zipfile.BadZipFile, KeyError, OSError, SyntaxError):
        raise ValueError("it is neither CSV nor a workbook that can be read.") from None
    return [
        [(n, ["" if cell is None else str(cell) for cell in row]) for n, row in enumerate(rows, 1)]
        for rows in sheets
    ]
