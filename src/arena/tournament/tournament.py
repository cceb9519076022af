"""A tournament from start to end: take up what is stored, play the rest, write the results."""

import contextlib
import importlib.metadata
from collections.abc import AsyncIterator, Sequence
from pathlib import Path

import structlog
import trio
from msgspec.structs import replace

from arena.match.observer import Observer
from arena.tournament.dispatcher import Dispatcher, LocalPool, MatchPool
from arena.tournament.display.progress import Progress
from arena.tournament.display.report import write_results
from arena.tournament.local_runner import LocalRunner, open_local_runner
from arena.tournament.plan import changed_bots
from arena.tournament.preparation import (
    TournamentOptions,
    find_anchor,
    find_name,
    make_plan,
    require_same,
)
from arena.tournament.settings import ClusterSettings, LiveSettings
from arena.tournament.store import Store, open_store, read_log, read_plan
from gamehall.cli.progress import progress_bar
from gamehall.errors import GamehallError
from gamehall.launch.cores import default_jobs
from gamehall.lifecycle import calm_garbage_collector, until_signal
from gamehall.ranking.pairing import Schedule
from gamehall.ranking.standings import Ranking, tabulate
from gamehall.submissions.entrants import Entrant, sources_of
from gamehall.text import counted

log = structlog.get_logger()


class Tournament:
    def __init__(self, options: TournamentOptions, entrants: Sequence[Entrant], out: Path) -> None:
        self._options, self._entrants, self._out = options, entrants, out
        self._anchor = find_anchor(options.tournament.anchor, entrants)
        self._redo = [find_name("--redo", name, entrants) for name in options.tournament.redo]
        self.plan = make_plan(options, entrants, None)

    async def hold(self, cluster: ClusterSettings, web: LiveSettings) -> Ranking:
        """The table, which is not `complete` after Ctrl-C."""
        calm_garbage_collector()
        async with open_store(self._out) as store, contextlib.AsyncExitStack() as stack:
            await self._take_up(store)
            schedule = Schedule.so_far(self.plan.lineup, store.outcomes)
            progress, page, spectator = Progress(len(store.outcomes), schedule.expected), None, None
            if web.web is not None and (web.stay or not schedule.complete):
                from arena.tournament.display.live import TournamentSection, open_live

                page = TournamentSection(store, progress, self.plan, self._anchor)
                spectator = await stack.enter_async_context(open_live(web, page))
            try:
                if not schedule.complete:
                    await until_signal(lambda: self._play(store, cluster, progress, spectator))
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

    async def _take_up(self, store: Store) -> None:
        stored = await store.own.read(read_plan)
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
        # The same command again goes on with a --redo that was cut short.
        for name in (name for name in self._redo if name in changed or name not in redoing):
            matches = counted(await store.discard(name), "match", "matches")
            why = "resubmitted" if name in changed else "unchanged"
            await store.note(f"--redo discarded {matches} of {name} ({why}).")
        await store.save_plan(plan, self._redo)
        if self._redo:
            await self._write(store)  # No file may go on showing what was discarded.

    async def _write(self, store: Store) -> Ranking:
        await store.matches.commit()
        await store.own.commit()
        table = tabulate(self.plan.lineup, store.outcomes, self._anchor)
        await trio.to_thread.run_sync(write_results, self._out, table, self.plan)
        return table

    async def _play(
        self, store: Store, cluster: ClusterSettings, progress: Progress, spectator: Observer | None
    ) -> None:
        plan = self.plan
        async with contextlib.AsyncExitStack() as stack:
            if cluster.cluster is None:
                runner, pool, where = await stack.enter_async_context(self._local_pool(store))
                runner.spectator = spectator
            else:
                from arena.tournament.cluster import MAX_ROUNDS, open_cluster

                if plan.match.rounds > MAX_ROUNDS:
                    raise GamehallError(
                        f"On a cluster a match has at most {MAX_ROUNDS:,} --rounds."
                    )
                remote = await stack.enter_async_context(
                    open_cluster(cluster, plan.launch, self._options.play.jobs, store.note)
                )
                remote.entrants = {entrant.name: entrant for entrant in self._entrants}
                pool, where = remote, "on a cluster"
            await self._announce(store, progress, where)
            progress.show = stack.enter_context(progress_bar("matches"))
            await Dispatcher(plan, store, pool, progress, live=spectator is not None).run()
        if plan.format == "adaptive" and not plan.matches:
            self.plan = replace(plan, matches=len(store.outcomes))
            await store.save_plan(self.plan)

    @contextlib.asynccontextmanager
    async def _local_pool(self, store: Store) -> AsyncIterator[tuple[LocalRunner, MatchPool, str]]:
        options, jobs = self._options, self._options.play.jobs or default_jobs()
        sources = sources_of(self._entrants)
        async with open_local_runner(
            options.launch,
            hidden=[options.bots, options.download or options.bots, self._out, *sources],
        ) as runner:
            notes = await store.own.read(read_log)
            if runner.launcher.warning and any("in bubblewrap" in text for _, text in notes):
                raise GamehallError(
                    f"This tournament began in a sandbox. {runner.launcher.warning} "
                    "To go on like that, use --sandbox none."
                )
            log.info("building", bots=len(self._entrants))
            await runner.prepare(self._entrants, jobs)
            for entrant in self._entrants:
                if unfetched := ", ".join(runner.built[entrant.name].unfetched):
                    hint = f"It asks for {unfetched}, which are not here. --fetch gets them."
                    log.warning("libraries missing", bot=entrant.name, hint=hint)
                if problem := runner.built[entrant.name].problem:
                    log.warning("bot forfeits its matches", bot=entrant.name, hint=problem)
            how = "in bubblewrap" if runner.launcher.sandboxed else "without a sandbox"
            yield runner, LocalPool(runner, jobs), f"{how}, {jobs} at once"

    async def _announce(self, store: Store, progress: Progress, where: str) -> None:
        event = "resuming" if progress.done else "starting"
        log.info(event, done=progress.done, total=progress.total, seed=self.plan.seed)
        version = importlib.metadata.version("gamehall")
        await store.note(
            f"Gamehall {version} began to play {where}, "
            f"with {progress.done:,} of {progress.total:,} matches done."
        )
