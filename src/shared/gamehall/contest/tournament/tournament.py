"""A tournament from start to end: take up what is stored, play the rest, write the results."""

import contextlib
import importlib.metadata
from collections.abc import AsyncIterator, Callable, Collection, Iterable, Sequence
from contextlib import AbstractAsyncContextManager
from pathlib import Path
from typing import NamedTuple

import structlog
import trio
from msgspec.structs import replace

from gamehall.contest.builds import Builds, warn_of_risks
from gamehall.contest.cluster.pool import MAX_ROUNDS, open_cluster_pool
from gamehall.contest.game import MatchReferee
from gamehall.contest.local_pool import LocalPool
from gamehall.contest.player import MatchPlayer, MatchPool
from gamehall.contest.results import NOT_BUILT
from gamehall.contest.retries import with_retries
from gamehall.contest.settings import ClusterSettings, LiveSettings
from gamehall.contest.tournament.dispatcher import Dispatcher
from gamehall.contest.tournament.live import TournamentSection
from gamehall.contest.tournament.plan import changed_bots
from gamehall.contest.tournament.preparation import (
    TournamentOptions,
    find_anchor,
    find_name,
    make_plan,
    require_same,
)
from gamehall.contest.tournament.progress import TournamentProgress
from gamehall.contest.tournament.report.files import write_results
from gamehall.contest.tournament.store import TournamentStore, open_store, read_log
from gamehall.errors import GamehallError
from gamehall.launch.cores import default_jobs
from gamehall.launch.launcher import Launcher, open_launcher
from gamehall.lifecycle import calm_garbage_collector, map_concurrently, until_signal
from gamehall.progress import progress_bar
from gamehall.ranking.pairing import Schedule
from gamehall.ranking.scores import MatchScore
from gamehall.ranking.standings import Ranking, tabulate
from gamehall.storage.database import Database
from gamehall.submissions.entrants import Entrant, sources_of
from gamehall.text import counted
from gamehall.web.section import Section

log = structlog.get_logger()

_SANDBOXED = "in bubblewrap"  # A later run looks for these words in the tournament's log.


class LiveBoards(NamedTuple):
    """A game's section of the page for `--web`, and a referee that shows its matches there."""

    section: Section
    open_referee: Callable[[Launcher], AbstractAsyncContextManager[MatchReferee]]


