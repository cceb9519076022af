"""The tournament on the web port, beside its live matches."""

import contextlib
import time
from collections.abc import AsyncIterator, Mapping

import trio

from arena.observer import Observer
from arena.spectate.section import MatchesSection
from arena.tournament.display.markup import as_nodes
from arena.tournament.display.progress import Progress
from arena.tournament.display.sheets import standing_rows
from arena.tournament.display.views import STATIC, render_table
from arena.tournament.outcomes import Outcome
from arena.tournament.plan import Plan
from arena.tournament.standings import Anchor, tabulate
from arena.tournament.store import Store
from shared.spectate.http import HttpError, Request
from shared.spectate.section import Route, Section
from shared.spectate.settings import WebSettings
from shared.spectate.web import open_web

_TABLES = ("standings", "crosstable", "ratings")  # As in live.html.
_MAX_AGE = 2.0  # Seconds. However many watch, the tables are not made more often.
_LAST_LOOK = 4.0  # For open pages to fetch the final tables.


class TournamentSection(Section):
    name = "tournament"
    static = STATIC

    def __init__(self, store: Store, progress: Progress, plan: Plan, anchor: Anchor | None) -> None:
        self.watched = False
        self._store, self._progress, self._plan, self._anchor = store, progress, plan, anchor
        self._making = trio.Lock()
        self._made = (-1, 0.0)  # From how many matches, and when.
        self._pages: dict[str, object] = {}

    def routes(self) -> Mapping[str, Route]:
        return {"standings": self._standings, "tables/*": self._table}

    def summary(self) -> dict[str, object]:
        progress = self._progress
        facts = {"format": self._plan.format, "bots": len(self._plan.bots)}
        return {**facts, "done": progress.done, "total": progress.total, "left": progress.time_left}

    async def _standings(self, request: Request) -> object:
        return {**self.summary(), "standings": (await self._current())["rows"]}

    async def _table(self, request: Request, name: str) -> object:
        if name not in _TABLES:
            raise HttpError(404, "there is no such table")
        self.watched = True
        return (await self._current())[name]

    async def _current(self) -> dict[str, object]:
        async with self._making:
            count, at = self._made
            over = self._progress.done == self._progress.total
            if count != len(self._store.outcomes) and (over or time.monotonic() > at + _MAX_AGE):
                outcomes = dict(self._store.outcomes)
                await self._store.matches.commit()  # Nothing is shown before it is stored.
                self._pages = await trio.to_thread.run_sync(self._make, outcomes)
                self._made = (len(outcomes), time.monotonic())
            return self._pages

    def _make(self, outcomes: dict[int, Outcome]) -> dict[str, object]:
        table = tabulate(self._plan, outcomes, self._anchor)
        html = render_table(
            "live.html",
            table,
            bot_link=lambda name: None,
            match_link=lambda name, match: f"#/arena/{match}",
        )
        parts = zip(_TABLES, as_nodes(html), strict=True)
        tables = {name: {"done": len(outcomes), "node": node} for name, node in parts}
        return {"rows": standing_rows(table), **tables}


@contextlib.asynccontextmanager
async def open_live(
    settings: WebSettings,
    host: str,
    store: Store,
    progress: Progress,
    plan: Plan,
    anchor: Anchor | None,
) -> AsyncIterator[Observer]:
    tables, matches = (
        TournamentSection(store, progress, plan, anchor),
        MatchesSection(store.matches),
    )
    async with open_web(settings, host, [tables, matches]):
        yield matches.mirror
        await trio.sleep(_LAST_LOOK if tables.watched else 0)
