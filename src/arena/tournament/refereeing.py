"""Playing one scheduled match: starting both bots, seating them, and reporting each round."""

import contextlib
from collections.abc import Mapping
from dataclasses import dataclass

import trio
from msgspec.structs import replace

from arena.bots.levels import require_level
from arena.match.greeting import greet
from arena.match.local import LocalLink, local_seat
from arena.match.match import Match
from arena.match.observer import Observer
from arena.match.results import Fault, FaultKind, RoundRecord
from arena.match.searchers import Searchers
from arena.match.seat import Seat
from arena.settings import MatchSettings
from arena.tournament.built_in import open_chooser
from arena.tournament.pacer import Pacer
from arena.tournament.rounds import absence, round_result
from gamehall.contest.game import ScheduledMatch, Scorer
from gamehall.contest.outputs import PARTING_TIME, BotOutput, how_it_ended
from gamehall.contest.results import NOT_BUILT, NOT_STARTED, Outputs
from gamehall.launch.cores import CoreClaim
from gamehall.launch.launcher import Built, Launcher
from gamehall.launch.meeting import StartedBot, expect
from gamehall.launch.pausing import Pauser, watch
from gamehall.launch.running import Running
from gamehall.ranking.pairing import derived_number


@dataclass(frozen=True)
class IsolaReferee:
    settings: MatchSettings
    nodes: Mapping[str, int | None]  # By level.
    launcher: Launcher
    searchers: Searchers
    spectator: Observer | None

    async def play(
        self,
        match: ScheduledMatch,
        programs: tuple[Built, Built],
        core: CoreClaim,
        scorer: Scorer,
    ) -> Outputs:
        run = _MatchRun(self, match, programs, core, scorer)
        async with trio.open_nursery() as nursery:
            nursery.start_soon(watch, run.pacer.pausers)
            await run.play()
            nursery.cancel_scope.cancel()
        return run.outputs[1].text(), run.outputs[2].text()


class _MatchRun:
    """Its dictionaries are by player, 1 or 2."""

    def __init__(
        self,
        referee: IsolaReferee,
        scheduled: ScheduledMatch,
        programs: tuple[Built, Built],
        core: CoreClaim,
        scorer: Scorer,
    ) -> None:
        self._referee = referee
        self._scheduled = scheduled
        self._settings = replace(
            referee.settings,
            rounds=scheduled.rounds,
            openings=scheduled.openings,
            seed=scheduled.seed,
        )
        self._programs = {1: programs[0], 2: programs[1]}
        self._core = core
        self._scorer = scorer
        self._match: Match | None = None
        self._processes: dict[int, Running] = {}
        self.pacer = Pacer(referee.spectator)
        self.outputs = {
            player: BotOutput(built, referee.launcher.settings.max_output)
            for player, built in self._programs.items()
        }

    async def play(self) -> None:
        try:
            # A bot may exit on its opponent's fault. Then both start again for the next round.
            while self._match is None or self._match.interrupted:
                async with contextlib.AsyncExitStack() as stack:
                    await self._play_while_both_stay(stack)
        finally:
            if self._match is not None:
                if self._match.status == "running":
                    self._match.abort()
                self._match.close()

    async def _play_while_both_stay(self, stack: contextlib.AsyncExitStack) -> None:
        match, faults = await self._seat_both(stack)
        if faults:
            match.referee.begin_round()
            forfeit = match.referee.end_round(*faults)
            self.pacer.round_ended(match, forfeit)
            await self._report(forfeit)
        while match.can_play:
            record = await match.play_round()
            if record is not None:
                await self._report(record)
        if not match.interrupted:
            await self._scorer.decided(match.decide())
            await match.conclude()
        with trio.move_on_after(PARTING_TIME):
            for process in self._processes.values():
                await process.exited.wait()
            if not match.interrupted:
                self._core.gone.set()  # The next match need not wait for our cleaning up.

    async def _report(self, record: RoundRecord) -> None:
        faults = tuple([await self._explained(fault) for fault in record.faults])
        await self._scorer.round_played(round_result(replace(record, faults=faults)))

    async def _explained(self, fault: Fault) -> Fault:
        """Only its process can tell why a bot's connection was lost."""
        process = self._processes.get(fault.player)
        if fault.kind is not FaultKind.DISCONNECTED or process is None:
            return fault
        return replace(fault, hint=await how_it_ended(process))

    async def _seat_both(self, stack: contextlib.AsyncExitStack) -> tuple[Match, list[Fault]]:
        """Their sandboxes are made together. Then each has the core to itself while it starts."""
        self.pacer.pausers.clear()
        self._processes.clear()
        seats: dict[int, Seat] = {}
        started: dict[int, StartedBot] = {}
        stack.callback(self._keep_outputs, started)
        for player, built in self._programs.items():
            if built.entrant.level is not None:
                seats[player] = await self._built_in_seat(player, stack)
        starters = {}
        for player, built in self._programs.items():
            if built.entrant.level is None:
                sandbox = expect(self._referee.launcher, built, cores=self._core.cores)
                starters[player] = await stack.enter_async_context(sandbox)

        await self._core.vacated()
        faults = []
        for player, start in starters.items():
            started[player] = await start()
            seats[player], fault = await self._greet(player, started[player])
            if fault is not None:
                faults.append(fault)
        seats[1].name, seats[2].name = self._scheduled.names
        self.pacer.release_all()

        pair = (seats[1], seats[2])
        if self._match is None:
            self._match = Match(self._scheduled.id, pair, self._settings, self.pacer)
        else:
            self._match.seat(pair)
        return self._match, faults

    async def _built_in_seat(self, player: int, stack: contextlib.AsyncExitStack) -> Seat:
        level = require_level(self._programs[player].entrant.level)
        rounds_decided = self._match.referee.decided if self._match else 0
        chooser = open_chooser(
            self._referee.searchers,
            level,
            nodes=self._referee.nodes[level],
            seed=derived_number(self._scheduled.seed, player, rounds_decided),
            cores=self._core.cores,
        )
        choose = await stack.enter_async_context(chooser)
        return await local_seat(choose, player, self._settings, name=level)

    def _keep_outputs(self, started: Mapping[int, StartedBot]) -> None:
        for player, bot in started.items():
            if bot.process is not None:
                self.outputs[player].add_run(bot.process)

    async def _greet(self, player: int, bot: StartedBot) -> tuple[Seat, Fault | None]:
        built, settings = self._programs[player], self._settings
        if bot.connection is None or bot.process is None:
            empty_seat = Seat(LocalLink(None, ""), player, settings)
            column = NOT_BUILT if built.problem else NOT_STARTED
            return empty_seat, absence(player, column, bot.problem or "")
        self._processes[player] = bot.process
        newline = built.entrant.recipe.newline
        seat, fault = await greet(bot, lambda link: Seat(link, player, settings, newline=newline))
        self.pacer.pausers[player] = Pauser(bot.process)
        self.pacer.pausers[player].hold()
        if fault is not None:
            fault = replace(fault, gone=True)  # Without a greeting it can play no round at all.
        return seat, fault
