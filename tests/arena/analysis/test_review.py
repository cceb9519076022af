from random import Random

import msgspec
import pytest

from arena.analysis.review import make_judge, review_round
from arena.analysis.wording import turn_rows, turning_point
from arena.bots.budget import Budget
from arena.bots.evaluation import Evaluation
from arena.match.results import RoundRecord
from arena.rules.position import Outcome, Position, Turn
from tests.support.solver import solve


def random_round(size, seed, *, first=1):
    random, turns = Random(seed), []
    position = start = Position.start(size)
    while not position.outcome():
        turns.append(random.choice(list(position.legal_turns())))
        position = position.play(turns[-1])
    starts = (start.me, start.opponent) if first == 1 else (start.opponent, start.me)
    return RoundRecord(
        number=1, first=first, starts=starts, turns=turns, think_times=[], ending="stuck", winner=1
    )


def undecided(position):
    return Evaluation(next(position.legal_turns()), 0.5, 1)


@pytest.fixture(scope="module")
def judge():
    return make_judge(3, Budget())


@pytest.mark.parametrize("first", [1, 2])
def test_each_turn_is_marked_as_brute_force_would(judge, first):
    thrown = 0
    for seed in range(15):
        record = random_round(3, seed, first=first)
        positions = list(record.positions(3))
        for index, turn in enumerate(review_round(record, 3, judge).turns):
            (before, turns), (after, _) = map(solve, positions[index : index + 2])
            assert (turn.player, turn.result, turn.turns) == (record.mover(index), before, turns)
            assert turn.evaluation == ((before is Outcome.WIN) == (turn.player == 1))
            assert turn.threw_win == turn.better == (before is after is Outcome.WIN)
            if turn.threw_win:
                thrown += 1
                better = positions[index].play(Turn(turn.best.move, turn.best.exclude))
                assert solve(better)[0] is Outcome.LOSS
    assert thrown > 10


def test_a_thrown_win_is_named_and_drawn(judge):
    record = random_round(3, 0)
    analysis = review_round(record, 3, judge)
    number = max(n for n, turn in enumerate(analysis.turns, 1) if turn.threw_win)
    assert list(turn_rows(record, analysis))[number - 1][-1].startswith("threw away a proven win")
    assert turning_point(record, 3, analysis).startswith(f"At turn {number} ")


def test_an_estimate_is_never_shown_as_certain():
    record = random_round(7, 1)
    cut = msgspec.structs.replace(record, turns=record.turns[:4], ending="fault")
    analysis = review_round(cut, 7, lambda position: undecided(position)._replace(chance=1.0))
    assert [turn.evaluation for turn in analysis.turns] == [0.99, 0.01, 0.99, 0.01]
    assert not any(turn.result or turn.threw_win for turn in analysis.turns)


def test_the_turn_that_traps_is_a_proven_win_whatever_the_search_saw():
    rounds = (random_round(5, seed) for seed in range(50))
    record = next(each for each in rounds if [*each.positions(5)][-1].outcome() is Outcome.LOSS)
    last = review_round(record, 5, undecided).turns[-1]
    assert (last.result, last.turns, last.better) == (Outcome.WIN, 1, False)


def test_a_round_without_turns_has_an_empty_analysis():
    record = msgspec.structs.replace(random_round(3, 0), turns=[], ending="fault")
    assert review_round(record, 3, undecided).turns == []
