"""Points: from the assessments, the rubric and the instructor's corrections."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from gamehall.grading.exercise import Assessment
from gamehall.grading.rubric import Rubric
from gamehall.submissions.entrants import Entrant, clean_name
from gamehall.tables import read_sheet, records_of

CORRECTION_COLUMNS = ("name", "add", "total", "late", "reason")
_ANSWERS = {"": None, "yes": True, "true": True, "no": False, "false": False}


class Correction(NamedTuple):
    reason: str
    add: float | None
    total: float | None
    late: bool | None


class Grade(NamedTuple):
    entrant: Entrant
    assessment: Assessment
    points: dict[str, float]
    late: bool
    penalty: float
    correction: float
    reasons: list[str]
    total: float | None  # `None` while the grade is withheld.


def grade(
    entrant: Entrant, assessment: Assessment, rubric: Rubric, corrections: Sequence[Correction]
) -> Grade:
    points = {
        part: round(worth * assessment.scores[part].share, 2)
        for part, worth in rubric.points.items()
    }
    late = next((each.late for each in corrections[::-1] if each.late is not None), entrant.late)
    penalty = round(sum(points.values()) * rubric.late_penalty / 100 * late, 2)
    total = earned = sum(points.values()) - penalty
    for each in corrections:
        total = (total if each.total is None else each.total) + (each.add or 0)
    total = round(max(0, total), 2)
    withheld = assessment.withheld and all(each.total is None for each in corrections)
    reasons = [each.reason for each in corrections]
    return Grade(
        entrant,
        assessment,
        points,
        late,
        penalty,
        round(total - earned, 2) + 0.0,
        reasons,
        None if withheld else total,
    )


def parse_corrections(data: bytes, entrants: Sequence[Entrant]) -> dict[str, list[Correction]]:
    """By the entrant's name, in the order of the rows. Raises ValueError."""
    names = {each.id: each.name for each in entrants if each.id} | {
        e.name: e.name for e in entrants
    }
    sheet = read_sheet(data, lambda titles: {"name", "reason"} <= {*titles}, "'name' and 'reason'")
    corrections: dict[str, list[Correction]] = {}
    for line, row in records_of(sheet):
        # A name that begins like a formula has a ' before it in grades.csv.
        written = clean_name(row.get("name", ""))
        if (name := names.get(written) or names.get(written.removeprefix("'"))) is None:
            raise ValueError(f"line {line}: '{written}' is no name or id in grades.csv.")
        if (late := row.get("late", "").lower()) not in _ANSWERS:
            raise ValueError(f"line {line}: 'late' is yes, no or empty, not '{late}'.")
        numbers = (_number(row, column, line) for column in ("add", "total"))
        correction = Correction(row.get("reason", ""), next(numbers), next(numbers), _ANSWERS[late])
        if correction[1:] == (None, None, None):
            raise ValueError(f"line {line} has nothing under 'add', 'total' or 'late'.")
        if not correction.reason:
            raise ValueError(f"line {line} has no reason.")
        corrections.setdefault(name, []).append(correction)
    return corrections


def _number(row: dict[str, str], column: str, line: int) -> float | None:
    text = row.get(column, "").replace("−", "-").removeprefix("'")
    if text and not re.fullmatch(r"[-+]?\d{1,6}([.,]\d{1,2})?", text):
        raise ValueError(f"line {line}: '{column}' must be a number such as -2.5, not '{text}'.")
    return float(text.replace(",", ".")) if text else None
