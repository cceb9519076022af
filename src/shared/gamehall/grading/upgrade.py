"""Taking over the evidence of a `grading.db` of format 1, so that its grades stay.

An old key is a digest of a program and of some of the settings. So it can be found only when that
program is graded with those settings. Its row is then moved to the new key, once. From there on it
is like any other evidence: if a setting that the old key lacked is changed, it no longer counts.

Such a folder also keeps the test of the levels that it began with, so all in it are judged alike.
"""

import itertools
import re
from collections.abc import Mapping, Sequence
from functools import partial

import msgspec
from msgspec.structs import replace

from gamehall.check.verdicts import Verdict
from gamehall.contest.evidence import EvidenceKey, EvidenceStore
from gamehall.contest.game import CheckResult
from gamehall.contest.graded_pairs import GradedPair, GradedPairs
from gamehall.contest.level_matches import (
    LevelResult,
    LevelResults,
    OnProgress,
    behaviour_of,
    level_pair,
    level_program,
)
from gamehall.contest.programs import Program, key_of
from gamehall.contest.series import Series
from gamehall.grading.exercise import Exercise
from gamehall.lifecycle import map_concurrently
from gamehall.ranking.sprt import SequentialTest

# The settings in the old keys, in their order there. Only these two games had any.
_OLD_SETTINGS = {
    "arena": "size rounds move_time bank ack_time no_clock newline openings seed error_gap "
    "max_message max_nesting",
    "poker": "host port bet_time answer_time games jobs",
}
_OLD_LIMITS = "start_time max_memory max_processes max_disk"
_BUILD_TIMEOUT = re.compile(r"The build \(.*\) took more than (\S+) s\.", re.DOTALL)
_OLD_TEST = SequentialTest(elo0=0, elo1=150, alpha=0.01, beta=0.02)
_OLD_MAX_PAIRS = 100
_USUAL_PAIRS = 14  # That the old test takes, for an estimate.


class _OldReport(msgspec.Struct):
    verdicts: list[Verdict]


