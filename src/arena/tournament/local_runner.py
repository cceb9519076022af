"""Playing one match on this machine, for a tournament, a duel or a cluster's worker."""

import contextlib
from collections.abc import AsyncIterator, Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Protocol

import msgspec
import structlog
import trio

from arena.bots.levels import require_level
from arena.match.greeting import greet
from arena.match.local import LocalLink, local_seat
from arena.match.match import Match
from arena.match.observer import Observer
from arena.match.results import Fault, FaultKind, MatchRecord, RoundRecord
from arena.match.searchers import Searchers
from arena.match.seat import Seat
from arena.settings import BotLaunchSettings, MatchSettings
from arena.tournament.built_in import open_chooser
from arena.tournament.pacer import Pacer, Pauser
from arena.tournament.scoring import NOT_BUILT, NOT_STARTED, absence
from gamehall.errors import GamehallError, reason_of
from gamehall.launch.cores import CoreClaim, CorePool, available_cores
from gamehall.launch.launcher import Built, Launcher, open_launcher
from gamehall.launch.meeting import StartedBot, expect
from gamehall.launch.running import Output, Running
from gamehall.lifecycle import map_concurrently
from gamehall.ranking.pairing import derived_number
from gamehall.submissions.entrants import Entrant
from gamehall.text import counted

log = structlog.get_logger()

Outputs = tuple[str, str]  # What each bot printed.

TRIES = 3  # At a match that fails through no fault of the bots.
_DYING_TIME = 1.0  # For a bot that has closed its connection to end.
_PARTING_TIME = 0.25  # For a bot to print its last words after `over`.


class ScheduledMatch(msgspec.Struct, frozen=True):
    id: int
    players: tuple[str, str]
    settings: MatchSettings  # With the seed of this match.
    nodes: tuple[int | None, int | None] = (None, None)  # Of built-in bots that search.


class Scorer(Protocol):
    async def round_played(self, record: RoundRecord) -> None: ...

    async def decided(self, record: MatchRecord) -> None:
        """The bots learn the result when this has returned."""


class Recording(msgspec.Struct):
    """A scorer that only remembers."""

    rounds: list[RoundRecord] = []
    record: MatchRecord | None = None
    outputs: Outputs = ("", "")

    async def round_played(self, record: RoundRecord) -> None:
        self.rounds.append(record)

    async def decided(self, record: MatchRecord) -> None:
        self.record = record


class LocalRunner:
    def __init__(self, launcher: Launcher, searchers: Searchers, cores: CorePool) -> None:
        self.launcher = launcher
        self.searchers = searchers
        self.built: dict[str, Built] = {}
        self.spectator: Observer | None = None
        self._cores = cores

    async def prepare(self, entrants: Sequence[Entrant], jobs: int) -> None:
        """Build them all, after saying what may make their matches unsafe or unfair."""
        if self.launcher.warning:
            log.warning("no sandbox", hint=self.launcher.warning)
        if jobs > (cores := available_cores()):
            hint = (
                f"{jobs} matches share {counted(cores, 'core')}, so bots may lose on time unfairly."
            )
            log.warning("more jobs than cores", hint=hint)
        built = await map_concurrently(self.launcher.build, entrants, at_once=jobs)
        self.built |= {each.entrant.name: each for each in built}

    async def record(self, scheduled: ScheduledMatch) -> Recording:
        """Play it, and again if we fail."""
        for _ in range(TRIES):
            played = Recording()
            try:
                played.outputs = await self.play(scheduled, played)
            except Exception as error:
                log.warning("pair not scored", reason=(reason := reason_of(error)))
            else:
                return played
        raise GamehallError(f"A pair could not be played, through no fault of the bots: {reason}")

    async def play(
        self,
        scheduled: ScheduledMatch,
        scorer: Scorer,
        on_decided: Callable[[], None] = lambda: None,
    ) -> Outputs:
        """Returns what each bot printed. An exception is our failure, never a bot's."""
        async with self._cores.claim() as claim, trio.open_nursery() as nursery:
            run = _MatchRun(self, scheduled, claim, on_decided)
            nursery.start_soon(run.pacer.watch)
            await run.play(scorer)
            nursery.cancel_scope.cancel()
        return run.outputs[0].text(), run.outputs[1].text()


@contextlib.asynccontextmanager
async def open_local_runner(
    settings: BotLaunchSettings, *, hidden: Iterable[Path] = (), may_share_cores: bool = True
) -> AsyncIterator[LocalRunner]:
    async with (
        open_launcher(settings, hidden=hidden) as launcher,
        contextlib.aclosing(Searchers()) as searchers,
    ):
        yield LocalRunner(launcher, searchers, CorePool(may_share=may_share_cores))


