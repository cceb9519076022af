"""The ratings of levels that have no fixed ones. Each level plays the one below it."""

import itertools
from collections.abc import Sequence
from functools import partial

from msgspec import Struct

from gamehall.contest.graded_pairs import GradedPair, GradedPairs
from gamehall.contest.level_matches import level_pair, level_program
from gamehall.contest.series import Series
from gamehall.progress import Show
from gamehall.ranking.sprt import Decision, elo_difference

PAIRS = 20  # They give an even match to about 110 Elo, which is less than a level should lead by.


class MeasuredLevel(Struct, frozen=True):
    """It is stored as JSON, so a field keeps its name, and a new one needs a default."""

    level: str
    elo: float
    doubt: str = ""  # A sentence for staff, unless it has shown itself to be the stronger.


class _AllPairs:
    """Stopping early would bias the rating."""

    def decision(self, counts: Sequence[int]) -> Decision:
        return None


async def measure_levels(
    pairs: GradedPairs, levels: Sequence[str], show: Show
) -> list[MeasuredLevel]:
    """`levels` has the weakest first, whose rating is fixed. Other fixed ones are left out too."""
    fixed = {name: level.elo for name, level in pairs.game.facts.levels.items()}
    steps = [(below, level) for below, level in itertools.pairwise(levels) if fixed[level] is None]
    elos = {name: elo for name, elo in fixed.items() if elo is not None}
    done = itertools.count(1)

    def note_pair(pair: GradedPair) -> None:
        show(next(done), PAIRS * len(steps), "matches between the levels")

    measured = []
    for below, level in steps:
        series = Series[GradedPair](_AllPairs(), has_draws=pairs.game.facts.has_draws)
        play = partial(level_pair, pairs, level_program(pairs.game, level), below)
        await series.play(play, note_pair, most_pairs=PAIRS, at_once=pairs.player.capacity)
        lead = elo_difference(series.counts)
        assert lead is not None
        elos[level] = elos[below] + round(lead.elo)
        doubt = ""
        if lead.elo <= lead.error:
            doubt = (
                f"The level {level} is not clearly stronger than {below}: it won {series.won}, "
                f"drew {series.drawn} and lost {series.lost} of their rounds."
            )
        measured.append(MeasuredLevel(level, elos[level], doubt))
    return measured
