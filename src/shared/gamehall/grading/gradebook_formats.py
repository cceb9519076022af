"""Reading Canvas's gradebook and Moodle's grading worksheet, and finding the column to fill.

Canvas never translates the titles that we read. Moodle translates all of them, so its worksheet is
known by what is in its cells.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from gamehall.tables import EMAIL, read_sheet, tidy

_CANVAS_ASSIGNMENT = re.compile(r".* \(\d+\)")
_CANVAS_NAMES = ("student", "lastname", "firstname")
_CANVAS_OTHERS = ("id", "sis user id", "sis login id", "integration id", "root account", "section")
_PARTICIPANT = re.compile(r"(?P<word>\D+)(?P<number>\d+)")  # As in Teilnehmer/in501.
_AMOUNT = re.compile(r"(?P<whole>\d+|\d{1,3}([., ]\d{3})+)(?:(?P<point>[.,])(?P<fraction>\d+))?")
_FEWEST_MOODLE_COLUMNS = 6


class Person(NamedTuple):
    cells: list[str]  # Her row in the export, which is changed in place.
    id: str
    name: str
    emails: list[str]  # In lower case.
    other_names: list[str]  # On Moodle: of her group, and the word for an anonymous participant.


@dataclass
class Export:
    titles: list[str]
    rows: list[list[str]]
    delimiter: str
    is_canvas: bool
    people: list[Person]
    column: int
    maximum: str  # As it is written. It is empty if there is none.
    remarks: list[str]
    is_new_column: bool = False
    maximum_row: list[str] | None = None  # Canvas's "Points Possible".


def read_export(data: bytes, column: str | None, words: Sequence[str]) -> Export:
    """Without a `column`, Canvas's is the one with any of `words` in it. Raises ValueError."""
    sheet = read_sheet(data, _is_heading, "of a Canvas or Moodle export", exact=True)
    width = len(sheet.titles)
    rows = [row + [""] * (width - len(row)) for _, row in sheet.rows if any(map(tidy, row))]
    known = [tidy(title).casefold() for title in sheet.titles]
    export = Export(
        titles=list(sheet.titles),
        rows=rows,
        delimiter=sheet.delimiter,
        is_canvas=_is_canvas(known),
        people=[],
        column=0,
        maximum="",
        remarks=list(sheet.remarks),
    )
    if export.is_canvas:
        _read_canvas(export, known, column, words)
    else:
        _read_moodle(export, known, column)
    return export


def amount(text: str) -> float | None:
    """Both platforms write numbers in the user's language, as 1,000.00 or 1.000,00."""
    found = _AMOUNT.fullmatch(text)
    if found is None:
        return None
    whole = re.sub(r"\D", "", found["whole"])
    return float(f"{whole}.{found['fraction'] or 0}")


def decimal_point(export: Export) -> str:
    found = _AMOUNT.fullmatch(export.maximum)
    if found is not None and found["point"]:
        return found["point"]
    return "," if export.delimiter == ";" else "."


def _is_canvas(titles: list[str]) -> bool:
    """A German Moodle has a column ID too."""
    return "id" in titles and any(title in titles for title in _CANVAS_NAMES)


def _is_heading(cells: list[str]) -> bool:
    if _is_canvas(cells):
        return True
    # Split at the wrong delimiter, a row with dates and decimal commas has many cells too.
    if any(";" in cell or "\t" in cell for cell in cells):
        return False
    filled = sum(map(bool, cells))
    return filled >= _FEWEST_MOODLE_COLUMNS or (filled > 2 and "grade" in cells)


def _emails(cells: Sequence[str]) -> list[str]:
    return [tidy(cell).casefold() for cell in cells if EMAIL.fullmatch(tidy(cell))]