class Upgrade:
    """Call each method before the evidence that it names is looked up."""

    def __init__(self, exercise: Exercise, evidence: EvidenceStore) -> None:
        self._exercise = exercise
        self._evidence = evidence
        settings = dict(exercise.settings) | {"jobs": None}
        rules = {name: settings[name] for name in _OLD_SETTINGS[exercise.name].split()}
        if settings.get("rule", "original") != "original":  # No old check has asked for another.
            rules["rule"] = settings["rule"]
        limits = {name: settings[name] for name in _OLD_LIMITS.split()}
        self._rules = key_of(rules, limits)

    async def move_check(self, program: Program, part: str, key: EvidenceKey) -> None:
        is_poker = self._exercise.name == "poker"
        old_key = key_of(part if is_poker else "check", self._rules, _old_identity(program))
        stored = (await self._evidence.rows_of_format_1(old_key)).get(old_key)
        if stored is None:
            return
        if is_poker:
            verdicts = msgspec.json.decode(stored, type=list[Verdict])
        else:
            verdicts = msgspec.json.decode(stored, type=_OldReport).verdicts
        if self._had_other_build_time(verdicts):
            return
        reads_lines = any(each.scenario == "no-newlines" and each.finding for each in verdicts)
        result = CheckResult(verdicts, needs_newline=reads_lines)
        await self._evidence.move_from_format_1({old_key: (key, result)})

    async def move_level(self, pairs: GradedPairs, program: Program, level: str) -> None:
        identity, opponent = _old_identity(program), level_program(pairs.game, level)
        moves = {}
        for number in itertools.count():
            old_key = key_of("level", self._rules, identity, level, pairs.game.nodes, number)
            stored = (await self._evidence.rows_of_format_1(old_key)).get(old_key)
            if stored is None:
                break
            key = pairs.key("level", program, opponent, number)
            moves[old_key] = key, await _converted(pairs, stored)
        await self._evidence.move_from_format_1(moves)

    async def has_class_matches(self) -> bool:
        return bool(await self._evidence.rows_of_format_1(f"class {self._rules} ", limit=1))

    async def move_class(self, pairs: GradedPairs, twins: Mapping[str, Sequence[Program]]) -> None:
        """The old keys name behaviours. Each becomes the twin that plays for that behaviour."""
        rows = await self._evidence.rows_of_format_1(f"class {self._rules} ")
        taken = set(await pairs.stored("class"))
        moves = {}
        for old_key, stored in rows.items():
            _, _, first, second, times = old_key.split()
            if first in twins and second in twins:
                one, other = _player_for(twins[first]), _player_for(twins[second])
                # After a stop, a number could be used again with a + behind it.
                key = pairs.key("class", one, other, int(times.rstrip("+")))
                while key in taken:
                    key = key._replace(number=key.number + 1)
                taken.add(key)
                moves[old_key] = key, await _converted(pairs, stored)
        await self._evidence.move_from_format_1(moves)

    async def prepare_to_forget(self, pairs: GradedPairs, program: Program) -> None:
        """Leave no old match of the program that could be taken over later."""
        for level in pairs.game.facts.levels:
            await self.move_level(pairs, program, level)
        weakest = level_program(pairs.game, next(iter(pairs.game.facts.levels)))
        stored = await pairs.stored("level")
        own = [key for key in stored if (key.program, key.opponent) == (program.key, weakest.key)]
        behaviour = behaviour_of([stored[key] for key in sorted(own)])
        rows = await self._evidence.rows_of_format_1(f"class {self._rules} ")
        await self._evidence.delete_from_format_1([key for key in rows if behaviour in key.split()])

    def _had_other_build_time(self, verdicts: Sequence[Verdict]) -> bool:
        """The old key lacked --build-time, but the finding of a slow build names it."""
        finding = verdicts[0].finding
        timeout = _BUILD_TIMEOUT.match(finding.happened) if finding else None
        return timeout is not None and timeout[1] != f"{self._exercise.launch.build_time:g}"


async def meet_levels_as_before(
    pairs: GradedPairs, program: Program, levels: Sequence[str], on_progress: OnProgress
) -> LevelResults:
    """Each level is played out, and the weakest alone shows a program's behaviour."""
    results = dict.fromkeys(levels, LevelResult(beats=False, pairs=[], pairs_left=_USUAL_PAIRS))

    async def meet(level: str) -> None:
        played: list[GradedPair] = []
        series = Series[GradedPair](_OLD_TEST, has_draws=False)
        play_pair = partial(level_pair, pairs, program, level)
        await series.play(play_pair, played.append, most_pairs=_OLD_MAX_PAIRS)
        results[level] = LevelResult(series.decision == "H1", played)
        on_progress(results)

    await map_concurrently(meet, levels)
    return LevelResults(results, behaviour_of(results[levels[0]].pairs))


async def upgrade_if_needed(exercise: Exercise, evidence: EvidenceStore) -> Upgrade | None:
    if not exercise.launch.api:  # All of the old evidence was found with the API.
        return None
    if exercise.name in _OLD_SETTINGS and await evidence.rows_of_format_1("", limit=1):
        return Upgrade(exercise, evidence)
    return None


def _player_for(twins: Sequence[Program]) -> Program:
    return min(twins, key=lambda program: program.key)


def _old_identity(program: Program) -> str:
    entrant = program.entrant
    own_command = () if entrant.recipe.language else entrant.recipe.run
    return key_of(entrant.digest, entrant.problem, own_command, program.missing_libraries)


async def _converted(pairs: GradedPairs, stored: bytes) -> GradedPair:
    """An old fault does not say how many rounds it cost, but the match's record does."""
    pair = msgspec.json.decode(stored, type=GradedPair)
    if not pair.faults:
        return pair
    return replace(pair, faults=await pairs.recorded_faults(pair.match) or pair.faults)
