"""Which built-in levels a program beats. Everybody meets a level on the same openings.

The first rounds show which level is nearest to the program's strength, and that one is played out
first. Its result suggests the others: who beats a level usually beats the weaker ones, and who
fails one fails the stronger ones. Strengths can go in a circle, so a few rounds must confirm that.

Only the program's own results steer this, and not its author's earlier versions. So equal programs
play the same pairs and get the same points.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from gamehall.contest.game import Game, nodes_of
from gamehall.contest.graded_pairs import GradedPair, GradedPairs
from gamehall.contest.programs import Program, key_of, level_entrant
from gamehall.contest.series import Series
from gamehall.lifecycle import map_concurrently
from gamehall.ranking import level_test
from gamehall.ranking.level_test import LevelTest

# No test is decided by fewer, so playing these against every level wastes nothing.
FIRST_PAIRS = level_test.PAIRS_TO_CONFIRM_FAILURE


class LevelResult(NamedTuple):
    """The program is player 1 in each of the pairs."""

    beats: bool
    pairs: Sequence[GradedPair]
    pairs_left: int = 0  # An estimate. It is 0 once the level is decided.

    def has_fault_of(self, player: int) -> bool:
        return any(fault.player == player for pair in self.pairs for fault in pair.faults)


class LevelResults(NamedTuple):
    by_level: Mapping[str, LevelResult]
    behaviour: str


OnProgress = Callable[[Mapping[str, LevelResult]], None]  # It gets all levels, after each pair.


def behaviour_of(pairs: Sequence[GradedPair]) -> str:
    """Two programs have the same behaviour if they made the very same turns in all pairs."""
    return key_of([pair.play for pair in pairs])


def level_program(game: Game, level: str) -> Program:
    return Program(level_entrant(level), nodes=nodes_of(game, level))


async def level_pair(
    graded_pairs: GradedPairs, program: Program, level: str, number: int
) -> GradedPair:
    opponent = level_program(graded_pairs.game, level)
    return await graded_pairs.get_or_play("level", program, opponent, number, opening=(level,))


async def meet_levels(
    graded_pairs: GradedPairs, program: Program, levels: Sequence[str], on_progress: OnProgress
) -> LevelResults:
    """`levels` has the weakest first."""
    meeting = _LevelsMeeting(graded_pairs, program, levels, on_progress)
    await map_concurrently(meeting.play_first_pairs, levels)
    results = meeting.results
    scored = [number for number, level in enumerate(levels) if _has_scored(results[level])]
    nearest = max(scored, default=0)
    test = partial(LevelTest, lead=graded_pairs.game.facts.level_lead)

    has_beaten_stronger = False
    for level in reversed(levels[: nearest + 1]):
        await meeting.decide(level, test("pass" if has_beaten_stronger else "nothing"))
        # One fault can lose both rounds of a pair, and a short run assumes independent rounds.
        if results[level].beats and not results[level].has_fault_of(1):
            has_beaten_stronger = True

    for number in range(nearest + 1, len(levels)):
        level = levels[number]
        has_failed_weaker = not all(results[weaker].beats for weaker in levels[:number])
        follows = has_failed_weaker and not results[level].has_fault_of(1)
        await meeting.decide(level, test("failure" if follows else "nothing"))

    return LevelResults(results, behaviour_of([p for each in levels for p in results[each].pairs]))


def _has_scored(result: LevelResult) -> bool:
    return any(pair.points[0] > 0 for pair in result.pairs)


class _LevelsMeeting:
    def __init__(
        self,
        graded_pairs: GradedPairs,
        program: Program,
        levels: Sequence[str],
        on_progress: OnProgress,
    ) -> None:
        self._graded_pairs = graded_pairs
        self._program = program
        self._on_progress = on_progress
        unplayed = LevelResult(beats=False, pairs=[], pairs_left=3 * FIRST_PAIRS)
        self.results = dict.fromkeys(levels, unplayed)

    async def play_first_pairs(self, level: str) -> None:
        play = partial(level_pair, self._graded_pairs, self._program, level)
        pairs = await map_concurrently(play, range(FIRST_PAIRS))
        self._report(level, LevelResult(beats=False, pairs=pairs, pairs_left=2 * FIRST_PAIRS))

    async def decide(self, level: str, test: LevelTest) -> None:
        """The first pairs count too. They are stored, and so are not played again."""
        graded_pairs = self._graded_pairs
        series = Series[GradedPair](test, has_draws=graded_pairs.game.facts.has_draws)
        pairs: list[GradedPair] = []

        def count(pair: GradedPair) -> None:
            pairs.append(pair)
            if series.decision is None and len(pairs) >= FIRST_PAIRS:
                left = max(1, test.likely_pairs(series.counts) - len(pairs))
                self._report(level, LevelResult(beats=False, pairs=list(pairs), pairs_left=left))

        await series.play(
            partial(level_pair, graded_pairs, self._program, level),
            count,
            most_pairs=level_test.MAX_PAIRS,
            at_once=graded_pairs.player.capacity,
            only_needed=True,
        )
        self._report(level, LevelResult(series.decision == "H1", pairs))

    def _report(self, level: str, result: LevelResult) -> None:
        self.results[level] = result
        self._on_progress(self.results)
