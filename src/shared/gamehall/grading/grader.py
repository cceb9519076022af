"""Finding out what a grade needs: first each check, then the levels, then the class.

Everything goes through `contest.evidence`, so nothing is found out twice, and no name matters.
"""

import contextlib
import itertools
from collections import defaultdict
from collections.abc import AsyncIterator, Awaitable, Callable, Collection, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TypeVar

import trio

from gamehall.contest.builds import Builds, warn_of_risks
from gamehall.contest.checks import run_check
from gamehall.contest.class_matches import meet_class
from gamehall.contest.evidence import EvidenceKey, EvidenceStore, conditions_key, open_evidence
from gamehall.contest.game import CheckResult
from gamehall.contest.graded_pairs import GradedPairs, open_graded_pairs
from gamehall.contest.level_matches import LevelResult, meet_level
from gamehall.contest.local_pool import open_local_pool
from gamehall.contest.player import MatchPlayer
from gamehall.contest.programs import Program, build_key
from gamehall.contest.retries import with_retries
from gamehall.grading import scores
from gamehall.grading.exercise import CLASS_PART, Assessment, Exercise, Score
from gamehall.grading.upgrade import Upgrade, upgrade_if_needed
from gamehall.launch.cores import Slots
from gamehall.launch.launcher import Built, open_launcher
from gamehall.launch.requirements import requirements_of
from gamehall.launch.staging import require_unchanged
from gamehall.lifecycle import map_concurrently
from gamehall.progress import Show
from gamehall.submissions.entrants import Entrant

Item = TypeVar("Item")
T = TypeVar("T")

_NOT_ENFORCED = (
    "There was no sandbox, so nothing kept the programs from using Gamehall's own bots, servers, "
    "clients or API. Grade on Linux with bubblewrap to rule that out."
)


@dataclass
class _Findings:
    """What is known of one submission so far."""

    program: Program
    scores: dict[str, Score] = field(default_factory=dict)  # By part.
    starts: bool = True
    behaviour: str = ""
    remarks: list[str] = field(default_factory=list)
    withheld: list[str] = field(default_factory=list)  # The checkers' reasons.


def _show_nothing(done: int, total: int, what: str) -> None:
    pass


