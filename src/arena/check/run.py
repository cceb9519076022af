"""Checking one bot, started as a tournament would start it."""

import contextlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import msgspec

from arena.check import judging, trials
from arena.check.blame import blame
from arena.check.playing import Played, play
from arena.check.scenarios import SCENARIOS
from arena.check.trials import Trial
from arena.match.results import FaultKind
from arena.settings import MatchSettings
from gamehall.check.scoresheet import OnVerdicts, Scoresheet
from gamehall.check.verdicts import Status, Verdict
from gamehall.launch.cores import Slots
from gamehall.launch.launcher import Built, Launcher
from gamehall.launch.meeting import StartedBot, meet
from gamehall.lifecycle import map_concurrently

Starter = Callable[[], contextlib.AbstractAsyncContextManager[StartedBot]]


@dataclass(frozen=True)
class Checker:
    clock: MatchSettings
    strict: bool
    jobs: Slots  # Of bots that run at once.
    on_verdicts: OnVerdicts | None = None

    async def check_built(self, launcher: Launcher, built: Built) -> list[Verdict]:
        if built.problem is None:
            newline = built.entrant.recipe.newline
            return await self.check(lambda: meet(launcher, built), newline=newline)
        sheet = Scoresheet(SCENARIOS, strict=self.strict)
        judging.judge_absence(sheet, built.problem, built.output, connecting=False)
        return judging.verdicts_of(sheet)

    async def check(self, start: Starter, *, newline: bool = False) -> list[Verdict]:
        """`newline` is what the bot asks for in its bot.toml."""
        sheet = Scoresheet(SCENARIOS, strict=self.strict)
        first = await self._play(start, trials.FIRST, [], newline=False)
        if _may_read_lines(first) or (newline and first.fault is not None):
            again = await self._play(start, trials.FIRST, [], newline=True)
            if len(again.exchanges) > len(first.exchanges) and first.question != "move":
                judging.judge_need_for_newlines(sheet, first)
                first, newline = again, True
        elif any(exchange.question == "move" for exchange in first.exchanges):
            sheet.passed("no-newlines")
        played = [first]
        self._report_so_far(played)
        if first.problem is None and not _may_read_lines(first):
            played += await self._play_all(start, [trials.SECOND], played, newline=newline)
            further = self._further_trials(played)
            played += await self._play_all(start, further, played, newline=newline)
        judging.judge_trials(sheet, played, self.clock)
        return judging.verdicts_of(sheet)

    def _further_trials(self, played: Sequence[Played]) -> Sequence[Trial]:
        """None, if the first two have shown a fault that would spoil all the others."""
        basic_faults = blame(played, self.clock.move_time).keys() & judging.BASICS
        if any(each.has_ended_well for each in played):
            # An illegal turn now and then must not cost more for having come early.
            return trials.FURTHER if basic_faults <= {"legal-turns"} else ()
        return () if basic_faults else (*trials.FURTHER, trials.SHORTEST)

    async def _play_all(
        self, start: Starter, some: Sequence[Trial], before: Sequence[Played], *, newline: bool
    ) -> list[Played]:
        """The quick ones are played first, but the results are in the order of `some`."""
        finished: dict[Trial, Played] = {}

        async def play_one(trial: Trial) -> None:
            finished[trial] = await self._play(start, trial, before, newline=newline)
            self._report_so_far([*before, *finished.values()])

        await map_concurrently(play_one, sorted(some, key=lambda each: each.length))
        return [finished[trial] for trial in some]

    async def _play(
        self, start: Starter, trial: Trial, before: Sequence[Played], *, newline: bool
    ) -> Played:
        def report_first_trial(so_far: Played) -> None:
            # Its two rounds take a thinking bot half a minute, which is long to show nothing.
            if not before:
                self._report_so_far([so_far])

        async with self.jobs, start() as bot:
            clock = msgspec.structs.replace(self.clock, newline=newline)
            return await play(trial, bot, clock, report_first_trial)

    def _report_so_far(self, played: Sequence[Played]) -> None:
        """The verdicts as they would be if these were all trials."""
        if self.on_verdicts is not None:
            sheet = Scoresheet(SCENARIOS, strict=self.strict)
            judging.judge_trials(sheet, played, self.clock)
            self.on_verdicts(
                [each for each in sheet.so_far() if each.status is not Status.NOT_OBSERVED]
            )


def _may_read_lines(played: Played) -> bool:
    fault = played.fault
    return fault is not None and fault.kind is FaultKind.NOT_CONFIRMED and played.question == "init"
