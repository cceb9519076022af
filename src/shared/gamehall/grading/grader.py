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
from msgspec.structs import replace

from gamehall.check.scoresheet import OnVerdicts
from gamehall.contest.builds import Builds, warn_of_risks
from gamehall.contest.checks import run_check
from gamehall.contest.class_matches import ClassPairing, class_pair, meet_class
from gamehall.contest.cluster.optional import ClusterFirst, OptionalCluster
from gamehall.contest.evidence import EvidenceKey, EvidenceStore, conditions_key, open_evidence
from gamehall.contest.game import CheckResult
from gamehall.contest.graded_pairs import GradedPair, GradedPairs, open_graded_pairs
from gamehall.contest.ladder import Placing
from gamehall.contest.level_matches import LevelResults, meet_levels
from gamehall.contest.level_ratings import MeasuredLevel, measure_levels
from gamehall.contest.local_pool import open_local_pool
from gamehall.contest.player import MatchPlayer, MatchPool
from gamehall.contest.programs import Program, build_key
from gamehall.contest.retries import with_retries
from gamehall.grading import scores
from gamehall.grading.exercise import CLASS_PART, Assessment, Exercise, Score
from gamehall.grading.interim import Interim, InterimReporter, OnInterim
from gamehall.grading.upgrade import Upgrade, meet_levels_as_before, upgrade_if_needed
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
    reporter: InterimReporter
    scores: dict[str, Score] = field(default_factory=dict)  # By part.
    starts: bool = True
    placing: Placing | None = None
    remarks: list[str] = field(default_factory=list)
    withheld: list[str] = field(default_factory=list)  # The checkers' reasons.


def _show_nothing(done: int, total: int, what: str) -> None:
    pass


def _ignore_interim(interim: Interim) -> None:
    pass


