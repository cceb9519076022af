"""The stored tables of `strong`, against an exact best response."""

import runpy
from pathlib import Path

import pytest

SCRIPT = runpy.run_path(str(Path(__file__).parents[3] / "scripts/train/high_stakes.py"))


def test_the_best_response_has_its_known_values():
    found = {
        name: SCRIPT["best_response"](each)
        for name, each in SCRIPT["simple_strategies"](10).items()
    }
    assert found == pytest.approx({"minimum": 1, "random": 4.5, "maximum": 2.0236}, abs=1e-4)


@pytest.mark.parametrize("min_bet", [1, 2, 10, 40, 41, 100])
def test_a_best_response_gains_next_to_nothing(min_bet):
    assert 0 <= SCRIPT["best_response"](SCRIPT["stored"](2, min_bet)) < 0.01


@pytest.mark.parametrize("players", range(2, 7))
@pytest.mark.parametrize("min_bet", [1, 3, 10])
def test_it_gains_against_each_simple_strategy(players, min_bet):
    own = SCRIPT["stored"](players, min_bet)
    for rival in SCRIPT["simple_strategies"](own.shape[1]).values():
        assert SCRIPT["gain_against"](own, rival, players) > 0
