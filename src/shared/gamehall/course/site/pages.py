"""The templates, and the geometry of the two charts."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import jinja2

from gamehall.course.marking import describe_correction
from gamehall.course.platform_export import for_the_site
from gamehall.course.site.markdown import to_html
from gamehall.grading import results
from gamehall.progress import duration_text
from gamehall.text import counted

templates = results.templates.overlay(
    loader=jinja2.FileSystemLoader(
        [Path(__file__).with_name("templates"), Path(results.__file__).with_name("templates")]
    ),
    auto_reload=False,
)
_MOST_TICKS = 5


class Scale(NamedTuple):
    low: float
    high: float
    ticks: range

    def at(self, elo: float) -> float:
        """In per cent."""
        return round(
            100 * (min(max(elo, self.low), self.high) - self.low) / (self.high - self.low), 2
        )


def scale_for(elos: Sequence[float]) -> Scale:
    low, high = min(elos) - 100, max(elos) + 100
    step = next((n for n in (100, 200, 500) if (high - low) / n <= _MOST_TICKS), 1000)
    first, last = math.floor(low / step) * step, math.ceil(high / step) * step
    return Scale(first, last, range(first, last + 1, step))


def time_left(seconds: float) -> str:
    for unit, length in (("day", 86_400), ("hour", 3600)):
        if seconds >= 2 * length:
            return counted(int(seconds // length), unit)
    return counted(int(seconds // 60), "minute") if seconds >= 60 else "under a minute"


templates.filters = templates.filters | {
    "signed": lambda number: str(round(number)).replace("-", "−"),
    "points": lambda number: f"{round(number, 2):g}",
    "counted": counted,
    "time_left": time_left,
    "duration": duration_text,
    "correction": describe_correction,
    "markdown": to_html,
    "for_the_site": for_the_site,
}
templates.globals = {**templates.globals, "scale_for": scale_for}