class Grader:
    def __init__(
        self,
        exercise: Exercise,
        builds: Builds,
        evidence: EvidenceStore,
        pairs: GradedPairs | None,
        upgrade: Upgrade | None,
        cluster: OptionalCluster | None,
        *,
        began_in_format_1: bool,
    ) -> None:
        """`pairs` is there if the exercise has matches, and `upgrade` if there is old evidence."""
        sandboxed = builds.launcher.sandboxed
        self._checks_here = exercise.checks_at_once(sandboxed=sandboxed)
        self.remarks = [] if sandboxed else [_NOT_ENFORCED]  # For staff, about every grade.
        self.pairs = pairs
        self._exercise = exercise
        self._builds = builds
        self._evidence = evidence
        self._cluster = cluster
        self._began_in_format_1 = began_in_format_1
        self._upgrade = upgrade
        self._check_conditions = conditions_key(
            exercise.settings, sandboxed=sandboxed, version=exercise.checker_version
        )
        self._check_parts = [name for name, part in exercise.parts.items() if part.is_check]
        self._missing_libraries: dict[str, tuple[str, ...]] = {}  # By `build_key`.

    @property
    def checks_at_once(self) -> int:
        on_cluster = 0 if self._cluster is None else self._cluster.capacity
        return max(self._checks_here, on_cluster + 1)

    async def assess(
        self,
        entrants: Sequence[Entrant],
        parts: Collection[str],
        show: Show = _show_nothing,
        on_interim: OnInterim = _ignore_interim,
    ) -> list[Assessment]:
        """In the order of `entrants`, with a score for each of `parts`.

        `on_interim` is for a single entrant, since it is not told whose news it gets.
        """
        # A bot is checked whatever the rubric says, since its check decides whether it plays.
        checks = [part for part in self._check_parts if part in parts or self.pairs is not None]
        everybody = await _with_progress(
            partial(self._check, parts=checks, on_interim=on_interim),
            entrants,
            lambda done: show(done, len(entrants), "submissions checked"),
            at_once=self.checks_at_once,
        )
        if self.pairs is not None and any(part not in checks for part in parts):
            playing = [each for each in everybody if each.starts]
            await self._play_matches(self.pairs, playing, parts, show)
        return [_assessment(each, parts) for each in everybody]

    async def measure_levels(
        self, parts: Collection[str], show: Show = _show_nothing
    ) -> list[MeasuredLevel]:
        """Those among `parts` that have no fixed rating."""
        if self.pairs is None:
            return []
        return await measure_levels(self.pairs, _levels_among(self.pairs, parts), show)

    async def has_old_class_matches(self) -> bool:
        """Whether format 1 has left some, which only a grading of the class takes over."""
        return self._upgrade is not None and await self._upgrade.has_class_matches()

    async def ready_to_play(self, entrant: Entrant) -> Program:
        """The entrant with what its check has shown it to need, such as newlines."""
        return (await self._check(entrant, self._check_parts, _ignore_interim)).program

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
            if self.pairs is not None:
                await self._upgrade.prepare_to_forget(self.pairs, program)
        await self._evidence.forget([each.key for each in variants])

    async def _identify(self, entrant: Entrant) -> Program:
        if self._began_in_format_1:  # There, two that differ in a report have separate results.
            entrant = replace(entrant, program_digest="")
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

    async def _check(
        self, entrant: Entrant, parts: Sequence[str], on_interim: OnInterim
    ) -> _Findings:
        program = await self._identify(entrant)
        findings = _Findings(program, InterimReporter(on_interim))

        async def check_part(part: str) -> CheckResult:
            key = self._check_key(program, part)
            if self._upgrade is not None:
                await self._upgrade.move_check(program, part, key)
            on_verdicts = partial(findings.reporter.verdicts_so_far, part)
            result = await self._evidence.get_or_create(
                key, CheckResult, partial(self._run_checker, program.entrant, part, on_verdicts)
            )
            findings.scores[part] = scores.check_score(result.verdicts, self._exercise.uncounted)
            findings.reporter.checked(part, findings.scores[part])
            return result

        # So a quick part need not wait for a slow one. Without a sandbox they would share a port.
        at_once = len(parts) if self._builds.launcher.sandboxed else 1
        for result in await map_concurrently(check_part, parts, at_once=at_once):
            if not result.starts:
                findings.starts = False
            if result.withheld:
                findings.withheld.append(result.withheld)
            if result.needs_newline:
                findings.program = program.with_newline()
        if self.pairs is None:  # Nothing is played, so its builds have done their work.
            for each in await self._programs_in(entrant):
                await self._builds.discard(each)
        return findings

    async def _run_checker(
        self, submission: Entrant, part: str, on_verdicts: OnVerdicts
    ) -> CheckResult:
        exercise, builds = self._exercise, self._builds
        role = str(exercise.parts[part].checks)

        async def check(built: Built) -> CheckResult:
            if self._cluster is not None and built.problem is None:
                found = await self._cluster.check(programs[role])
                if found is not None:
                    return found
            return await exercise.check(
                role, submission, built, builds.launcher, builds.slots, on_verdicts
            )

        programs = await trio.to_thread.run_sync(exercise.programs, submission)
        return await run_check(builds, programs[role], check)

    async def _play_matches(
        self, pairs: GradedPairs, playing: Sequence[_Findings], parts: Collection[str], show: Show
    ) -> None:
        levels = _levels_among(pairs, parts)
        for level in levels:
            pairs.game.require_level(level)
        await _with_progress(
            partial(self._meet_levels, pairs, levels),
            playing,
            lambda done: show(done, len(playing), "bots have met the levels"),
            at_once=pairs.player.capacity,
        )
        if CLASS_PART in parts and playing:
            await self._meet_class(pairs, playing, show)

    async def _meet_levels(
        self, pairs: GradedPairs, levels: Sequence[str], findings: _Findings
    ) -> None:
        program, reporter = findings.program, findings.reporter
        if self._upgrade is not None:
            for level in levels:
                await self._upgrade.move_level(pairs, program, level)
        meet = meet_levels_as_before if self._began_in_format_1 else meet_levels
        reporter.levels_begin()
        results = await meet(pairs, program, levels, reporter.levels_so_far)
        findings.placing = _placing(program, results)
        for level, result in results.by_level.items():
            findings.scores[level] = scores.level_score(level, result)
            if result.has_fault_of(2):  # A built-in level never should.
                findings.remarks.append(
                    f"In the matches of {findings.program.entrant.name}, the level {level} has "
                    "faults, so they may not show who is stronger. --redo plays them again."
                )

    async def _meet_class(
        self, pairs: GradedPairs, playing: Sequence[_Findings], show: Show
    ) -> None:
        twins: defaultdict[str, list[Program]] = defaultdict(list)
        for each in playing:
            assert each.placing is not None
            twins[each.placing.behaviour].append(each.program)
        if self._upgrade is not None:
            await self._upgrade.move_class(pairs, twins)
        programs = {each.program.key: each.program for each in playing}
        keys = {behaviour: [each.key for each in equal] for behaviour, equal in twins.items()}

        async def play(pairing: ClassPairing) -> GradedPair:
            first, second = pairing.programs
            return await class_pair(pairs, pairing, (programs[first], programs[second]))

        matches = await meet_class(
            pairs,
            keys,
            self._exercise.settings["class_rounds"],
            play,
            lambda done, total: show(done, total, "matches within the class"),
        )
        by_program = await trio.to_thread.run_sync(scores.class_scores, keys, matches)
        for each in playing:
            each.scores[CLASS_PART] = by_program[each.program.key]


