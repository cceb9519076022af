"""Playing one match on this machine, for a tournament, a duel or a cluster's worker."""

import contextlib
from collections.abc import AsyncIterator, Iterable
from pathlib import Path
from typing import Protocol

import msgspec
import trio

from arena.local import local_seat
from arena.match import Match
from arena.observer import Observer
from arena.results import Fault, MatchRecord, RoundRecord
from arena.searchers import Searchers
from arena.seat import Seat
from arena.settings import MatchSettings
from arena.tournament.built_in import open_chooser
from arena.tournament.launch.cores import CorePool
from arena.tournament.launch.launcher import Built, Launcher, StartedBot, open_launcher
from arena.tournament.launch.pacer import Leash, Pacer
from arena.tournament.launch.processes import Cores
from arena.tournament.launch.running import Output
from arena.tournament.outcomes import NOT_BUILT, NOT_STARTED, absence
from arena.tournament.pairing import derived_number
from arena.tournament.settings import LaunchSettings
from shared.net.poller import Poller

_PARTING_TIME = 0.25  # For a bot to print its last words after `over`.


class Fixture(msgspec.Struct, frozen=True):
    id: int
    players: tuple[str, str]
    settings: MatchSettings  # With the seed of this match.
    nodes: tuple[int | None, int | None] = (None, None)  # Of built-in bots that search.


class Scorer(Protocol):
    async def round_played(self, record: RoundRecord) -> None: ...

    async def decided(self, record: MatchRecord) -> None:
        """The bots learn the result when this has returned."""


class Venue:
    def __init__(self, launcher: Launcher, searchers: Searchers, cores: CorePool) -> None:
        self.launcher = launcher
        self.searchers = searchers
        self.built: dict[str, Built] = {}
        self.spectator: Observer | None = None
        self._cores = cores

    async def play(self, fixture: Fixture, scorer: Scorer) -> tuple[str, str]:
        """Returns what each bot printed. An exception is our failure, never a bot's."""
        async with self._cores.claim() as cores, trio.open_nursery() as nursery:
            sitting = _Sitting(self, fixture, cores)
            nursery.start_soon(sitting.pacer.watch)
            await sitting.play(scorer)
            nursery.cancel_scope.cancel()
        return sitting.outputs[0].text(), sitting.outputs[1].text()


@contextlib.asynccontextmanager
async def open_venue(
    settings: LaunchSettings, *, hidden: Iterable[Path] = (), may_share_cores: bool = True
) -> AsyncIterator[Venue]:
    async with (
        open_launcher(settings, hidden=hidden) as launcher,
        contextlib.aclosing(Searchers()) as searchers,
    ):
        yield Venue(launcher, searchers, CorePool(may_share=may_share_cores))


class _Sitting:
    def __init__(self, venue: Venue, fixture: Fixture, cores: Cores) -> None:
        self._venue, self._fixture, self._cores = venue, fixture, cores
        self._bots = dict(enumerate((venue.built[name] for name in fixture.players), start=1))
        self._match: Match | None = None
        self.pacer = Pacer(venue.spectator)
        # A little room beside the bot's own output, for what we add about its end.
        room = venue.launcher.settings.max_output + 300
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
        started: list[StartedBot] = []
        match, faults = await self._seat_both(stack, started)
        if faults:
            match.referee.begin_round()
            self.pacer.round_ended(match, forfeit := match.referee.end_round(*faults))
            await scorer.round_played(forfeit)
        while match.can_play:
            if (record := await match.play_round()) is not None:
                await scorer.round_played(record)
        if not match.interrupted:
            await scorer.decided(match.decide())
            await match.conclude()
        with trio.move_on_after(_PARTING_TIME):
            for process in filter(None, (bot.process for bot in started)):
                await process.ended()

    async def _seat_both(
        self, stack: contextlib.AsyncExitStack, started: list[StartedBot]
    ) -> tuple[Match, list[Fault]]:
        """One after the other, so that each has the core to itself while it starts."""
        self.pacer.leashes.clear()
        seats: dict[int, Seat] = {}
        faults = []
        for player in sorted(self._bots, key=lambda each: self._bots[each].entrant.level is None):
            if self._bots[player].entrant.level is not None:
                seats[player] = await self._built_in_seat(player, stack)
            else:
                started.append(bot := await stack.enter_async_context(self._started(player)))
                seats[player], fault = await self._greet(player, bot)
                faults += [fault] if fault else []
            seats[player].name = self._fixture.players[player - 1]
        self.pacer.release_all()
        pair = (seats[1], seats[2])
        if self._match is None:
            self._match = Match(self._fixture.id, pair, self._fixture.settings, self.pacer)
        else:
            self._match.seat(pair)
        return self._match, faults

    async def _built_in_seat(self, player: int, stack: contextlib.AsyncExitStack) -> Seat:
        fixture, level = self._fixture, self._bots[player].entrant.level
        assert level is not None
        decided = self._match.referee.decided if self._match else 0
        seed = derived_number(fixture.settings.seed or 0, player, decided)
        nodes = fixture.nodes[player - 1]
        choose = await stack.enter_async_context(
            open_chooser(self._venue.searchers, level, nodes=nodes, seed=seed, cores=self._cores)
        )
        return await local_seat(choose, player, fixture.settings, name=level)

    @contextlib.asynccontextmanager
    async def _started(self, player: int) -> AsyncIterator[StartedBot]:
        built, output = self._bots[player], self.outputs[player - 1]
        async with self._venue.launcher.start(built, cores=self._cores) as bot:
            yield bot
        output.add((built.output if built.problem else bot.output.text()).encode())
        if bot.process and bot.process.ending and bot.process.status != 0:
            output.add(f"\n[The bot {bot.process.ending}.]\n".encode())

    async def _greet(self, player: int, bot: StartedBot) -> tuple[Seat, Fault | None]:
        built, settings = self._bots[player], self._fixture.settings
        if bot.connection is None or bot.process is None:
            why = NOT_BUILT if built.problem else NOT_STARTED
            return Seat(_Nobody(), player, settings), absence(player, why, bot.problem or "")
        seat = Seat(bot.connection, player, settings, newline=built.entrant.recipe.newline)
        fault = await seat.greet()
        self.pacer.leashes[player] = Leash(bot.process)
        self.pacer.leashes[player].hold()
        return seat, fault and msgspec.structs.replace(fault, gone=True)


class _Nobody:
    """The link to a bot that never came."""

    arrival = 0.0
    descriptor = -1
    poller: Poller | None = None

    def send(self, data: bytes) -> None:
        pass

    def read_stamped(self) -> bytes:
        return b""

    async def readable(self) -> None:
        await trio.lowlevel.checkpoint()

    finish = readable

    def close(self) -> None:
        pass
