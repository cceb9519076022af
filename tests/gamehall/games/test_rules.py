"""An instructor's own mistakes, the examples, the levels, and OpenSpiel's games."""

import importlib.util
import os
from random import Random

import pytest

from gamehall.check.verdicts import Status
from gamehall.cli.game import EXAMPLES
from gamehall.contest.settings import GradingPlaySettings
from gamehall.errors import GamehallError
from gamehall.games import rules_process
from gamehall.games.definition import Definition, read_definition
from gamehall.games.game_checker import GameChecker
from gamehall.games.inspection import inspect_round
from gamehall.games.loading import load_rules
from gamehall.games.rules import BrokenRules, explain
from gamehall.games.search import choose_move
from gamehall.games.settings import OwnMatchSettings
from tests.support.own_games import BIDS, bids


def rules_of(source):
    return load_rules(Definition("bids.py", source), 200, lambda: None)[0]


def example(name):
    return (EXAMPLES / f"{name}.py").read_text("utf-8")


def after(rules, moves):
    state = rules.start(Random(0))
    for move in moves:
        assert rules.outcome(state) is None and move in rules.legal_moves(state)
        state = rules.play(state, move, Random(0))
    return state


async def findings(source, *, levels=False):
    play = GradingPlaySettings(jobs=1)
    checker = GameChecker(Definition("bids.py", source), OwnMatchSettings(max_moves=20), play)
    await checker.check(50, lambda *progress: None, levels=levels)
    return {each.scenario: each for each in checker.verdicts() if each.finding}


@pytest.mark.parametrize(
    ("method", "flaw", "words"),
    [
        ("def play(s, state, m, r): state['bids'].append(1); return state", "unchanged", "play"),
        ("def view(s, state): state['die'] += 1; return 0", "unchanged", "line 25: view"),
        ("def legal_moves(s, state): return []", "has-moves", "returned no move"),
        ("def legal_moves(s, state): return [1]", "values", "the move 1"),
        ("def legal_moves(s, state): return ['1\\n2']", "values", "one line"),
        ("def to_move(s, state): return 2", "values", "not 0 or 1"),
        ("def outcome(s, state): return -1", "values", "not None, 1, 0.5 or 0"),
        ("def play(s, state, m, r): pass", "values", "returned None"),
        ("def view(s, state): return object()", "values", "no JSON data"),
        ("def svg(s, state): return '<svg><g></svg>'", "values", "will not show"),
        ("def start(s, r): import random; return random.random()", "chance", "module random"),
        ("def start(s, r): import os; return os.urandom(9)", "chance", "two different results"),
    ],
)
def test_a_mistake_in_a_method_is_named(method, flaw, words):
    with pytest.raises(BrokenRules, match=words) as raised:
        inspect_round(rules_of(bids(method)), seed=0)
    assert raised.value.flaw == flaw


@pytest.mark.parametrize(
    ("source", "words"),
    [
        (BIDS.replace("(Game):", "(Game)"), "bids.py, line 4: SyntaxError"),
        ("x = 1", "one subclass of gamehall.Game, and has none"),
        (BIDS.replace("to_move", "whose"), "lacks these methods: to_move"),
        ("import my_helpers", "A game is one file"),
        ("import random; random.random()\n" + BIDS, "while it is loaded"),
        (bids("def play(s, state, move): 0"), r"line 25: play .* \(self, state, move, random\)"),
        (bids("text = 'Bids'"), "text must be a method"),
    ],
    ids=["syntax", "no class", "no method", "import", "chance", "parameters", "attribute"],
)
def test_a_file_that_is_no_game_is_refused_with_the_cause(source, words):
    with pytest.raises(BrokenRules, match=words):
        rules_of(source)


@pytest.mark.parametrize(
    ("method", "scenario", "words"),
    [
        ("def play(s, state, m, r): return state", "ends", "had not ended after 20 moves"),
        ("def to_move(s, state): return 1 // 0", "runs", "line 25, in to_move: ZeroDivisionError"),
        ("def outcome(s, state): return 1 if state['bids'] else None", "balanced", "scores 100%"),
    ],
)
async def test_the_check_of_a_game_has_one_finding_for_one_mistake(method, scenario, words):
    found = await findings(bids(method))
    assert list(found) == [scenario] and words in found[scenario].finding.happened