@contextlib.asynccontextmanager
async def open_grader(
    exercise: Exercise,
    folder: Path,
    hidden: Sequence[Path],
    slots: Slots | None = None,
    cluster: OptionalCluster | None = None,
) -> AsyncIterator[Grader]:
    """Its evidence is kept in `folder`. Students' programs see neither that nor `hidden`.

    With `slots`, it shares the machine's cores with other work. With `cluster`, a game with
    matches has its checks and its matches there.
    """
    game = exercise.game
    results = ["grades.csv", "gradebook.csv", f"{exercise.name}.db"]
    async with (
        open_evidence(folder, results) as evidence,
        open_launcher(exercise.launch, hidden=[folder, *hidden]) as launcher,
    ):
        builds = Builds(launcher, slots or trio.CapacityLimiter(exercise.cores))
        upgrade = await upgrade_if_needed(exercise, evidence)
        is_old = await evidence.began_in_format_1()
        if game is None:
            warn_of_risks(launcher)
            yield Grader(exercise, builds, evidence, None, upgrade, None, began_in_format_1=is_old)
            return
        warn_of_risks(launcher, exercise.cores)
        conditions = conditions_key(
            exercise.settings, sandboxed=launcher.sandboxed, version=game.facts.referee_version
        )
        async with open_local_pool(game, builds, exercise.cores) as here:
            pool: MatchPool = here if cluster is None else ClusterFirst(cluster, here)
            player = MatchPlayer(pool)
            async with open_graded_pairs(game, player, evidence, conditions, folder) as pairs:
                yield Grader(
                    exercise, builds, evidence, pairs, upgrade, cluster, began_in_format_1=is_old
                )


def _levels_among(pairs: GradedPairs, parts: Collection[str]) -> list[str]:
    """Everybody meets the weakest level, so that there are matches to tell programs apart."""
    weakest, *others = pairs.game.facts.levels
    return [weakest] + [level for level in others if level in parts]


def _placing(program: Program, results: LevelResults) -> Placing:
    points = {}
    for level, result in results.by_level.items():
        own = sum(pair.points[0] for pair in result.pairs)
        points[level] = own, sum(pair.points[1] for pair in result.pairs)
    matches = sum(len(result.pairs) for result in results.by_level.values())
    return Placing(program.key, results.behaviour, points, matches)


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
    return Assessment(by_part, withheld, findings.remarks, findings.placing)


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