class Tournament:
    def __init__(self, options: TournamentOptions, entrants: Sequence[Entrant], out: Path) -> None:
        self._options = options
        self._game = options.game
        self._entrants = entrants
        self._out = out
        self._anchor = find_anchor(options.tournament.anchor, entrants)
        self._redo = [find_name("--redo", name, entrants) for name in options.tournament.redo]
        self.plan = make_plan(options, entrants, None)

    async def hold(
        self,
        cluster: ClusterSettings,
        web: LiveSettings,
        live_boards: Callable[[Database], LiveBoards] | None = None,
    ) -> Ranking:
        """Returns the table, which is not `complete` after Ctrl-C."""
        calm_garbage_collector()
        async with open_store(self._game, self._out) as store, contextlib.AsyncExitStack() as stack:
            await self._take_up(store)
            schedule = Schedule.so_far(self.plan.lineup, store.outcomes)
            progress = TournamentProgress(len(store.outcomes), schedule.expected)
            page, boards = None, None
            if web.web is not None and (web.stay or not schedule.complete):
                from gamehall.web.server import open_web  # Most tournaments do without its import.

                page = TournamentSection(self._game, store, progress, self.plan, self._anchor)
                sections: list[Section] = [page]
                if live_boards is not None:
                    boards = live_boards(store.matches)
                    sections.append(boards.section)
                await stack.enter_async_context(open_web(web, web.host, sections))
            try:
                if not schedule.complete:
                    await until_signal(lambda: self._play(store, cluster, progress, boards))
            except Exception:
                if store.outcomes:
                    await self._write(store)
                raise
            table = await self._write(store)
            if table.complete:
                await store.end_redoing()
                if page is not None:
                    await until_signal(lambda: page.linger(stay=web.stay))
            return table

    async def _take_up(self, store: TournamentStore) -> None:
        stored = await store.plan()
        redoing = await store.redoing()
        if stored is None or not (store.outcomes or redoing):
            if stored is None and (store.outcomes or self._redo):
                raise GamehallError(f"{self._out} holds no tournament to go on with or --redo.")
            self.plan = make_plan(self._options, self._entrants, stored, begun=False)
            await store.save_plan(self.plan)
            return
        plan = self.plan = make_plan(self._options, self._entrants, stored)
        require_same(stored, plan, store.outcomes, self._redo, self._out)
        for name in plan.joined[len(stored.joined) :]:
            await store.note(f"{name} joined.")
        changed = changed_bots(stored, plan)
        for name in self._redo:
            if name in redoing and name not in changed:
                continue  # The same command again goes on with a --redo that was cut short.
            matches = counted(await store.discard(name), "match", "matches")
            why = "resubmitted" if name in changed else "unchanged"
            await store.note(f"--redo discarded {matches} of {name} ({why}).")
        await store.save_plan(plan, self._redo)
        if self._redo:
            await self._write(store)  # No file may go on showing what was discarded.

    async def _write(self, store: TournamentStore) -> Ranking:
        await store.matches.commit()
        await store.own.commit()
        table = tabulate(self.plan.lineup, store.outcomes, self._anchor)
        await trio.to_thread.run_sync(write_results, self._game, self._out, table, self.plan)
        return table

    async def _play(
        self,
        store: TournamentStore,
        cluster: ClusterSettings,
        progress: TournamentProgress,
        boards: LiveBoards | None,
    ) -> None:
        if cluster.cluster is None:
            opening = self._open_here(store, progress, boards)
        else:
            opening = self._open_cluster(store, progress, cluster)
        plan = self.plan
        async with opening as pool:
            dispatcher = Dispatcher(
                plan, self._entrants, store, MatchPlayer(pool), progress, live=boards is not None
            )
            with progress_bar("matches") as progress.show:
                await dispatcher.run()
        if plan.format == "adaptive" and not plan.matches:
            self.plan = replace(plan, matches=len(store.outcomes))
            await store.save_plan(self.plan)

    @contextlib.asynccontextmanager
    async def _open_here(
        self, store: TournamentStore, progress: TournamentProgress, boards: LiveBoards | None
    ) -> AsyncIterator[MatchPool]:
        options, jobs = self._options, self._options.jobs or default_jobs()
        hidden = [options.bots, options.download or options.bots, self._out]
        hidden += sources_of(self._entrants)
        open_referee = self._game.open_referee if boards is None else boards.open_referee
        async with (
            open_launcher(self._game.launch, hidden=hidden) as launcher,
            open_referee(launcher) as referee,
        ):
            notes = await store.own.read(read_log)
            if launcher.warning and any(_SANDBOXED in text for _, text in notes):
                raise GamehallError(
                    f"This tournament began in a sandbox. {launcher.warning} "
                    "To go on like that, use --sandbox none."
                )
            log.info("building", bots=len(self._entrants))
            warn_of_risks(launcher, jobs)
            builds = Builds(launcher, trio.CapacityLimiter(jobs))
            unbuilt = _forfeited_unbuilt(store.outcomes.values())
            # Building all first shows a missing compiler before any match is played.
            await map_concurrently(
                lambda entrant: _build(builds, entrant, unbuilt), self._entrants, at_once=jobs
            )
            how = _SANDBOXED if launcher.sandboxed else "without a sandbox"
            await self._announce(store, progress, f"{how}, {jobs} at once")
            yield LocalPool(referee, builds, jobs)

    @contextlib.asynccontextmanager
    async def _open_cluster(
        self, store: TournamentStore, progress: TournamentProgress, cluster: ClusterSettings
    ) -> AsyncIterator[MatchPool]:
        async def note_no_sandbox(worker: str) -> None:
            await store.note(f"Worker {worker} played without a sandbox.")

        if self._game.match.rounds > MAX_ROUNDS:
            raise GamehallError(f"On a cluster a match has at most {MAX_ROUNDS:,} --rounds.")
        jobs = self._options.jobs
        async with open_cluster_pool(cluster, self._game, jobs, note_no_sandbox) as pool:
            await self._announce(store, progress, "on a cluster")
            yield pool

    async def _announce(
        self, store: TournamentStore, progress: TournamentProgress, where: str
    ) -> None:
        event = "resuming" if progress.done else "starting"
        log.info(event, done=progress.done, total=progress.total, seed=self.plan.seed)
        version = importlib.metadata.version("gamehall")
        await store.note(
            f"Gamehall {version} began to play {where}, "
            f"with {progress.done:,} of {progress.total:,} matches done."
        )


def _forfeited_unbuilt(outcomes: Iterable[MatchScore]) -> set[str]:
    """The bots that have lost a match because their build failed."""
    return {
        outcome.players[side]
        for outcome in outcomes
        for side, column in outcome.faults
        if column == NOT_BUILT
    }


async def _build(builds: Builds, entrant: Entrant, unbuilt_before: Collection[str]) -> None:
    built = await with_retries("build", lambda: builds.prepare(entrant), bot=entrant.name)
    if built.unfetched:
        hint = f"It asks for {', '.join(built.unfetched)}, which are not here. --fetch gets them."
        log.warning("libraries missing", bot=entrant.name, hint=hint)
    if built.problem is not None:
        log.warning("bot forfeits its matches", bot=entrant.name, hint=built.problem)
    elif entrant.name in unbuilt_before:
        hint = "It lost earlier matches because its build failed. --redo plays them again."
        log.warning("bot builds now", bot=entrant.name, hint=hint)
