"""Choosing matches by what they tell. The accuracy itself is a benchmark."""

import itertools
import random
from collections import Counter

import numpy as np
import pytest

from gamehall.contest.class_matches import ClassMatch, ClassSchedule
from gamehall.contest.graded_pairs import GradedPair
from gamehall.ranking.adaptive import MatchChooser
from gamehall.ranking.ratings import Meeting, rate


def play_out(elos, matches=None, score=None, seed=1):
    draw, chooser, played = random.Random(seed).random, MatchChooser(len(elos)), []
    while len(played) < (matches or chooser.enough):
        a, b = chooser.choose()
        won = sum(draw() < 1 / (1 + 10 ** ((elos[b] - elos[a]) / 400)) for _ in range(2))
        played.append(Meeting(a, b, *((score and score(a, b)) or (won, 2 - won))))
        chooser.note(a, b, played[-1][2:])
    return played


def test_everybody_plays_first_and_then_mostly_neighbours_meet():
    played = play_out([60 * n for n in range(30)], 300)
    assert {side for each in played[:30] for side in each[:2]} == set(range(30))
    assert sum(abs(each.first - each.second) for each in played[150:]) / 150 < 5  # At random 10.
    opened = Counter(each.first for each in played)
    assert all(opened[bot] for bot in range(30))


def test_a_field_that_is_far_apart_needs_fewer_matches_and_none_more_than_a_round_robin():
    wide, narrow, small = (
        [step * n for n in range(bots)] for step, bots in [(60, 40), (0, 40), (0, 4)]
    )
    assert len(play_out(wide)) < 0.5 * 780  # Other seeds give 0.31 to 0.40.
    assert 0.75 * 780 < len(play_out(narrow)) <= 780  # And 0.86 to 0.96.
    assert len(play_out(small)) == 6


def test_bots_that_never_start_do_not_use_up_the_budget():
    def score(a, b):
        return (2 * (a >= 5), 2 * (b >= 5)) if min(a, b) < 5 else None

    played = play_out([40 * n for n in range(20)], 200, score)
    assert sum(each.first < 5 and each.second < 5 for each in played) < 30  # Seeds give 12 to 17.


@pytest.mark.parametrize("step", [0, 60])
def test_another_processors_rounding_chooses_the_same_matches(monkeypatch, step):
    elos, noise = [step * n for n in range(24)], np.random.default_rng(1)
    exact = play_out(elos)

    def rounded_otherwise(function):
        def call(*matrices):
            result = function(*matrices)
            return result * (1 + noise.uniform(-1e-13, 1e-13, result.shape))

        return call

    monkeypatch.setattr(np.linalg, "inv", rounded_otherwise(np.linalg.inv))
    monkeypatch.setattr(np.linalg, "solve", rounded_otherwise(np.linalg.solve))
    assert play_out(elos) == exact


def test_a_drawn_round_counts_as_half_a_win():
    def ratings(*points):
        return rate(2, [Meeting(0, 1, *points)], [1])

    won_and_drew, won_twice = ratings(1.5, 0.5)[0], ratings(2, 0)[0]
    assert 0 < won_and_drew.elo < won_twice.elo
    assert ratings(0.5, 0.5)[0].elo == pytest.approx(0)


def test_repeating_a_match_narrows_no_interval():
    draw = random.Random(2).choice
    once = [
        Meeting(a, b, won := draw([0, 1, 2]), 2 - won)
        for a, b in itertools.combinations(range(12), 2)
    ]
    one, ten = (rate(12, once * times, range(12))[0] for times in (1, 10))
    assert ten.high - ten.low > 0.9 * (one.high - one.low)


async def graded(names, played, each):
    schedule, new = ClassSchedule(names, played, each), []
    for _ in range(schedule.to_play):
        first, second, number = await schedule.choose()
        pair = GradedPair(0, (2, 0), "", [], ("", ""))
        new.append(ClassMatch((first, second), (first, second), number, pair))
        schedule.note(new[-1])
    return new


async def test_a_large_class_is_graded_with_fewer_matches_and_a_latecomer_adds_its_own():
    names = [f"{n:02}" for n in range(41)]
    assert len(await graded(names[:10], [], 10)) == 50
    played = await graded(names[:40], [], 10)
    assert len(played) == 120 and await graded(names[:40], played, 10) == []
    more = await graded(names, played, 10)
    assert len(more) == 6 and all("40" in each.players for each in more)
