"""What each part of a grade is worth."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

from gamehall.documents import parse_toml, require_known
from gamehall.grading.exercise import GradePart

LATE_PENALTY = 10.0


class Rubric(NamedTuple):
    points: Mapping[str, float]  # Only of the parts that count.
    late_penalty: float = LATE_PENALTY  # Per cent of the points earned.

    @property
    def full_marks(self) -> float:
        return sum(self.points.values())

    def without_class(self, parts: Mapping[str, GradePart]) -> "Rubric":
        own = {name: worth for name, worth in self.points.items() if not parts[name].needs_class}
        return self._replace(points=own)


def default_rubric(parts: Mapping[str, GradePart]) -> Rubric:
    return Rubric({name: part.points for name, part in parts.items() if part.points})


def rubric_text(rubric: Rubric, parts: Mapping[str, GradePart]) -> str:
    lines = [
        f"{f'{name} = {rubric.points.get(name, 0):g}':17} # {part.title}"
        for name, part in parts.items()
    ]
    late = f"{f'late_penalty = {rubric.late_penalty:g}':17} # Per cent of the points earned"
    return "\n".join([late, "", "[points]", *lines, ""])


def parse_rubric(text: str, parts: Mapping[str, GradePart]) -> Rubric:
    """With `[points]`, a part that is left out counts for nothing. Raises ValueError."""
    return rubric_of(parse_toml(text), parts)


def rubric_of(document: dict[str, Any], parts: Mapping[str, GradePart]) -> Rubric:
    if misplaced := document.keys() & parts.keys():
        raise ValueError(f"'{min(misplaced)}' belongs below the line [points].")
    require_known(document, ("points", "late_penalty"))
    table = document.get("points", default_rubric(parts).points)
    if not isinstance(table, dict):
        raise ValueError("write [points] on a line of its own, and the parts below it.")
    if "late_penalty" in table:
        raise ValueError("'late_penalty' belongs above the line [points].")
    require_known(table, parts)
    points = {name: worth for name in parts if (worth := _number(table, name, 0, math.inf))}
    if not points:
        raise ValueError("no part has any points.")
    if not document:
        raise ValueError("it is empty. --show-rubric prints one to begin with.")
    return Rubric(points, _number(document, "late_penalty", LATE_PENALTY, 100))


def _number(table: dict[str, Any], key: str, default: float, most: float) -> float:
    value = table.get(key, default)
    if type(value) not in (int, float) or not 0 <= value <= most or value == math.inf:
        limit = f"from 0 to {most}" if most < math.inf else "of 0 or more"
        raise ValueError(f"'{key}' must be a number {limit}, without quotes.")
    return float(value)
