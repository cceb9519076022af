"""The tournament on the web port, beside its live matches."""

import time
from collections.abc import Mapping

import structlog
import trio

from gamehall.contest.game import Game
from gamehall.contest.tournament.plan import Plan
from gamehall.contest.tournament.progress import TournamentProgress
from gamehall.contest.tournament.report.files import STATIC
from gamehall.contest.tournament.report.sheets import table_data
from gamehall.contest.tournament.store import TournamentStore
from gamehall.ranking.scores import MatchScore
from gamehall.ranking.standings import Anchor, tabulate
from gamehall.web.http import HttpError, Request
from gamehall.web.section import Route, Section

log = structlog.get_logger()

_TABLES = ("standings", "crosstable", "ratings")  # As in static/tables.js.
_MAX_AGE = 2.0  # Seconds. However many watch, the tables are not made more often.
_LAST_LOOK = 4.0  # For open pages to fetch the final tables.


class TournamentSection(Section):
    name = "tournament"
    static = STATIC

    def __init__(
        self,
        game: Game,
        store: TournamentStore,
        progress: TournamentProgress,
        plan: Plan,
        anchor: Anchor | None,
    ) -> None:
        self._game = game
        self._store = store
        self._progress = progress
        self._plan = plan
        self._anchor = anchor
        self._is_watched = False
        self._lock = trio.Lock()
        self._tables: dict[str, object] = {}
        self._matches_in_tables = -1
        self._tables_made_at = 0.0

    def routes(self) -> Mapping[str, Route]:
        return {"standings": self._standings, "tables/*": self._table}

    def summary(self) -> dict[str, object]:
        progress = self._progress
        facts = {"format": self._plan.format, "bots": len(self._plan.bots)}
        return {**facts, "done": progress.done, "total": progress.total, "left": progress.time_left}

    async def linger(self, *, stay: bool) -> None:
        if stay:
            log.info("tournament over", hint="the results are written; Ctrl-C closes the page")
            await trio.sleep_forever()
        elif self._is_watched:
            await trio.sleep(_LAST_LOOK)

    async def _standings(self, request: Request) -> object:
        return {**self.summary(), "standings": (await self._current())["standings"]}

    async def _table(self, request: Request, name: str) -> object:
        if name not in _TABLES:
            raise HttpError(404, "there is no such table")
        self._is_watched = True
        data = await self._current()
        return data if name == "crosstable" else {**data, "meetings": None}

    async def _current(self) -> dict[str, object]:
        async with self._lock:
            is_behind = self._matches_in_tables != len(self._store.outcomes)
            is_over = self._progress.done == self._progress.total
            if is_behind and (is_over or time.monotonic() > self._tables_made_at + _MAX_AGE):
                outcomes = dict(self._store.outcomes)
                await self._store.matches.commit()  # Nothing is shown before it is stored.
                self._tables = await trio.to_thread.run_sync(self._make_tables, outcomes)
                self._matches_in_tables = len(outcomes)
                self._tables_made_at = time.monotonic()
            return self._tables

    def _make_tables(self, outcomes: dict[int, MatchScore]) -> dict[str, object]:
        table = tabulate(self._plan.lineup, outcomes, self._anchor)
        return table_data(self._game.facts, table, self._plan)
