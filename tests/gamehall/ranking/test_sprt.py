import math
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gamehall.ranking.sprt import MAX_ELO, SequentialTest, elo_difference


@pytest.mark.parametrize(
    ("counts", "elo0", "elo1", "llr"),
    [
        ((21184, 40708, 21404), 0.5, 2.5, -1.57),
        ((57030, 106593, 57433), 0, 2, -2.59),
        ((223, 9863, 21279, 10037, 246), 0.5, 2.5, -3.07),
        ((871, 26175, 55983, 26678, 821), 0, 2, -4.98),
    ],
)
def test_llr_agrees_with_fastchess(counts, elo0, elo1, llr):
    assert SequentialTest(elo0, elo1).llr(counts) == pytest.approx(llr, abs=0.01)


@pytest.mark.parametrize(
    ("counts", "elo", "error"),
    [
        ((96, 111, 136), 40.70, 30.43),
        ((34, 54, 63, 64, 75), 55.58, 27.65),
        ((3, 5, 1), -78.52, 162.75),
    ],
)
def test_elo_difference_agrees_with_fastchess(counts, elo, error):
    assert elo_difference(counts) == pytest.approx((elo, error, False), abs=0.01)


def test_one_sided_and_all_split_results_are_finite_and_marked_rough():
    won, lost, split = map(elo_difference, [(0, 0, 3), (3, 0, 0), (0, 9, 0)])
    assert 0 < won.elo < 1000 and lost.elo == pytest.approx(-won.elo) and split.elo == 0
    assert all(each.rough and 0 < each.error < 1000 for each in (won, lost, split))


def test_no_results_give_no_figure_and_no_decision():
    assert elo_difference((0, 0, 0)) is None
    assert SequentialTest(0, 5).llr((0, 0, 0)) == 0
    assert SequentialTest(0, 5).decision((0, 0, 0)) is None


@given(
    st.tuples(*[st.sampled_from([0, 1, 3, 1000, 10**9])] * 3).filter(any),
    st.sampled_from([(-MAX_ELO, MAX_ELO), (MAX_ELO - 1, MAX_ELO), (-MAX_ELO, -1999), (0, 1e-9)]),
)
def test_extreme_counts_and_bounds_stay_finite(counts, bounds):
    assert all(map(math.isfinite, (SequentialTest(*bounds).llr(counts), *elo_difference(counts))))


@pytest.mark.parametrize(("true_elo", "wrong"), [(0, "H1"), (150, "H0")])
def test_the_test_errs_about_as_rarely_as_it_promises(true_elo, wrong):
    test, draw, chance = SequentialTest(0, 150), random.Random(1), 1 / (1 + 10 ** (-true_elo / 400))
    decisions = []
    for _ in range(100):
        counts = [0, 0, 0]
        while not (decision := test.decision(counts)):
            counts[(draw.random() < chance) + (draw.random() < chance)] += 1
        decisions.append(decision)
    assert decisions.count(wrong) <= 10
