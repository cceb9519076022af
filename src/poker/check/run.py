"""The scenarios in their order: quick ones, then slow ones and many games, then the rough ones."""

import contextlib
from collections.abc import Awaitable, Callable, Iterator
from functools import partial
from typing import TypeVar

import msgspec
import trio

from gamehall.check.scoresheet import Failed, Hindered, NotObserved, Scoresheet
from gamehall.check.verdicts import Verdict, has_faults
from gamehall.errors import leaves
from poker.check import commands, slow, survival
from poker.check.evidence import judge_evidence
from poker.check.games import Game
from poker.check.scenarios import SCENARIOS
from poker.check.session import CheckSession, Dialler, ServerDied
from poker.check.settings import CheckSettings
from poker.check.tables import Tables
from poker.check.trial import Trial, with_trial

T = TypeVar("T")

_QUICK: dict[str, Callable[[Trial], Awaitable[None]]] = {
    "create-room": commands.create_room,
    "two-clients": commands.two_clients,
    "join-room": commands.join_room,
    "deal": commands.deal,
    "bet": commands.bet,
    "leave-room": commands.leave_room,
    "create-refusals": commands.create_refusals,
    "join-refusals": commands.join_refusals,
    "leave-refusals": commands.leave_refusals,
    "bet-refusals": commands.bet_refusals,
    "seventh-player": commands.seventh_player,
}


class Report(msgspec.Struct, frozen=True, kw_only=True):
    passed: bool  # Nothing failed. Some scenarios may not have been observed.
    seconds: float
    games: int
    readings: dict[str, str]
    verdicts: list[Verdict]


async def check_server(
    settings: CheckSettings, dial: Dialler, progress: Callable[[str], None] = lambda text: None
) -> Report:
    async with trio.open_nursery() as nursery:
        run = _Run(CheckSession(settings, dial, nursery), progress)
        try:
            await run.all_scenarios()
        except* ServerDied as deaths:
            death = next(leaves(deaths))
            assert isinstance(death, ServerDied)
            run.sheet.failed(run.blamed_for_death, death.finding)
            run.obstacle = Hindered("the server died first")
        finally:
            with trio.CancelScope(shield=True):
                await run.session.close(run.session.clients)
        return run.report()


class _Run:
    def __init__(self, session: CheckSession, progress: Callable[[str], None]) -> None:
        self.session = session
        self.sheet = Scoresheet(SCENARIOS)
        self.blamed_for_death = "stays-up"
        self.obstacle = NotObserved("its game could not be played")
        self._progress = progress
        self._tables = Tables(session)
        self._side_games: dict[str, list[Game]] = {}

    async def all_scenarios(self) -> None:
        for name, scenario in _QUICK.items():
            if self.sheet.can_run(name):
                await self._run_quick(name, scenario)
        if self.sheet.can_run("early-end"):
            await self._play()
        if self.sheet.can_run("garbage"):
            self._progress("Sending garbage and dropping connections.")
            with self._rough("garbage"):
                self.sheet.passed("garbage", await survival.garbage(self.session))
            with self._rough("disconnects"):
                note = await survival.disconnects(self.session, can_play=self.sheet.can_run("bet"))
                self.sheet.passed("disconnects", note)
        await self.session.require_alive()
        if self.session.clients[0].has_been_answered:
            self.sheet.passed("stays-up")

    @contextlib.contextmanager
    def _rough(self, name: str) -> Iterator[None]:
        self.blamed_for_death = name
        with self.sheet.judging(name):
            yield
        self.blamed_for_death = "stays-up"

    async def _run_quick(self, name: str, scenario: Callable[[Trial], Awaitable[None]]) -> None:
        with self.sheet.judging(name):
            await self._attempt(scenario)
            self.sheet.passed(name)

    async def _attempt(self, scenario: Callable[[Trial], Awaitable[T]]) -> T:
        """A failure is the scenario's own only if the server is still there."""
        try:
            return await with_trial(self.session, scenario)
        except (Failed, NotObserved):
            await self.session.require_alive()
            raise

    async def _play(self) -> None:
        seconds = self.session.settings.bet_time
        self._progress(f"Playing games in many rooms, for {seconds:g} s or longer.")
        async with trio.open_nursery() as everything:
            async with trio.open_nursery() as nursery:
                for name, bettors in (("default-bet", 0), ("bet-time", 1), ("early-end", 2)):
                    nursery.start_soon(self._run_slow, name, partial(_timed, bettors=bettors))
                nursery.start_soon(self._run_slow, "several-rooms", slow.several_rooms)
                nursery.start_soon(self._gather, "following", _following)
                await trio.sleep(min(seconds / 10, 1))  # They get the connections, if few are had.
                everything.start_soon(self._tables.play)
                await self._tables.seated.wait()
                nursery.start_soon(self._gather, "silent", slow.play_unwon_in_silence)
            self._tables.others_done = True

    async def _run_slow(
        self, name: str, scenario: Callable[[Trial], Awaitable[list[Game]]]
    ) -> None:
        with self.sheet.judging(name):
            self._side_games[name] = await self._attempt(scenario)

    async def _gather(self, name: str, play: Callable[[Trial], Awaitable[list[Game]]]) -> None:
        """More evidence, which not every server lets us have."""
        with contextlib.suppress(Failed, NotObserved):
            self._side_games[name] = await self._attempt(play)

    def report(self) -> Report:
        judge_evidence(self.sheet, self.session, self._tables, self._side_games)
        verdicts = self.sheet.verdicts(self.obstacle)
        return Report(
            passed=not has_faults(verdicts),
            seconds=round(self.session.now(), 1),
            games=sum(game.sure for game in self._tables.games),
            readings=self.session.readings,
            verdicts=verdicts,
        )


async def _timed(trial: Trial, *, bettors: int) -> list[Game]:
    return [await slow.play_timed(trial, bettors=bettors)]


async def _following(trial: Trial) -> list[Game]:
    return [await slow.play_after_early_end(trial)]
