import contextlib
import json
import shutil
import sqlite3
from pathlib import Path

import pytest

from arena.analysis.stored import RoundAnalysis, store_analysis
from arena.rules.position import Outcome, Position
from gamehall.errors import GamehallError
from tests.support.commands import run, start
from tests.support.isola import naive_bot
from tests.support.solver import solve

FIXTURE = Path(__file__).parents[2] / "fixtures" / "arena-format-1.db"


@pytest.fixture
def db(tmp_path):
    return shutil.copy(FIXTURE, tmp_path / "arena.db")


def analyze(*args):
    return run("arena", "analyze", *args, timeout=150)  # It may have to compile the engine.


def stored(db):
    with contextlib.closing(sqlite3.connect(db)) as connection:
        rows = connection.execute("SELECT match, round, data FROM analyses ORDER BY 1, 2")
        return [{"match": m, "round": r, **json.loads(data)} for m, r, data in rows]


def test_the_start_position_is_proven_and_its_best_turn_wins():
    found = json.loads(analyze("--size", 3, "--think", 30, "--json").stdout)
    assert (found["result"], found["turns"]) == ("win", 5)
    best = tuple(found["best"]["move"]), tuple(found["best"]["exclude"])
    assert solve(Position.start(3).play(best)) == (Outcome.LOSS, 4)


def test_a_large_board_gets_an_estimate_and_a_notice():
    result = analyze("--size", 12, "--nodes", 500)
    assert "nothing is proven" in result.stdout
    assert "falls back" in result.stderr


def test_a_match_is_analysed_and_stored_while_the_server_runs(tmp_path):
    db = tmp_path / "arena.db"
    flags = ("--port", 0, "--db", db, "--size", 5, "--opponent", "greedy", "--no-clock")
    with start("arena", "serve", *flags) as server:
        naive_bot(server.port("arena"))
        printed = analyze(1, "--db", db, "--nodes", 5000, "--json").stdout
        naive_bot(server.port("arena"))
        assert server.stop() == 0
    assert [each["round"] for each in stored(db)] == [1, 2]
    assert stored(db) == list(map(json.loads, printed.splitlines()))


def test_one_round_can_be_shown_without_storing(db):
    text = analyze(1, "--db", db, "--nodes", 2000, "--round", 2, "--no-store").stdout
    assert "Round 2" in text
    assert "Round 1" not in text
    assert stored(db) == []


def test_analysing_again_replaces_what_was_stored(db):
    for _ in range(2):
        store_analysis(db, 1, 1, RoundAnalysis([]))
    assert stored(db) == [{"match": 1, "round": 1, "turns": []}]


def test_records_that_have_gone_are_not_made_anew(tmp_path):
    with pytest.raises(GamehallError, match="--no-store"):
        store_analysis(tmp_path / "gone.db", 1, 1, RoundAnalysis([]))
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("args", "status", "message"),
    [
        ((), 2, "Give a MATCH"),
        ((1, "--size", 5), 2, "not both"),
        (("--size", 2), 2, "--size"),
        ((99,), 1, "There is no match 99"),
        ((1, "--round", 9), 1, "no round 9"),
    ],
)
def test_a_mistake_is_explained(db, args, status, message):
    result = analyze(*args, "--db", db)
    assert result.returncode == status
    assert message in result.stderr
