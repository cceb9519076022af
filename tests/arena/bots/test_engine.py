import os
import shutil
import signal
import subprocess
import sys
import threading
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from arena.bots.budget import Budget
from arena.bots.engine import jit
from arena.bots.engine.driver import MIRRORS, Engine
from arena.rules.position import Outcome, Position
from tests.support.solver import drawn, random_position, solve

PLENTY = Budget(nodes=10**9)


@pytest.fixture(scope="module")
def engine():
    yield Engine()
    solve.cache_clear()


def small_positions(most_free):
    """The free cells lie close together, in any corner of any board that the engine takes."""
    return st.builds(
        lambda seed, size, free, window: random_position(Random(seed), size, free, window=window),
        st.integers(0, 2**32),
        st.integers(3, 8),
        st.integers(1, most_free),
        st.integers(3, 4),
    )


@settings(max_examples=250)
@given(small_positions(9))
def test_proofs_agree_with_brute_force(engine, position):
    verdict = engine.solve(position, PLENTY)
    assert verdict.proof == solve(position)
    if verdict.proof.outcome is Outcome.WIN:
        assert solve(position.play(verdict.best)) == (Outcome.LOSS, verdict.proof.turns - 1)


@settings(max_examples=250)
@given(small_positions(8), st.integers(1, 600))
def test_a_search_that_is_cut_short_claims_nothing_false(engine, position, nodes):
    verdict = engine.solve(position, Budget(nodes=nodes))
    after = position.play(verdict.best)
    if verdict.proof:
        outcome, turns = solve(position)
        assert verdict.proof.outcome is outcome
        assert verdict.proof.turns >= turns
        assert outcome is Outcome.LOSS or solve(after)[0] is Outcome.LOSS


def test_a_proven_win_holds_against_every_defence(engine):
    """These boards are too roomy for brute force, so the proofs must agree with each other."""
    random, checked = Random(1), 0
    while checked < 6:
        position = random_position(random, 6, 22)
        verdict = engine.solve(position, Budget(nodes=100_000))
        if verdict.proof and verdict.proof.outcome is Outcome.WIN and verdict.proof.turns >= 7:
            checked += 1
            defending = position.play(verdict.best)
            for after in map(defending.play, defending.legal_turns()):
                outcome = after.outcome() or engine.solve(after, Budget(nodes=10**6)).proof.outcome
                assert outcome is Outcome.WIN


@pytest.mark.parametrize(("size", "turns"), [(3, 5), (4, 11)])
def test_the_first_player_wins_on_small_boards(engine, size, turns):
    assert engine.solve(Position.start(size), Budget(nodes=5_000_000)).proof == (Outcome.WIN, turns)


def test_twelve_first_turns_win_on_the_smallest_board(engine):
    start = Position.start(3)
    afters = [start.play(turn) for turn in start.legal_turns()]
    outcomes = [each.outcome() or engine.solve(each, PLENTY).proof.outcome for each in afters]
    assert outcomes.count(Outcome.LOSS) == 12


def test_nothing_is_claimed_of_the_standard_start(engine):
    assert engine.solve(Position.start(), Budget(nodes=200_000)).proof is None


def test_the_evaluation_prefers_the_open_board_to_a_cage(engine):
    rows = ("M..#...", "...#...", "...#...", "###....", "....O..", ".......", ".......")
    swapped = [row.translate(str.maketrans("MO", "OM")) for row in rows]
    caged, roaming = (engine.choose(drawn(*each), Budget(nodes=1)) for each in (rows, swapped))
    assert caged.chance < 0.2 < 0.8 < roaming.chance


@pytest.mark.parametrize("mirror", range(MIRRORS))
def test_every_mirror_image_finds_a_winning_turn(engine, mirror):
    position = drawn("M...", "#..#", "..O.", "###.")
    assert solve(position)[0] is Outcome.WIN
    assert solve(position.play(engine.choose(position, PLENTY, mirror).best))[0] is Outcome.LOSS


@pytest.mark.parametrize("position", [Position.start(9), drawn("M#.", "##.", "..O")])
def test_a_position_that_the_engine_cannot_take_is_refused(engine, position):
    with pytest.raises(ValueError, match="unfinished round on at most 8x8"):
        engine.choose(position, PLENTY)


def test_ctrl_c_ends_a_search_without_a_limit(engine):
    interrupt = threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT))
    with pytest.raises(KeyboardInterrupt):
        interrupt.start()
        engine.solve(Position.start(8), Budget())
    interrupt.join()
    assert engine.solve(Position.start(3), PLENTY).proof == (Outcome.WIN, 5)


def test_a_second_process_loads_the_compiled_engine_from_the_cache(engine):
    code = """
from arena.bots.engine import driver
from arena.bots.engine import entry
from arena.bots.budget import Budget
from arena.rules.position import Position
assert driver.Engine().solve(Position.start(3), Budget()).proof.turns == 5
assert entry.run.stats.cache_hits and not entry.run.stats.cache_misses
"""
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_change_to_any_module_outdates_the_cache(monkeypatch, tmp_path):
    folder = shutil.copytree(jit.SOURCES, tmp_path / "engine", ignore=lambda *_: ["__pycache__"])
    monkeypatch.setattr(jit, "SOURCES", folder)
    before = jit.source_digest()
    (folder / "table.py").write_text("changed")
    assert jit.source_digest() != before


def test_a_proof_does_not_spoil_a_search_that_remembers(engine):
    random = Random(2)
    for _ in range(40):
        position = random_position(random, 4, 8)
        if engine.solve(position, PLENTY).proof.outcome is Outcome.WIN:
            engine.choose(position, Budget(nodes=random.randint(1, 200)), remember=True)
            best = engine.choose(position, PLENTY, remember=True).best
            assert solve(position.play(best))[0] is Outcome.LOSS


def test_a_search_that_does_not_remember_ignores_the_earlier_ones(engine):
    start, budget = Position.start(), Budget(nodes=50_000)
    first = engine.choose(start, budget)
    engine.choose(start, Budget(nodes=300_000), remember=True)
    assert engine.choose(start, budget) == first
