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

_FEWEST_PAIRS = 20
_MOST_PAIRS = 60  # They give an even match to about 60 Elo, and dice hide more than that in 20.
_CLEAR_LEAD = 1.5  # In margins of error. Stopping at a narrower lead would reward a lucky run.


class MeasuredLevel(Struct, frozen=True):
    """It is stored as JSON, so a field keeps its name, and a new one needs a default."""

    level: str
    elo: float
    doubt: str = ""  # A sentence for staff, unless it has shown itself to be the stronger.


class _UntilClear:
    def decision(self, counts: Sequence[int]) -> Decision:
        lead = elo_difference(counts)
        if lead is None or sum(counts) < _FEWEST_PAIRS:
            return None
        return "H1" if lead.elo > _CLEAR_LEAD * lead.error else None


async def measure_levels(
    pairs: GradedPairs, levels: Sequence[str], show: Show
) -> list[MeasuredLevel]:
    """`levels` has the weakest first, whose rating is fixed. Other fixed ones are left out too."""
    fixed = {name: level.elo for name, level in pairs.game.facts.levels.items()}
    steps = [(below, level) for below, level in itertools.pairwise(levels) if fixed[level] is None]
    elos = {name: elo for name, elo in fixed.items() if elo is not None}

    async def meet(below: str, level: str) -> Series[GradedPair]:
        series = Series[GradedPair](_UntilClear(), has_draws=pairs.game.facts.has_draws)

        def note_pair(pair: GradedPair) -> None:
            total = _FEWEST_PAIRS if series.pairs < _FEWEST_PAIRS else _MOST_PAIRS
            show(series.pairs, total, f"matches of {level} against {below}")

        play = partial(level_pair, pairs, level_program(pairs.game, level), below)
        await series.play(play, note_pair, most_pairs=_MOST_PAIRS, at_once=pairs.player.capacity)
        return series

    measured = []
    for below, level in steps:
        series = await meet(below, level)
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
