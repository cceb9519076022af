"""Whether a program beats a built-in level. Everybody meets a level on the same openings."""

from collections.abc import Sequence
from typing import NamedTuple

from gamehall.contest.game import Game, nodes_of
from gamehall.contest.graded_pairs import GradedPair, GradedPairs
from gamehall.contest.programs import Program, key_of, level_entrant
from gamehall.contest.series import Series
from gamehall.ranking.sprt import SequentialTest

# A bot that is no stronger passes once in 100 tries, and one 150 Elo stronger fails once in 50.
BEATS = SequentialTest(elo0=0, elo1=150, alpha=0.01, beta=0.02)
MAX_PAIRS = 100


class LevelResult(NamedTuple):
    """The program is player 1 in each of the pairs."""

    beats: bool
    pairs: list[GradedPair]

    @property
    def behaviour(self) -> str:
        return behaviour_of(self.pairs)

    @property
    def level_faulted(self) -> bool:
        """A built-in level never should."""
        return any(fault.player == 2 for pair in self.pairs for fault in pair.faults)


def behaviour_of(pairs: Sequence[GradedPair]) -> str:
    """Two programs have the same behaviour if they made the very same turns in all pairs."""
    return key_of([pair.play for pair in pairs])


def level_program(game: Game, level: str) -> Program:
    return Program(level_entrant(level), nodes=nodes_of(game, level))


async def meet_level(graded_pairs: GradedPairs, program: Program, level: str) -> LevelResult:
    game = graded_pairs.game
    opponent = level_program(game, level)

    async def play_pair(number: int) -> GradedPair:
        return await graded_pairs.get_or_play("level", program, opponent, number, opening=(level,))

    pairs: list[GradedPair] = []
    series = Series[GradedPair](BEATS, has_draws=game.facts.has_draws)
    await series.play(play_pair, pairs.append, most_pairs=MAX_PAIRS)
    return LevelResult(series.decision == "H1", pairs)