class _MatchRun:
    def __init__(
        self,
        runner: LocalRunner,
        scheduled: ScheduledMatch,
        claim: CoreClaim,
        on_decided: Callable[[], None],
    ) -> None:
        self._runner, self._scheduled, self._on_decided = runner, scheduled, on_decided
        self._claim, self._cores = claim, claim.cores
        self._bots = dict(enumerate((runner.built[name] for name in scheduled.players), start=1))
        self._match: Match | None = None
        self._processes: dict[int, Running] = {}
        self.pacer = Pacer(runner.spectator)
        # A little room beside the bot's own output, for what we add about its end.
        room = runner.launcher.settings.max_output + 300
        self.outputs = [Output(max(room, 4 * len(bot.output))) for bot in self._bots.values()]

    async def play(self, scorer: Scorer) -> None:
        try:
            # A bot may exit on its opponent's fault. Then both start again for the next round.
            while self._match is None or self._match.interrupted:
                async with contextlib.AsyncExitStack() as stack:
                    await self._play_while_both_stay(stack, scorer)
        finally:
            if self._match is not None:
                if self._match.status == "running":
                    self._match.abort()
                self._match.close()

    async def _play_while_both_stay(self, stack: contextlib.AsyncExitStack, scorer: Scorer) -> None:
        match, faults = await self._seat_both(stack)
        if faults:
            match.referee.begin_round()
            self.pacer.round_ended(match, forfeit := match.referee.end_round(*faults))
            await scorer.round_played(await self._explained(forfeit))
        while match.can_play:
            if (record := await match.play_round()) is not None:
                await scorer.round_played(await self._explained(record))
        if not match.interrupted:
            self._claim.decided = True
            self._on_decided()
            await scorer.decided(match.decide())
            await match.conclude()
        with trio.move_on_after(_PARTING_TIME):
            for process in self._processes.values():
                await process.exited.wait()
            if self._claim.decided:
                self._claim.gone.set()

    async def _explained(self, record: RoundRecord) -> RoundRecord:
        """Only its process can tell why a bot's connection was lost."""
        faults = list(record.faults)
        for index, fault in enumerate(faults):
            if fault.kind is FaultKind.DISCONNECTED and (
                process := self._processes.get(fault.player)
            ):
                with trio.move_on_after(_DYING_TIME):
                    await process.ended()
                await process.outlast_shutdown()
                hint = process.ending and f"The bot {process.ending}."
                faults[index] = msgspec.structs.replace(fault, hint=hint)
        return msgspec.structs.replace(record, faults=tuple(faults))

    async def _seat_both(self, stack: contextlib.AsyncExitStack) -> tuple[Match, list[Fault]]:
        """Their sandboxes are made together. Then each has the core to itself while it starts."""
        self.pacer.pausers.clear()
        self._processes.clear()
        seats: dict[int, Seat] = {}
        started: dict[int, StartedBot] = {}
        stack.callback(self._keep_outputs, started)
        for player, built in self._bots.items():
            if built.entrant.level is not None:
                seats[player] = await self._built_in_seat(player, stack)
        starts = {
            player: await stack.enter_async_context(
                expect(self._runner.launcher, built, cores=self._cores)
            )
            for player, built in self._bots.items()
            if player not in seats
        }
        await self._claim.vacated()
        faults = []
        for player, start in starts.items():
            started[player] = await start()
            seats[player], fault = await self._greet(player, started[player])
            faults += [fault] if fault else []
        for player, name in enumerate(self._scheduled.players, start=1):
            seats[player].name = name
        self.pacer.release_all()
        pair = (seats[1], seats[2])
        if self._match is None:
            self._match = Match(self._scheduled.id, pair, self._scheduled.settings, self.pacer)
        else:
            self._match.seat(pair)
        return self._match, faults

    async def _built_in_seat(self, player: int, stack: contextlib.AsyncExitStack) -> Seat:
        scheduled, level = self._scheduled, require_level(self._bots[player].entrant.level)
        decided = self._match.referee.decided if self._match else 0
        seed = derived_number(scheduled.settings.seed or 0, player, decided)
        nodes = scheduled.nodes[player - 1]
        choose = await stack.enter_async_context(
            open_chooser(self._runner.searchers, level, nodes=nodes, seed=seed, cores=self._cores)
        )
        return await local_seat(choose, player, scheduled.settings, name=level)

    def _keep_outputs(self, started: Mapping[int, StartedBot]) -> None:
        for player, bot in started.items():
            built, output = self._bots[player], self.outputs[player - 1]
            output.add((built.output if built.problem else bot.output.text()).encode())
            if bot.process and bot.process.ending and bot.process.status != 0:
                output.add(f"\n[The bot {bot.process.ending}.]\n".encode())

    async def _greet(self, player: int, bot: StartedBot) -> tuple[Seat, Fault | None]:
        built, settings = self._bots[player], self._scheduled.settings
        if bot.connection is None or bot.process is None:
            why = NOT_BUILT if built.problem else NOT_STARTED
            return Seat(LocalLink(None, ""), player, settings), absence(
                player, why, bot.problem or ""
            )
        newline, self._processes[player] = built.entrant.recipe.newline, bot.process
        seat, fault = await greet(bot, lambda link: Seat(link, player, settings, newline=newline))
        self.pacer.pausers[player] = Pauser(bot.process)
        self.pacer.pausers[player].hold()
        return seat, fault and msgspec.structs.replace(fault, gone=True)
