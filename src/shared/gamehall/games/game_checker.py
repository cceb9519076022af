"""Checking a game's rules, in random rounds and in matches between its levels."""

import contextlib
import statistics
import tempfile
from collections.abc import Sequence
from pathlib import Path

import trio

from gamehall.check.scoresheet import NotObserved, Scenario, Scoresheet
from gamehall.check.verdicts import Finding, Verdict, has_faults
from gamehall.contest.level_ratings import MeasuredLevel
from gamehall.contest.settings import GradingPlaySettings
from gamehall.errors import leaves
from gamehall.games.definition import Definition
from gamehall.games.exercise import own_exercise
from gamehall.games.messages import Inspection
from gamehall.games.rules_process import RulesFailure, RulesPool, endless
from gamehall.games.settings import PLAYOUTS, OwnMatchSettings, PipedLaunchSettings
from gamehall.grading.grader import open_grader
from gamehall.progress import Show

# Those from `loads` to `chance` are the values of `messages.Flaw`.
SCENARIOS = {
    "loads": Scenario("The game can be loaded"),
    "runs": Scenario("No method raises an exception or gets stuck"),
    "values": Scenario("Each method returns what it should"),
    "has-moves": Scenario("There is a legal move while a round goes on"),
    "ends": Scenario("Every round ends"),
    "unchanged": Scenario("No method changes a state"),
    "chance": Scenario("All chance comes from the argument random"),
    "explained": Scenario(
        "The rules are written down",
        "students read the docstring of the class as the rules",
        only_warns=True,
    ),
    "balanced": Scenario(
        "Neither player has a large advantage",
        "the rules favour one side, or outcome has the sides mixed up. Matches stay fair, since "
        "the sides swap. But many pairs end 1-1, so it takes longer to tell who is stronger",
        only_warns=True,
    ),
    "levels": Scenario(
        "Each level is stronger than the one below",
        "luck decides most rounds, or the game is too easy, or too large for random playouts. "
        "Give that level no points, or change the game",
        only_warns=True,
    ),
    "beatable": Scenario(
        "Good play earns the points for random and search",
        "luck decides most rounds, or the level already plays almost perfectly. Make a round "
        "longer or its choices matter more. Or move those points to the part `class`",
        only_warns=True,
    ),
}
_FOUND_IN_ROUNDS = ("runs", "values", "has-moves", "ends", "unchanged", "chance")
_LARGE_SHARE = 2 / 3  # Of the points in random rounds.
_ROUNDS_FOR_BALANCE = 50  # With fewer, luck would often give one side that share.


