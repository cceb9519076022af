"""The results as HTML. The report and the live page show the same tables."""

import functools
import math
from collections import defaultdict
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

import jinja2

from arena.tournament.display.sheets import plain, tie_breaks
from arena.tournament.plan import shown
from arena.tournament.standings import RANKED_BY, Appearance, Standing, Table

STATIC = Path(__file__).with_name("static")
LABELS = {
    "points": "points",
    "head_to_head": "head-to-head",
    "rounds_won": "rounds won",
    "sonneborn_berger": "Sonneborn-Berger",
    "buchholz": "Buchholz",
    "fault_count": "fewer faults",
    "share": "share of points",
    "round_share": "share of rounds",
    "stage_reached": "stage reached",
}
_MAX_TICKS = 8


class Axis(NamedTuple):
    low: int
    high: int
    step: int

    @property
    def ticks(self) -> range:
        return range(self.low, self.high + 1, self.step)

    def at(self, elo: float) -> str:
        return f"{100 * (elo - self.low) / (self.high - self.low):.2f}%"


@functools.cache
def templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "halves": _halves,
        "plain": plain,
        "setting": shown,
        "signed": lambda number: f"{round(number):,}".replace("-", "−"),
        "moment": lambda at: datetime.fromtimestamp(at, UTC).strftime("%Y-%m-%d %H:%M:%S UTC"),
    }
    return environment


def render_table(
    template: str,
    table: Table,
    *,
    bot_link: Callable[[str], str | None],
    match_link: Callable[[str, int], str],
    **more: object,
) -> str:
    values = {
        "table": table,
        "ranked_by": [LABELS[name] for name in RANKED_BY[table.plan.format]],
        "tie_breaks": {name: LABELS[name] for name in tie_breaks(table)},
        "axis": _axis(table.standings),
        "by_opponent": _by_opponent,
        "bot_link": bot_link,
        "match_link": match_link,
    }
    return templates().get_template(template).render(values | more)


def _halves(points: float) -> str:
    whole = math.floor(points)
    return f"{whole or ''}½" if points > whole else str(whole)


def _by_opponent(row: Standing) -> dict[str, list[Appearance]]:
    meetings = defaultdict(list)
    for match in row.matches:
        meetings[match.opponent].append(match)
    return dict(meetings)


def _axis(rows: list[Standing]) -> Axis:
    low = min(row.rating.low for row in rows) - 1
    high = max(row.rating.high for row in rows) + 1
    steps = (digit * 10**power for power in range(9) for digit in (1, 2, 5))
    step = next(each for each in steps if (high - low) / each <= _MAX_TICKS)
    return Axis(math.floor(low / step) * step, math.ceil(high / step) * step, step)
