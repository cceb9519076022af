"""The scenarios in their order: quick ones, then slow ones and many games, then the rough ones."""

import contextlib
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Protocol, TypeVar

import msgspec
import trio
from msgspec.structs import replace

from gamehall.check.scoresheet import Failed, Hindered, NotObserved, Scoresheet
from gamehall.check.verdicts import Verdict, has_faults
from gamehall.errors import leaves
from poker.check import commands, high_stakes, slow, survival
from poker.check.evidence import judge_evidence
from poker.check.games import Game
from poker.check.scenarios import SCENARIOS, scenarios_of
from poker.check.session import CheckSession, Dialler, ServerDied
from poker.check.settings import CheckSettings
from poker.check.tables import Tables
from poker.check.trial import Crowded, Trial, with_trial
from poker.check.unobserved import account_for_unobserved

T = TypeVar("T")

_DYING_TIME = 0.1  # For a crash to end the process, and for its last words to arrive.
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
    "bet-limit": high_stakes.bet_limit,
}


async def _timed(trial: Trial, *, bettors: int) -> list[Game]:
    return [await slow.play_timed(trial, bettors=bettors)]


async def _following(trial: Trial) -> list[Game]:
    return [await slow.play_after_early_end(trial)]


_SLOW: dict[str, Callable[[Trial], Awaitable[list[Game]]]] = {
    "default-bet": partial(_timed, bettors=0),
    "bet-time": partial(_timed, bettors=1),
    "early-end": partial(_timed, bettors=2),
    "several-rooms": slow.several_rooms,
    "following": _following,
    "silent": slow.play_unwon_in_silence,  # It opens many rooms, so the tables are seated first.
}


class Report(msgspec.Struct, frozen=True, kw_only=True):
    passed: bool  # Nothing failed. Some scenarios may not have been observed.
    seconds: float
    games: int
    readings: dict[str, str]
    verdicts: list[Verdict]
    withheld: str = ""  # Why a grade would wait for staff.


class Restartable(Protocol):
    """A server that the checker has started itself."""

    def output(self) -> str: ...

    async def restart(self) -> bool:
        """False if it does not come up again."""


async def check_server(
    settings: CheckSettings,
    dial: Dialler,
    progress: Callable[[str], None] = lambda text: None,
    *,
    sheet: Scoresheet | None = None,
    own: Restartable | None = None,
) -> Report:
    sheet = sheet or Scoresheet(scenarios_of(settings.rule))
    async with trio.open_nursery() as nursery:
        run = _Run(CheckSession(settings, dial, nursery), sheet, progress, own)
        try:
            await run.all_scenarios()
        finally:
            with trio.CancelScope(shield=True):
                await run.session.close(run.session.clients)
        return run.report()


class _Run:
    def __init__(
        self,
        session: CheckSession,
        sheet: Scoresheet,
        progress: Callable[[str], None],
        own: Restartable | None,
    ) -> None:
        self.session, self.sheet = session, sheet
        self._progress, self._own = progress, own
        self._is_dead = False
        self._obstacle = NotObserved("its game could not be played")
        self._tables = Tables(session)
        self._side_games: dict[str, list[Game]] = {}
        self._crowded_out: list[str] = []

    async def all_scenarios(self) -> None:
        wanted = scenarios_of(self.session.settings.rule)
        for name, scenario in _QUICK.items():
            if name not in wanted:
                continue
            # Only of our own server is it known that it died of this scenario and no earlier one.
            await self._step(
                name, partial(self._run_quick, name, scenario), name if self._own else "stays-up"
            )
        await self._step("early-end", self._play, "stays-up")
        await self._step("garbage", self._send_garbage, "garbage")
        await self._step("disconnects", self._drop_connections, "disconnects")
        await self._step("stays-up", self._look_last, "stays-up")

    async def _step(self, name: str, step: Callable[[], Awaitable[None]], blamed: str) -> None:
        """A death during `step` fails `blamed`."""
        if self._is_dead or not self.sheet.can_run(name):
            return
        death = None
        try:
            await step()
            if self._own is not None:
                await trio.sleep(_DYING_TIME)
                await self.session.require_alive()
        except* ServerDied as deaths:
            death = next(leaves(deaths))
        if isinstance(death, ServerDied):
            self._is_dead, self._obstacle = True, Hindered("the server died first")
            await trio.sleep(_DYING_TIME if self._own else 0)
            self.sheet.failed(
                blamed, replace(death.finding, output=self._own.output() if self._own else "")
            )
            if self._own is not None and await self._own.restart():
                self._is_dead = not await self.session.begin_again()

    async def _send_garbage(self) -> None:
        self._progress("Sending garbage and dropping connections.")
        with self.sheet.judging("garbage"):
            self.sheet.passed("garbage", await survival.garbage(self.session))

    async def _drop_connections(self) -> None:
        with self.sheet.judging("disconnects"):
            note = await survival.disconnects(self.session, can_play=self.sheet.can_run("bet"))
            self.sheet.passed("disconnects", note)

    async def _look_last(self) -> None:
        await self.session.require_alive()
        self.sheet.passed("stays-up")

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
                for name in (each for each in _SLOW if each != "silent"):
                    nursery.start_soon(self._run_slow, name)
                await trio.sleep(min(seconds / 10, 1))  # They get the connections, if few are had.
                everything.start_soon(self._tables.play)
                await self._tables.seated.wait()
                nursery.start_soon(self._run_slow, "silent")
            self._tables.others_done = True
        if self.session.has_been_full:
            await self._play_in_turn()

    async def _play_in_turn(self) -> None:
        """What found no room beside the others now has the server to itself."""
        for name in list(self._crowded_out):
            await self.session.make_room()
            await self._run_slow(name)
        if not self._tables.are_all_seated:
            await self.session.make_room()
            tables = Tables(self.session, seats=self.session.most_served - 1)
            tables.others_done = True
            await tables.play()
            self._tables = max(tables, self._tables, key=lambda each: len(each.games))

    async def _run_slow(self, name: str) -> None:
        is_judged = name in SCENARIOS  # The others are more evidence, which not every server gives.
        with self.sheet.judging(name) if is_judged else contextlib.suppress(Failed, NotObserved):
            try:
                self._side_games[name] = await self._attempt(_SLOW[name])
            except Crowded:
                if name in self._crowded_out:
                    raise
                self._crowded_out.append(name)

    def report(self) -> Report:
        judge_evidence(self.sheet, self.session, self._tables, self._side_games)
        verdicts, withheld = account_for_unobserved(self.sheet.verdicts(self._obstacle))
        return Report(
            passed=not has_faults(verdicts),
            seconds=round(self.session.now(), 1),
            games=sum(game.sure for game in self._tables.games),
            readings=self.session.readings,
            verdicts=verdicts,
            withheld=withheld,
        )