class Grader:
    def __init__(
        self,
        exercise: Exercise,
        builds: Builds,
        evidence: EvidenceStore,
        pairs: GradedPairs | None,
        upgrade: Upgrade | None,
    ) -> None:
        """`pairs` is there if the exercise has matches, and `upgrade` if there is old evidence."""
        sandboxed = builds.launcher.sandboxed
        self.checks_at_once = exercise.checks_at_once(sandboxed=sandboxed)
        self.remarks = [] if sandboxed else [_NOT_ENFORCED]  # For staff, about every grade.
        self.pool = None if pairs is None else pairs.player.pool
        self._exercise = exercise
        self._builds = builds
        self._evidence = evidence
        self._pairs = pairs
        self._upgrade = upgrade
        self._check_conditions = conditions_key(
            exercise.settings, sandboxed=sandboxed, version=exercise.checker_version
        )
        self._check_parts = [name for name, part in exercise.parts.items() if part.is_check]
        self._missing_libraries: dict[str, tuple[str, ...]] = {}  # By `build_key`.

    async def assess(
        self, entrants: Sequence[Entrant], parts: Collection[str], show: Show = _show_nothing
    ) -> list[Assessment]:
        """In the order of `entrants`, with a score for each of `parts`."""
        # A bot is checked whatever the rubric says, since its check decides whether it plays.
        checks = [part for part in self._check_parts if part in parts or self._pairs is not None]
        everybody = await _with_progress(
            partial(self._check, parts=checks),
            entrants,
            lambda done: show(done, len(entrants), "submissions checked"),
            at_once=self.checks_at_once,
        )
        if self._pairs is not None and any(part not in checks for part in parts):
            playing = [each for each in everybody if each.starts]
            await self._play_matches(self._pairs, playing, parts, show)
        return [_assessment(each, parts) for each in everybody]

    async def ready_to_play(self, entrant: Entrant) -> Entrant:
        """The entrant with what its check has shown it to need, such as newlines."""
        if entrant.level is not None:
            return entrant
        return (await self._check(entrant, self._check_parts)).program.entrant

    async def build_output(self, entrant: Entrant) -> str:
        """Build its programs now. The check that follows uses those builds."""
        outputs = []
        for program in await self._programs_in(entrant):
            built = await with_retries("build", partial(self._builds.prepare, program))
            if built.output not in outputs:
                outputs.append(built.output)
        return "".join(outputs)

    async def discard_build(self, entrant: Entrant) -> None:
        """Free the disk of a bot that is not expected to play again."""
        await self._builds.discard(entrant)

    async def forget_evidence(self, entrant: Entrant) -> None:
        """Its checks and its matches will be made again, also for its exact copies."""
        program = await self._identify(entrant)
        variants = [program, program.with_newline()]
        if self._upgrade is not None:
            for part in self._check_parts:
                await self._upgrade.move_check(program, part, self._check_key(program, part))
            if self._pairs is not None:
                await self._upgrade.prepare_to_forget(self._pairs, program)
        await self._evidence.forget([each.key for each in variants])

    async def _identify(self, entrant: Entrant) -> Program:
        if self._exercise.launch.fetch:
            return Program(entrant)
        key = build_key(entrant)
        if key not in self._missing_libraries:
            self._missing_libraries[key] = await trio.to_thread.run_sync(_libraries_of, entrant)
        return Program(entrant, self._missing_libraries[key])

    async def _programs_in(self, submission: Entrant) -> list[Entrant]:
        return list((await trio.to_thread.run_sync(self._exercise.programs, submission)).values())

    def _check_key(self, program: Program, part: str) -> EvidenceKey:
        return EvidenceKey("check", self._check_conditions, program.key, part)

    async def _check(self, entrant: Entrant, parts: Sequence[str]) -> _Findings:
        program = await self._identify(entrant)
        findings = _Findings(program)
        for part in parts:
            key = self._check_key(program, part)
            if self._upgrade is not None:
                await self._upgrade.move_check(program, part, key)
            result = await self._evidence.get_or_create(
                key, CheckResult, partial(self._run_checker, entrant, part)
            )
            findings.scores[part] = scores.check_score(result.verdicts, self._exercise.uncounted)
            if not result.starts:
                findings.starts = False
            if result.withheld:
                findings.withheld.append(result.withheld)
            if result.needs_newline:
                findings.program = program.with_newline()
        if self._pairs is None:  # Nothing is played, so its builds have done their work.
            for each in await self._programs_in(entrant):
                await self._builds.discard(each)
        return findings

    async def _run_checker(self, submission: Entrant, part: str) -> CheckResult:
        exercise, builds = self._exercise, self._builds
        role = str(exercise.parts[part].checks)

        async def check(built: Built) -> CheckResult:
            return await exercise.check(role, submission, built, builds.launcher, builds.slots)

        programs = await trio.to_thread.run_sync(exercise.programs, submission)
        return await run_check(builds, programs[role], check)

    async def _play_matches(
        self, pairs: GradedPairs, playing: Sequence[_Findings], parts: Collection[str], show: Show
    ) -> None:
        # Everybody meets the weakest level, since those matches tell the programs apart.
        weakest, *others = pairs.game.facts.levels
        levels = [weakest] + [level for level in others if level in parts]
        for level in levels:
            pairs.game.require_level(level)
        await _with_progress(
            partial(self._meet_levels, pairs, levels),
            playing,
            lambda done: show(done, len(playing), "bots have met the levels"),
            at_once=self._exercise.cores,
        )
        if CLASS_PART in parts and playing:
            await self._meet_class(pairs, playing, show)

    async def _meet_levels(
        self, pairs: GradedPairs, levels: Sequence[str], findings: _Findings
    ) -> None:
        async def meet(level: str) -> LevelResult:
            if self._upgrade is not None:
                await self._upgrade.move_level(pairs, findings.program, level)
            return await meet_level(pairs, findings.program, level)

        results = await map_concurrently(meet, levels)
        findings.behaviour = results[0].behaviour
        for level, result in zip(levels, results, strict=True):
            findings.scores[level] = scores.level_score(level, result)
            if result.level_faulted:
                findings.remarks.append(
                    f"In the matches of {findings.program.entrant.name}, the level {level} has "
                    "faults, so they may not show who is stronger. --redo plays them again."
                )

    async def _meet_class(
        self, pairs: GradedPairs, playing: Sequence[_Findings], show: Show
    ) -> None:
        twins: defaultdict[str, list[Program]] = defaultdict(list)
        for each in playing:
            twins[each.behaviour].append(each.program)
        if self._upgrade is not None:
            await self._upgrade.move_class(pairs, twins)
        matches = await meet_class(
            pairs,
            twins,
            self._exercise.settings["class_rounds"],
            lambda done, total: show(done, total, "matches within the class"),
        )
        by_program = await trio.to_thread.run_sync(scores.class_scores, twins, matches)
        for each in playing:
            each.scores[CLASS_PART] = by_program[each.program.key]