class GameChecker:
    def __init__(
        self, definition: Definition, match: OwnMatchSettings, play: GradingPlaySettings
    ) -> None:
        self._definition = definition
        self._match = match
        self._play = play
        self._sheet = Scoresheet(SCENARIOS)
        self._unobserved = NotObserved("it was stopped")

    def verdicts(self) -> list[Verdict]:
        """Also of a check that was cancelled."""
        return self._sheet.verdicts(self._unobserved)

    async def check(self, rounds: int, show: Show, *, levels: bool) -> bool:
        """Whether the rules have held up. Their first mistake ends the check."""
        try:
            self._judge_rounds(await self._random_rounds(rounds, show))
            if levels:
                await self._judge_levels(show)
            else:
                self._unobserved = NotObserved("--no-levels")
        except* RulesFailure as errors:
            failure = next(leaves(errors))
            assert isinstance(failure, RulesFailure)
            self._fail(failure.flaw, failure.cause)
            self._unobserved = NotObserved(f"{failure.flaw} failed")
        return not has_faults(self.verdicts())

    async def _random_rounds(self, count: int, show: Show) -> list[Inspection]:
        label, max_moves = self._definition.label, self._match.max_moves
        rounds: list[Inspection] = []
        async with (
            contextlib.aclosing(RulesPool(self._definition, max_moves)) as pool,
            pool.borrow() as rules,
        ):
            self._sheet.passed("loads", rules.heading.title)
            if rules.heading.text:
                self._sheet.passed("explained")
            else:
                self._fail("explained", f"The class in {label} has no docstring with the rules.")
            for seed in range(count):
                rounds.append(await rules.inspect(seed))
                if rounds[-1].outcome is None:
                    raise RulesFailure("ends", endless(label, rounds, max_moves))
                show(len(rounds), count, "random rounds")
            async with pool.borrow() as other_process:
                if await other_process.inspect(0) != rounds[0]:
                    raise RulesFailure(
                        "chance",
                        f"{label} plays differently each time that it is loaded. Take all chance "
                        "from the argument `random` of start and play.",
                    )
        return rounds

    def _judge_rounds(self, rounds: Sequence[Inspection]) -> None:
        lengths = [each.moves for each in rounds]
        self._sheet.passed("ends", f"after {min(lengths):,} to {max(lengths):,} random moves")
        has_dice = any(each.has_dice for each in rounds)
        self._sheet.passed("chance", "it has dice" if has_dice else "play rolls no dice")
        for scenario in _FOUND_IN_ROUNDS:
            self._sheet.passed(scenario)
        if len(rounds) < _ROUNDS_FOR_BALANCE:
            reason = NotObserved(f"that takes {_ROUNDS_FOR_BALANCE} rounds")
            self._sheet.not_observed("balanced", reason)
            return
        share = statistics.fmean(_score_of_first_mover(each) for each in rounds)
        words = f"whoever moves first scores {share:.0%} in {len(rounds):,} random rounds"
        if max(share, 1 - share) < _LARGE_SHARE:
            self._sheet.passed("balanced", words)
        else:
            self._fail("balanced", f"{words.capitalize()}.")

    async def _judge_levels(self, show: Show) -> None:
        """These are the very matches by which a course rates them."""
        launch = PipedLaunchSettings(sandbox="none")  # No program is started at all.
        exercise = await trio.to_thread.run_sync(
            own_exercise, self._definition, self._match, launch, self._play
        )
        with tempfile.TemporaryDirectory(prefix="gamehall-") as scratch:
            async with open_grader(exercise, Path(scratch), []) as grader:
                measured = await grader.measure_levels(PLAYOUTS, show)
        ratings = ", ".join(f"{each.level} {each.elo:+.0f}" for each in measured)
        doubts = [each.doubt for each in measured if each.doubt]
        if doubts:
            self._fail("levels", f"{' '.join(doubts)} With random at 0, they are rated {ratings}.")
        else:
            self._sheet.passed("levels", f"with random at 0: {ratings}")
        self._judge_leads(measured, exercise.game.facts.level_lead)

    def _judge_leads(self, measured: Sequence[MeasuredLevel], needed: float) -> None:
        """The levels above one stand in for a good student's bot."""
        elos = {each.level: each.elo for each in measured}
        leads = {
            "random": max(elos["search"], elos["strong"]),
            "search": elos["strong"] - elos["search"],
        }
        small = [f"{level} by {lead:+.0f}" for level, lead in leads.items() if lead < needed]
        if small:
            self._fail(
                "beatable",
                f"The best play that was measured leads {' and '.join(small)} Elo. A bot needs "
                f"about {needed:.0f} to be sure of a level's points, so good bots may get none.",
            )
        else:
            self._sheet.passed("beatable", f"that takes a lead of about {needed:.0f} Elo")

    def _fail(self, name: str, happened: str) -> None:
        scenario = SCENARIOS[name]
        finding = Finding(expected=f"{scenario.title}.", happened=happened, cause=scenario.cause)
        self._sheet.failed(name, finding)


def _score_of_first_mover(round_: Inspection) -> float:
    assert round_.outcome is not None
    return round_.outcome if round_.first_side == 0 else 1 - round_.outcome
