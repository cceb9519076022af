import itertools
import math

import numpy as np
import pytest

from gamehall.ranking.ratings import Meeting, rate

pytestmark = pytest.mark.portable


def test_three_rounds_in_four_are_191_elo():
    strong, weak = rate(2, [Meeting(0, 1, 30, 10)] * 500, zero=[1])
    assert strong.elo == pytest.approx(190.8, abs=0.2)
    assert weak == pytest.approx((0, 0, 0))


@pytest.mark.parametrize("rounds", [0, 2, 6, 10_000_000])
def test_ratings_stay_finite_and_ordered_at_one_hundred_per_cent(rounds):
    meetings = [Meeting(a, b, rounds, 0) for a, b in itertools.combinations(range(5), 2)]
    ratings = rate(6, meetings, zero=range(5))  # The sixth has not played.
    assert all(math.isfinite(value) for rating in ratings for value in rating)
    assert all(rating.low < rating.elo < rating.high for rating in ratings)
    elos = [rating.elo for rating in ratings[:5]]
    assert elos == sorted(elos, reverse=True) and (elos[0] > elos[4]) == (rounds > 0)


def test_split_pairs_leave_an_interval():
    first, _ = rate(2, [Meeting(0, 1, 1, 1)] * 3, zero=[1])
    assert first.elo == pytest.approx(0) and first.high > 100


def test_the_order_of_matches_does_not_matter():
    meetings = [Meeting(0, 1, 2, 0), Meeting(1, 2, 1, 1), Meeting(2, 0, 2, 0), Meeting(0, 1, 1, 1)]
    assert rate(3, meetings, range(3)) == rate(3, meetings[::-1], range(3))


@pytest.mark.parametrize("whole_matches", [0, 0.5], ids=["independent rounds", "crashes"])
def test_intervals_cover_about_95_per_cent_in_simulation(whole_matches):
    random, covered = np.random.default_rng(7), []
    for _ in range(80):
        true = random.normal(0, 200, 20)
        meetings = []
        for a, b in itertools.combinations(range(20), 2):
            chance = 1 / (1 + 10 ** ((true[b] - true[a]) / 400))
            at_once = random.random() < whole_matches
            won = 4 * (random.random() < chance) if at_once else random.binomial(4, chance)
            meetings.append(Meeting(a, b, won, 4 - won))
        ratings = zip(rate(20, meetings, range(20)), true - true.mean(), strict=True)
        covered += [rating.low <= elo <= rating.high for rating, elo in ratings]
    assert 0.93 <= np.mean(covered) <= 0.97
