"""The error rates of the level tests, also for bots that crash and for strengths in a circle."""

import functools
import itertools
import math

import pytest

from arena.assignment import PLUGIN
from gamehall.contest.graded_pairs import GradedPair
from gamehall.contest.level_matches import LevelResult, meet_levels
from gamehall.contest.programs import Program
from gamehall.grading.scores import level_score
from gamehall.ranking.level_test import (
    FALSE_FAILURES,
    FALSE_PASSES,
    LEAD,
    LEAD_WITH_DICE,
    MAX_PAIRS,
    LevelTest,
)
from gamehall.submissions.entrants import Entrant
from tests.support.dice import chance_of
from tests.support.own_games import exercise_of
from tests.support.simulated import DicePairs

pytestmark = pytest.mark.portable

GAME = PLUGIN.make_exercise(*(kind() for kind in PLUGIN.settings)).game
LEVELS = {"random": 0, "greedy": 800, "search": 1600}
STRONGER = chance_of(LEAD)


@functools.cache
def decision(test, counts):
    return test.decision(counts)


def chance_to_pass(chance, crashes, test):
    """Exactly, by following every run of pairs. A crash loses both rounds of its pair."""
    wins = chance / (1 - crashes)
    results = [(1 - crashes) * math.comb(2, n) * wins**n * (1 - wins) ** (2 - n) for n in range(3)]
    results[0] += crashes
    undecided, passed = {(0, 0, 0): 1.0}, 0
    for _ in range(MAX_PAIRS):
        before, undecided = undecided, {}
        for (counts, weight), won in itertools.product(before.items(), range(3)):
            after = tuple(count + (place == won) for place, count in enumerate(counts))
            weight_after = weight * results[won]
            if decision(test, after) == "H1":
                passed += weight_after
            elif decision(test, after) is None and weight_after > 1e-8:
                undecided[after] = undecided.get(after, 0) + weight_after
    return passed


# With a crash in every fifth pair, only a bot that wins 88% of the other rounds has the lead.
@pytest.mark.parametrize(
    ("crashes", "expected"),
    [(0, "nothing"), (0, "pass"), (0, "failure"), (0.2, "nothing")],
)
def test_a_level_is_decided_with_the_stated_error_rates(crashes, expected):
    assert 0 < chance_to_pass(0.5, crashes, LevelTest(expected)) <= FALSE_PASSES
    assert 0 < 1 - chance_to_pass(STRONGER, crashes, LevelTest(expected)) <= FALSE_FAILURES


def test_the_smaller_lead_of_a_game_with_dice_passes_as_often():
    test = LevelTest(lead=LEAD_WITH_DICE)
    assert 0 < 1 - chance_to_pass(chance_of(LEAD_WITH_DICE), 0, test) <= FALSE_FAILURES


async def meet(pairs):
    results = await meet_levels(pairs, Program(Entrant(name="bot")), list(LEVELS), lambda _: None)
    return {level: result.beats for level, result in results.by_level.items()}, results.behaviour


@pytest.mark.parametrize(
    ("chances", "crashes", "beats"),
    [
        ((0.3, 0.3, 0.99), 0, (False, False, True)),
        ((0.9, 0.05, 0.9), 0, (True, False, True)),
        ((0.02, 0.9, 0.02), 0, (False, True, False)),
        ((0.8, 0.8, 0), 0.2, (True, True, False)),
        ((0.4, 0.4, 0.4), 0.6, (False, False, False)),
    ],
)
async def test_no_level_is_decided_by_the_result_of_another(chances, crashes, beats):
    right = 0
    for seed in range(40):
        by_level = dict(zip(LEVELS, chances, strict=True))
        found, _ = await meet(DicePairs(GAME, by_level, seed, crashes=crashes))
        right += tuple(found.values()) == beats
    assert right >= 38


async def test_a_game_with_dice_gives_a_small_lead_the_time_to_show():
    played = []
    for game in (GAME, exercise_of().game):
        pairs = DicePairs(game, {"random": 0.5}, seed=0)
        await meet_levels(pairs, Program(Entrant(name="bot")), ["random"], lambda _: None)
        played.append(len(pairs.played))
    assert played[0] < played[1]


async def test_a_machine_with_more_cores_plays_the_same_pairs_and_no_more():
    for seed in range(20):
        chances = {level: chance_of(900 - elo) for level, elo in LEVELS.items()}
        one, many = (DicePairs(GAME, chances, seed, capacity=cores) for cores in (1, 16))
        assert await meet(one) == await meet(many)
        assert one.played.keys() == many.played.keys()


async def test_what_follows_from_another_level_is_only_confirmed():
    pairs = DicePairs(GAME, {"random": 1, "greedy": 1, "search": 0}, seed=0)
    await meet(pairs)
    assert [sum(level == each for each, _ in pairs.played) for level in LEVELS] == [4, 8, 4]


def test_a_failure_with_a_winning_record_is_not_called_too_few_wins():
    def summary(*scores):
        pairs = [GradedPair(0, score, "", [], ("", "")) for score in scores]
        return level_score("random", LevelResult(beats=False, pairs=pairs)).summary

    assert "rule out luck" in summary((2, 0), (1, 1))
    assert "too few" in summary((2, 0), (0, 2))