def test_an_exception_comes_with_the_state_and_the_move_that_repeat_it():
    rules = rules_of(bids("def play(s, state, move, r): state = None; assert state"))
    with pytest.raises(AssertionError) as raised:
        after(rules, ["2"])
    assert explain(raised.value, "bids.py") == (
        "bids.py, line 25, in play: AssertionError. "
        "The state was {'bids': [], 'die': 0}, and the move '2'."
    )


async def test_a_loop_in_the_rules_is_stopped_and_named(monkeypatch):
    monkeypatch.setattr(rules_process, "PATIENCE", 1.0)
    stuck = bids("def start(self, random):\n    import time\n    while True: time.sleep(1)")
    assert "line 27, in start" in (await findings(stuck))["runs"].finding.happened


async def test_a_level_that_is_no_stronger_is_reported():
    """One move decides a round of this game, and `search` finds it as well as `strong` does."""
    one_choice = "def legal_moves(s, state): return ['2'] if state['bids'] else ['1', '2', '3']"
    found = await findings(bids(one_choice), levels=True)
    assert "leads search by +0 Elo. A bot needs about 100" in found["beatable"].finding.happened
    verdict = found["levels"]
    assert verdict.status is Status.WARNING
    assert "strong is not clearly stronger than search" in verdict.finding.happened
    assert "than random" not in verdict.finding.happened


@pytest.mark.parametrize("name", ["pig", "connect_four", "isola"])
def test_an_example_has_no_mistake(name):
    assert inspect_round(rules_of(example(name)), seed=1).outcome is not None


@pytest.mark.parametrize(
    ("moves", "outcome"),
    [("1212121", 1), ("7112233", None), ("17273717", 0), ("12233434474", 1), ("76655454414", 1)],
)
def test_connect_four_knows_its_lines(moves, outcome):
    rules = rules_of(example("connect_four"))
    assert rules.outcome(after(rules, moves)) == outcome


def test_three_lines_make_another_isola():
    changes = """
STEPS = [(x, y) for x in range(-2, 3) for y in range(-2, 3) if abs(x * y) == 2]
BOARD = [(x, y) for x in range(5) for y in range(5) if x + y < 7]
BLOCKED = [(1, 2)]
"""
    rules = rules_of(example("isola").replace("BLOCKED = []", changes))
    assert rules.legal_moves(after(rules, [])) == ["c2"]
    assert inspect_round(rules, seed=0).outcome is not None


def test_the_search_takes_a_win_blocks_a_loss_and_repeats_itself():
    rules = rules_of(example("connect_four"))
    assert choose_move(rules, after(rules, "171727"), 150, Random(0)) == "7"
    assert choose_move(rules, after(rules, "121212"), 50, Random(0)) == "1"
    start = after(rules, "")
    assert len({choose_move(rules, start, 10, Random(5)) for _ in range(3)}) == 1


def test_a_game_is_known_by_its_content_however_it_was_saved(tmp_path):
    (tmp_path / "a.py").write_bytes(BIDS.encode())
    (tmp_path / "b.py").write_bytes(BIDS.replace("\n", "\r\n").encode("utf-8-sig"))
    (tmp_path / "c.py").write_bytes(BIDS.replace("< 4", "< 3").encode())
    a, b, c = (read_definition(f"{name}.py", tmp_path).key for name in "abc")
    assert a == b != c
    with pytest.raises(GamehallError, match="Cannot read the game"):
        read_definition("d.py", tmp_path)


@pytest.fixture
def openspiel(tmp_path):
    if importlib.util.find_spec("pyspiel") is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("OpenSpiel is not installed")
    return lambda name: load_rules(
        read_definition(f"openspiel:{name}", tmp_path), 999, lambda: None
    )[0]


@pytest.mark.parametrize(
    ("name", "has_dice"), [("breakthrough(rows=6, columns=3)", False), ("pig(winscore=9)", True)]
)
def test_a_game_of_openspiel_plays_with_its_parameters(openspiel, name, has_dice):
    found = inspect_round(openspiel(name), seed=0)
    assert found.outcome is not None and found.has_dice == has_dice


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("kuhn_poker", "has secrets"),
        ("goofspiel", "has simultaneous moves"),
        ("pig(players=3)", "is for 3 players"),
        ("conect_four", "Did you mean connect_four"),
    ],
)
def test_an_unfit_game_of_openspiel_is_refused_with_the_reason(openspiel, name, reason):
    with pytest.raises(BrokenRules, match=reason):
        openspiel(name)
