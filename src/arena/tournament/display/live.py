"""The tournament on the web port, beside its live matches."""

import contextlib
import math
import time
from collections.abc import AsyncIterator, Mapping

import structlog
import trio

from arena.match.observer import Observer
from arena.spectate.section import MatchesSection
from arena.tournament.display.progress import Progress
from arena.tournament.display.report import STATIC
from arena.tournament.display.sheets import table_data
from arena.tournament.plan import Plan
from arena.tournament.settings import LiveSettings
from arena.tournament.store import Store
from gamehall.ranking.scores import MatchScore
from gamehall.ranking.standings import Anchor, tabulate
from gamehall.web.http import HttpError, Request
from gamehall.web.section import Route, Section
from gamehall.web.server import open_web

log = structlog.get_logger()

_TABLES = ("standings", "crosstable", "ratings")  # As in static/tables.js.
_MAX_AGE = 2.0  # Seconds. However many watch, the tables are not made more often.
_LAST_LOOK = 4.0  # For open pages to fetch the final tables.


class TournamentSection(Section):
    name = "tournament"
    static = STATIC

    def __init__(self, store: Store, progress: Progress, plan: Plan, anchor: Anchor | None) -> None:
        self.watched = False
        self.store, self._progress, self._plan, self._anchor = store, progress, plan, anchor
        self._making = trio.Lock()
        self._made = (-1, 0.0)  # From how many matches, and when.
        self._pages: dict[str, object] = {}

    def routes(self) -> Mapping[str, Route]:
        return {"standings": self._standings, "tables/*": self._table}

    def summary(self) -> dict[str, object]:
        progress = self._progress
        facts = {"format": self._plan.format, "bots": len(self._plan.bots)}
        return {**facts, "done": progress.done, "total": progress.total, "left": progress.time_left}

    async def linger(self, *, stay: bool) -> None:
        if stay:
            log.info("tournament over", hint="the results are written; Ctrl-C closes the page")
        await trio.sleep(math.inf if stay else _LAST_LOOK * self.watched)

    async def _standings(self, request: Request) -> object:
        return {**self.summary(), "standings": (await self._current())["standings"]}

    async def _table(self, request: Request, name: str) -> object:
        if name not in _TABLES:
            raise HttpError(404, "there is no such table")
        self.watched = True
        data = await self._current()
        return data if name == "crosstable" else {**data, "meetings": None}

    async def _current(self) -> dict[str, object]:
        async with self._making:
            count, at = self._made
            over = self._progress.done == self._progress.total
            if count != len(self.store.outcomes) and (over or time.monotonic() > at + _MAX_AGE):
                outcomes = dict(self.store.outcomes)
                await self.store.matches.commit()  # Nothing is shown before it is stored.
                self._pages = await trio.to_thread.run_sync(self._make, outcomes)
                self._made = (len(outcomes), time.monotonic())
            return self._pages

    def _make(self, outcomes: dict[int, MatchScore]) -> dict[str, object]:
        return table_data(tabulate(self._plan.lineup, outcomes, self._anchor), self._plan)


@contextlib.asynccontextmanager
async def open_live(settings: LiveSettings, tables: TournamentSection) -> AsyncIterator[Observer]:
    matches = MatchesSection(tables.store.matches)
    async with open_web(settings, settings.host, [tables, matches]):
        yield matches.mirror
