"""The sequential test that duels and levels share, and the one policy for retries."""

import random
from types import SimpleNamespace

import pytest
import trio

from gamehall.contest.retries import MAX_WORKERS_LOST, TRIES, WorkerLost, with_retries
from gamehall.contest.series import Series
from gamehall.errors import GamehallError
from gamehall.launch.startup import LaunchError
from gamehall.ranking.level_test import MAX_PAIRS, LevelTest

pytestmark = pytest.mark.portable


async def test_pairs_count_in_their_order_however_long_they_take(autojump_clock):
    durations, counted = random.Random(1), []

    async def play_pair(number):
        await trio.sleep(durations.random())
        return SimpleNamespace(number=number, score=(2, 0), draws=0)

    series = Series(LevelTest(), has_draws=False)
    await series.play(play_pair, counted.append, most_pairs=MAX_PAIRS, at_once=4)
    assert series.decision == "H1" and [each.number for each in counted] == [*range(series.pairs)]


@pytest.mark.parametrize(
    ("score", "draws", "decision", "place"),
    [((0, 0), 2, "H0", 2), ((1, 0), 1, "H1", 3), ((0, 1), 1, "H0", 1)],
)
async def test_a_drawn_round_is_half_a_win(score, draws, decision, place):
    async def play_pair(_):
        return SimpleNamespace(score=score, draws=draws)

    series = Series(LevelTest(), has_draws=True)
    await series.play(play_pair, lambda pair: None, most_pairs=MAX_PAIRS)
    assert (series.decision, series.counts[place]) == (decision, series.pairs)


@pytest.mark.parametrize(
    ("error", "tries"),
    [
        (LaunchError("no sandbox"), TRIES),
        (OSError("no descriptors"), TRIES),
        (WorkerLost("no worker"), MAX_WORKERS_LOST),
        (GamehallError("no compiler"), 1),
    ],
)
async def test_work_is_tried_again_only_while_that_may_help(autojump_clock, error, tries):
    made = []

    async def work():
        made.append(error)
        raise error

    with pytest.raises(GamehallError, match=str(error)):
        await with_retries("match", work)
    assert len(made) == tries
