"""What each part of a grade is worth."""

import json
import math
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from gamehall.documents import parse_toml, require_known
from gamehall.grading.exercise import GradePart

LATE_PENALTY = 10.0
# A part that is graded by hand is a column of grades.csv and of corrections.csv, beside these.
_OTHER_COLUMNS = (
    "name",
    "id",
    "late",
    "penalty",
    "correction",
    "total",
    "not_observed",
    "note",
    "version",
    "digest",
    "add",
    "reason",
)


class Rubric(NamedTuple):
    points: Mapping[str, float]  # Of the exercise's parts that count.
    late_penalty: float = LATE_PENALTY  # Per cent of the points earned.
    by_hand: Mapping[str, float] = {}  # Of the parts for which staff give a mark.

    @property
    def full_marks(self) -> float:
        return sum(self.points.values()) + sum(self.by_hand.values())

    def penalty(self, points: float, *, late: bool) -> float:
        if not late:
            return 0.0
        return round(points * self.late_penalty / 100, 2)

    def without_class(self, parts: Mapping[str, GradePart]) -> "Rubric":
        own = {name: worth for name, worth in self.points.items() if not parts[name].needs_class}
        return self._replace(points=own)

    def without_marks(self) -> "Rubric":
        return self._replace(by_hand={})


def default_rubric(parts: Mapping[str, GradePart]) -> Rubric:
    return Rubric({name: part.points for name, part in parts.items() if part.points})


def rubric_text(rubric: Rubric, parts: Mapping[str, GradePart]) -> str:
    def line(key: str, value: float, comment: str) -> str:
        return f"{key} = {value:g}".ljust(17) + f" # {comment}"

    lines = [line("late_penalty", rubric.late_penalty, "Per cent of the points earned")]
    lines += ["", "[points]"]
    lines += [line(name, rubric.points.get(name, 0), part.title) for name, part in parts.items()]
    if rubric.by_hand:
        lines += ["", "[by_hand]"]
        for name, worth in rubric.by_hand.items():
            key = (
                name if name.isascii() and " " not in name else json.dumps(name, ensure_ascii=False)
            )
            lines.append(f"{key} = {worth:g}")
    return "\n".join([*lines, ""])


def parse_rubric(text: str, parts: Mapping[str, GradePart]) -> Rubric:
    """With `[points]`, a part that is left out counts for nothing. Raises ValueError."""
    return rubric_of(parse_toml(text), parts)


def rubric_of(document: dict[str, Any], parts: Mapping[str, GradePart]) -> Rubric:
    if not document:
        raise ValueError("it is empty. --show-rubric prints one to begin with.")
    misplaced = document.keys() & parts.keys()
    if misplaced:
        raise ValueError(f"'{min(misplaced)}' belongs below the line [points].")
    require_known(document, ("points", "late_penalty", "by_hand"))
    table = _table(document, "points", default_rubric(parts).points)
    try:
        require_known(table, parts)
    except ValueError as error:
        raise ValueError(f"{error} A part that staff mark belongs below [by_hand].") from None
    points = _worths({name: table[name] for name in parts if name in table})
    if not points:
        raise ValueError("no part has any points.")
    by_hand = _table(document, "by_hand", {})
    _require_free_names(by_hand, parts)
    late_penalty = _number("late_penalty", document.get("late_penalty", LATE_PENALTY), most=100)
    return Rubric(points, late_penalty, _worths(by_hand))


def _table(document: dict[str, Any], key: str, default: Mapping[str, float]) -> dict[str, Any]:
    table = document.get(key, default)
    if not isinstance(table, dict):
        raise ValueError(f"write [{key}] on a line of its own, and the parts below it.")
    if "late_penalty" in table:
        raise ValueError(f"'late_penalty' belongs above the line [{key}].")
    return table


def _worths(table: dict[str, Any]) -> dict[str, float]:
    """A part with no points is left out."""
    worths = {name: _number(name, value) for name, value in table.items()}
    return {name: worth for name, worth in worths.items() if worth}


def _require_free_names(by_hand: dict[str, Any], parts: Mapping[str, GradePart]) -> None:
    taken = {*parts, *_OTHER_COLUMNS}
    for name in by_hand:
        if len(name) > 40 or not re.fullmatch(r"\w+([ -]\w+)*", name):
            raise ValueError(
                f"'{name[:50]}' in [by_hand] must be a name of up to 40 letters and digits, such "
                "as report."
            )
        if name.casefold() in taken:
            raise ValueError(
                f"'{name}' in [by_hand] is the name of another column. Choose another."
            )
        taken.add(name.casefold())


def _number(key: str, value: Any, *, most: float = math.inf) -> float:
    if type(value) not in (int, float) or not 0 <= value <= most or value == math.inf:
        limit = f"from 0 to {most}" if most < math.inf else "of 0 or more"
        raise ValueError(f"'{key}' must be a number {limit}, without quotes.")
    return float(value)
