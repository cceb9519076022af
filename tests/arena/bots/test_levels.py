import itertools
import subprocess
import sys
import time
from collections import Counter
from random import Random

import pytest

from arena.bots import levels
from arena.bots.budget import FREE_TIME, Budget, standard_time
from arena.bots.levels import LEVELS, SEARCHING_LEVELS, make_strategy, require_level
from arena.bots.search import search
from arena.rules.position import Outcome, Position
from arena.settings import MatchSettings
from gamehall.errors import GamehallError
from tests.support.solver import drawn, random_position

pytestmark = pytest.mark.portable


def assorted_positions(count, sizes=(3, 4, 5, 6, 7, 8, 9, 32)):
    random = Random(count)
    for size in itertools.islice(itertools.cycle(sizes), count):
        yield random_position(random, size, random.randint(1, size * size))


@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize("nodes", [1, 300])
def test_every_turn_is_legal_whatever_came_before(level, nodes):
    strategy = make_strategy(level, nodes=nodes)
    for position in assorted_positions(200):
        position.play(strategy(position))


@pytest.mark.parametrize("level", SEARCHING_LEVELS)
def test_a_turn_is_legal_even_with_no_time_to_think(level):
    strategy = make_strategy(level, think=1e-9)
    for position in assorted_positions(40):
        position.play(strategy(position))


@pytest.mark.parametrize("level", ["greedy", *SEARCHING_LEVELS])
def test_a_win_in_one_turn_is_never_missed(level):
    strategy = make_strategy(level, nodes=2000)
    wins = 0
    for position in assorted_positions(150, sizes=(3, 4, 5)):
        if any(position.play(turn).outcome() is Outcome.LOSS for turn in position.legal_turns()):
            assert position.play(strategy(position)).outcome() is Outcome.LOSS
            wins += 1
    assert wins > 20


@pytest.mark.parametrize("level", ["greedy", *SEARCHING_LEVELS])
def test_a_bot_does_not_wall_itself_in(level):
    position = drawn("#.##", "#M##", "#.O.", "#...")
    after = position.play(make_strategy(level, nodes=2000)(position))
    assert after.outcome() is not Outcome.WIN


def test_random_plays_every_turn_about_equally_often():
    position, strategy = Position.start(3), make_strategy("random", seed=1)
    counts = Counter(strategy(position) for _ in range(7000))
    assert set(counts) == set(position.legal_turns())
    assert min(counts.values()) > 140
    assert max(counts.values()) < 260


@pytest.mark.parametrize("level", ["random", "greedy"])
def test_a_seed_repeats_the_choices(level):
    def choices(seed):
        strategy = make_strategy(level, seed=seed)
        return [strategy(Position.start()) for _ in range(20)]

    assert choices(1) == choices(1) != choices(2)


@pytest.mark.parametrize("level", SEARCHING_LEVELS)
def test_with_nodes_a_turn_depends_on_the_position_alone(level):
    positions = list(assorted_positions(24))
    forwards, backwards = (make_strategy(level, nodes=3000) for _ in range(2))
    assert list(map(forwards, positions)) == list(map(backwards, positions[::-1]))[::-1]


def test_strong_plays_as_search_on_a_large_board():
    strong, plain = (make_strategy(level, nodes=2000) for level in ("strong", "search"))
    for position in assorted_positions(6, sizes=(9, 12)):
        assert strong(position) == plain(position)


@pytest.mark.parametrize("size", [7, 32])
def test_search_looks_at_its_clock_at_every_node(monkeypatch, size):
    monkeypatch.setattr(time, "perf_counter", itertools.count().__next__)
    assert search(Position.start(size), Budget(seconds=50), Random(0)).nodes == 50


@pytest.mark.parametrize("think", [1e-4, 0.01, 0.9, 60])
def test_a_search_stops_before_its_time_is_up(think):
    assert think / 2 <= Budget.within(think).seconds < think


@pytest.mark.parametrize("size", [3, 7, 8])
@pytest.mark.parametrize("moves_second", [False, True])
def test_the_longest_round_leaves_three_seconds_in_the_bank(size, moves_second):
    start = Position.start(size)
    cells = start.free_cells()
    times = [
        standard_time(
            Position.of(size, me=start.me, opponent=start.opponent, excluded=cells[:turn]),
            use_bank=True,
        )
        for turn in range(moves_second, len(cells), 2)
    ]
    assert 0 < sum(max(each - FREE_TIME, 0) for each in times) <= MatchSettings().bank - 3


def test_without_numba_strong_says_what_to_install(monkeypatch):
    monkeypatch.setattr(levels.importlib.util, "find_spec", lambda name: None)
    require_level("search")
    with pytest.raises(GamehallError, match="pip install numba"):
        make_strategy("strong")


def test_only_strong_imports_numba():
    code = """
import sys
import arena.cli.analyze, arena.cli.bot
from arena.bots.levels import make_strategy, require_level
require_level("strong")
make_strategy("search")
sys.exit("numba" in sys.modules)
"""
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
