"""Reading corrections and marks as staff write them, in `corrections.csv` or in a form."""

import difflib
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Generic, NamedTuple, TypeVar

from gamehall.grading.grades import Correction, Mark, Student
from gamehall.grading.rubric import Rubric
from gamehall.submissions.entrants import Entrant, clean_name
from gamehall.tables import read_sheet, records_of, tidy

T = TypeVar("T")

FILE = "corrections.csv"
_ANSWERS = {"": None, "yes": True, "true": True, "no": False, "false": False}


class CorrectionRow(NamedTuple, Generic[T]):
    line: int
    whom: T
    correction: Correction | None
    marks: dict[str, Mark]


def columns(rubric: Rubric) -> list[str]:
    return ["name", *rubric.by_hand, "add", "total", "late", "reason"]


def parse_corrections(
    data: bytes, rubric: Rubric, find: Callable[[str], T]
) -> list[CorrectionRow[T]]:
    """`find` says whom a name stands for. Both it and this function raise ValueError."""
    by_hand = [part.casefold() for part in rubric.by_hand]

    def is_heading(titles: list[str]) -> bool:
        return "name" in titles and any(title in titles for title in ["reason", *by_hand])

    sheet = read_sheet(data, is_heading, "'name' and 'reason'")
    _require_clear_titles([tidy(title).casefold() for title in sheet.titles], rubric)
    rows = []
    for line, cells in records_of(sheet):
        try:
            if not cells.get("name"):
                raise ValueError("there is nothing under 'name'.")
            whom = find(clean_name(cells["name"]))
            correction = parse_correction(cells)
            marks = {
                part: parse_mark(part, worth, cells[part.casefold()], cells.get("reason", ""))
                for part, worth in rubric.by_hand.items()
                if cells.get(part.casefold())
            }
            # A list of the class that is being filled in with marks has rows with a name alone.
            is_to_be_marked = by_hand and not cells.get("reason")
            if correction is None and not marks and not is_to_be_marked:
                titles = ", ".join(f"'{title}'" for title in [*rubric.by_hand, "add", "total"])
                raise ValueError(f"there is nothing under {titles} or 'late'.")
        except ValueError as error:
            raise ValueError(f"line {line}: {error}") from None
        rows.append(CorrectionRow(line, whom, correction, marks))
    return rows


def _require_clear_titles(titles: list[str], rubric: Rubric) -> None:
    """Other columns are the writer's own business, unless one looks like a slip for ours."""
    known = [title.casefold() for title in columns(rubric)]
    absent = [title for title in known if title not in titles]
    for title in titles:
        if title in known and titles.count(title) > 1:
            raise ValueError(f"two columns have the title '{title}'.")
        meant = difflib.get_close_matches(title, absent, n=1, cutoff=0.8)
        if title not in known and meant:
            raise ValueError(f"there is no column '{title}'. Did you mean '{meant[0]}'?")


def parse_correction(cells: Mapping[str, str]) -> Correction | None:
    """`None` if the cells change nothing."""
    answer = cells.get("late", "").lower()
    if answer not in _ANSWERS:
        raise ValueError(f"'late' is yes, no or empty, not '{answer}'.")
    add = _number("add", cells["add"]) if cells.get("add") else None
    total = _number("total", cells["total"]) if cells.get("total") else None
    if add is None and total is None and not answer:
        return None
    if not cells.get("reason"):
        raise ValueError("the correction has no reason.")
    return Correction(cells["reason"], add, total, _ANSWERS[answer])


def parse_mark(part: str, worth: float, written: str, comment: str) -> Mark:
    points = _number(part, written)
    if not 0 <= points <= worth:
        raise ValueError(f"'{part}' must be from 0 to {worth:g}, not {points:g}.")
    return Mark(points, comment)


def _number(column: str, written: str) -> float:
    # A spreadsheet may write a true minus sign, or a ' that keeps the cell from being a formula.
    text = written.replace("−", "-").removeprefix("'")
    if not re.fullmatch(r"[-+]?\d{1,6}([.,]\d{1,2})?", text):
        raise ValueError(f"'{column}' must be a number such as 2.5, not '{text[:40]}'.")
    return float(text.replace(",", "."))


def read_students(data: bytes | None, rubric: Rubric, entrants: Sequence[Entrant]) -> list[Student]:
    """The entrants of a `grade` command, each with what the file says of her. Raises ValueError."""
    names = {each.id: each.name for each in entrants if each.id}
    names.update({each.name: each.name for each in entrants})

    def find(written: str) -> str:
        # A name that begins like a formula has a ' before it in grades.csv.
        name = names.get(written) or names.get(written.removeprefix("'"))
        if name is None:
            raise ValueError(f"'{written}' is no name or id in grades.csv.")
        return name

    corrections: dict[str, list[Correction]] = {each.name: [] for each in entrants}
    marks: dict[str, dict[str, Mark]] = {each.name: {} for each in entrants}
    for row in [] if data is None else parse_corrections(data, rubric, find):
        marks[row.whom].update(row.marks)
        if row.correction is not None:
            corrections[row.whom].append(row.correction)
    return [
        Student(each.name, each.id, each, corrections[each.name], marks[each.name], each.email)
        for each in entrants
    ]