@contextlib.asynccontextmanager
async def open_grader(
    exercise: Exercise, folder: Path, hidden: Sequence[Path], slots: Slots | None = None
) -> AsyncIterator[Grader]:
    """Its evidence is kept in `folder`. Students' programs see neither that nor `hidden`.

    With `slots`, it shares the machine's cores with other work.
    """
    game = exercise.game
    results = ["grades.csv", "gradebook.csv", f"{exercise.name}.db"]
    async with (
        open_evidence(folder, results) as evidence,
        open_launcher(exercise.launch, hidden=[folder, *hidden]) as launcher,
    ):
        builds = Builds(launcher, slots or trio.CapacityLimiter(exercise.cores))
        upgrade = await upgrade_if_needed(exercise, evidence)
        if game is None:
            warn_of_risks(launcher)
            yield Grader(exercise, builds, evidence, None, upgrade)
            return
        warn_of_risks(launcher, exercise.cores)
        conditions = conditions_key(
            exercise.settings, sandboxed=launcher.sandboxed, version=game.facts.referee_version
        )
        async with (
            open_local_pool(game, builds, exercise.cores) as pool,
            open_graded_pairs(game, MatchPlayer(pool), evidence, conditions, folder) as pairs,
        ):
            yield Grader(exercise, builds, evidence, pairs, upgrade)


def _libraries_of(entrant: Entrant) -> tuple[str, ...]:
    libraries = requirements_of(entrant).dependencies
    require_unchanged(entrant)  # Files that are gone would seem to ask for none.
    return tuple(libraries)


def _assessment(findings: _Findings, parts: Collection[str]) -> Assessment:
    withheld = ""
    if not findings.starts and findings.program.missing_libraries:
        libraries = ", ".join(findings.program.missing_libraries)
        withheld = (
            f"It does not start, and asks for the libraries {libraries}, which are not here. "
            "Grade again with --fetch, or give it a total in corrections.csv."
        )
    elif findings.withheld:
        reasons = " ".join(findings.withheld)
        withheld = f"{reasons} Try it by hand, and give it a total in corrections.csv."
    by_part = {part: findings.scores.get(part, scores.NOT_PLAYED) for part in parts}
    return Assessment(by_part, withheld, findings.remarks)


async def _with_progress(
    job: Callable[[Item], Awaitable[T]],
    items: Sequence[Item],
    on_done: Callable[[int], None],
    *,
    at_once: int,
) -> list[T]:
    """Like `map_concurrently`. After each item, `on_done` is told how many are done."""
    done = itertools.count(1)

    async def job_with_report(item: Item) -> T:
        result = await job(item)
        on_done(next(done))
        return result

    return await map_concurrently(job_with_report, items, at_once=at_once)