def _read_canvas(
    export: Export, known: list[str], column: str | None, words: Sequence[str]
) -> None:
    names = [i for i, title in enumerate(known) if title in _CANVAS_NAMES]
    for row in export.rows:
        key = tidy(row[known.index("id")])
        if key.isdecimal():
            name = ", ".join(tidy(row[i]) for i in names)
            export.people.append(Person(row, key, name, _emails(row), []))
        elif "points possible" in (tidy(cell).casefold() for cell in row):
            export.maximum_row = row
        elif key and key.casefold() != "id":
            raise ValueError(f"'{key[:40]}' is not one of Canvas's ids. Export it again.")

    assignments = [i for i, title in enumerate(known) if _CANVAS_ASSIGNMENT.fullmatch(title)]
    there = ", ".join(export.titles[i] for i in assignments) or "none"
    if column is not None:
        wanted = tidy(column).casefold()
        chosen = [
            i for i, title in enumerate(known) if wanted in (title, title.rpartition(" (")[0])
        ]
        if len(chosen) != 1:
            raise ValueError(f"no one column is '{column}'. Its assignments are: {there}.")
    else:
        chosen = [i for i in assignments if any(_has_word(known[i], word) for word in words)]
    if len(chosen) == 1:
        export.column = chosen[0]
    else:
        personal = [i for i, title in enumerate(known) if title in _CANVAS_NAMES + _CANVAS_OTHERS]
        _add_column(export, max(personal + assignments) + 1, words[0])
        export.remarks.append(
            f"It gets a new column '{words[0]}', from which Canvas makes an assignment. "
            f"To fill one that is there, give --column. Its assignments are: {there}."
        )
    if export.maximum_row is not None:
        export.maximum = tidy(export.maximum_row[export.column])


def _has_word(title: str, word: str) -> bool:
    """As a whole word, since "Isolation levels" is not Isola."""
    return re.search(rf"(?<![^\W_]){re.escape(word.casefold())}(?![^\W\d_])", title) is not None


def _add_column(export: Export, place: int, title: str) -> None:
    export.column = place
    export.is_new_column = True
    export.titles.insert(place, title)
    for row in export.rows:
        row.insert(place, "")


def _read_moodle(export: Export, known: list[str], column: str | None) -> None:
    found = [(_PARTICIPANT.fullmatch(tidy(row[0])), row) for row in export.rows]
    participants = [(each, row) for each, row in found if each is not None]
    if 2 * len(participants) <= len(found):
        raise ValueError(
            "it is neither Canvas's gradebook, with the columns 'Student' and 'ID', nor Moodle's "
            "grading worksheet, whose rows begin like 'Participant 123'."
        )
    # The grade is followed by its maximum or by its scale, which are the same in every row.
    constant = {}
    for i in range(1, len(known)):
        values = {tidy(row[i]) for _, row in participants}
        if len(values) == 1:
            constant[i] = values.pop()
    maxima = [
        i
        for i, value in constant.items()
        if amount(value) and all(_may_be_a_grade(row[i - 1]) for _, row in participants)
    ]
    # Moodle writes the maximum with decimals, which an id or a group's number does not have.
    maxima = [i for i in maxima if not constant[i].isdecimal()] or maxima
    scales = [i for i, value in constant.items() if "\n" in value or known[i] == "scale"]
    if scales and not any(i < scales[0] for i in maxima):
        steps = ", ".join(constant[scales[0]].splitlines())
        raise ValueError(
            f"this assignment is graded on a scale ({steps[:80]}), so Moodle would ignore points. "
            "Set its grade type to 'Point', and download the worksheet again."
        )

    title = tidy(column or "grade").casefold()
    if title in known:
        export.column = known.index(title)
    elif column is None and len(maxima) == 1:
        export.column = maxima[0] - 1
    else:
        raise ValueError(f"there is no column '{column or 'Grade'}'. Give its title as --column.")
    if export.column + 1 in constant:
        export.maximum = constant[export.column + 1]
    for each, row in participants:
        own = row[: export.column]
        others = [each["word"], *map(tidy, own[2:])]
        export.people.append(Person(row, each["number"], tidy(row[1]), _emails(own), others))


def _may_be_a_grade(cell: str) -> bool:
    return tidy(cell) in ("", "-") or amount(tidy(cell)) is not None
