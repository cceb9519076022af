"""The checker and the referee, with bots that make a beginner's mistakes."""

import contextlib
import json
import os
import signal
import sqlite3

import pytest
import trio

from gamehall.check.verdicts import Status
from gamehall.cli.kits import BOT_KITS
from gamehall.contest.game import ScheduledMatch
from gamehall.contest.player import MatchPlayer
from gamehall.games import checker
from gamehall.games.exercise import STARTERS
from gamehall.games.rules_process import RulesFailure
from gamehall.games.settings import OwnMatchSettings
from gamehall.grading.grader import open_grader
from gamehall.grading.scores import NOT_PLAYED
from gamehall.submissions.entrants import entrant_at
from tests.support.commands import require
from tests.support.own_games import BIDS, ILLEGAL, LOWEST, PERFECT, bids, bot, exercise_of
from tests.support.tournament import open_pool, write_files

NO_DICE = BIDS.replace("random.randrange(10**6)", "0")
HURRIED = OwnMatchSettings(move_time=0.2, bank=0)  # For bots that never answer.


def entrant(tmp_path, source, name="bot"):
    files = {"bot.py": source, "bot.toml": 'run = "python3 -S bot.py"'}
    return entrant_at(write_files(tmp_path / name, files))


async def findings(tmp_path, source, exercise):
    async with open_grader(exercise, tmp_path / "out", []) as grader:
        (found,) = await grader.assess([entrant(tmp_path, source)], ["protocol"])
    return [each for each in found.scores["protocol"].verdicts if each.status is Status.FAILED]


async def play(game, first, second, rounds=2):
    match = ScheduledMatch(id=1, entrants=(first, second), rounds=rounds, openings="random", seed=1)
    async with open_pool(game) as pool:
        return await MatchPlayer(pool).play(match)


@pytest.mark.parametrize(
    ("source", "scenario", "words"),
    [
        ("1 +", "starts", "before it read its input"),
        (bot("'thinking\\n3'"), "only-moves", "'thinking' before its move"),
        (bot("'3\\ndone'"), "only-moves", "also wrote 'done'"),
        (ILLEGAL, "legal-moves", "'9' is not one of the legal moves"),
        (bot("json.dumps('3')"), "legal-moves", "without quotes: 3"),
        ("while True: input('Your move: '); print(3, flush=True)", "legal-moves", "no prompt"),
        (bot("None"), "legal-moves", "missing return"),
        ("input(); print(3)", "keeps-running", "in a loop"),
        (bot("9 if len(turn['history']) % 2 else 3"), "moving-again", "players alternate"),
        (bot("9 if turn['you'] else 3"), "either-side", '"you" says'),
        (bot("left.pop()", before="left = [9, 3, 3]"), "fresh-round", "Started anew"),
        ("while True: input(); print(3, flush=True)", "exits", "EOFError"),
    ],
    ids=lambda value: value if value in checker.SCENARIOS else "",
)
async def test_a_mistake_fails_one_scenario_and_is_explained(tmp_path, source, scenario, words):
    (verdict,) = await findings(tmp_path, source, exercise_of())
    assert verdict.scenario == scenario
    assert words in f"{verdict.finding.happened} {verdict.finding.cause}"


async def test_a_bot_that_does_not_flush_is_told_so_and_holds_up_no_grading(tmp_path):
    silent = entrant(tmp_path, PERFECT.replace(", flush=True", ""))
    async with open_grader(exercise_of(match=HURRIED), tmp_path / "out", []) as grader:
        (found,) = await grader.assess([silent], ["protocol", "random"])
    (verdict,) = [each for each in found.scores["protocol"].verdicts if each.finding]
    assert verdict.scenario == "flushes" and "flush" in verdict.finding.cause
    assert found.scores["random"] == NOT_PLAYED


async def test_a_bot_that_ignores_the_opening_is_told_so(tmp_path):
    source = bot(
        "9 if len(turn['history']) == 1 and not seen else seen.add(1) or 3", "seen = set()"
    )
    (verdict,) = await findings(tmp_path, source, exercise_of(NO_DICE))
    assert verdict.scenario == "openings"


@pytest.mark.parametrize(
    ("language", "tool"), [("python", "python3"), ("java", "javac"), ("cpp", "g++"), ("js", "node")]
)
async def test_a_kit_plays_awkward_moves_in_the_sandbox(tmp_path, language, tool):
    require(tool), require("bwrap")
    awkward = r"""
        def legal_moves(self, state): return ['say "é" \\ [1], {2}']
        def play(self, state, move, random): return state | {"bids": [*state["bids"], 1]}
        def view(self, state): return {"legal": ["no"], "x": [-1.5, None, {}, [], "\1\n\"]"]}
    """
    kit = {"bot.toml": (STARTERS / language / "bot.toml").read_text().replace("-O2", "-O0")}
    kit[BOT_KITS[language]] = (STARTERS / language / BOT_KITS[language]).read_bytes()
    game = exercise_of(bids(awkward), sandbox="bwrap").game
    other = entrant(tmp_path, bot("turn['legal'][0]"))
    result = await play(game, entrant_at(write_files(tmp_path / "kit", kit)), other)
    assert (result.faults, result.draws, result.outputs) == ([], 2, ("", ""))


async def test_a_pair_has_the_same_dice_with_the_sides_swapped(tmp_path):
    telling = entrant(tmp_path, bot("print(line, end='', file=sys.stderr) or 3"))
    result = await play(exercise_of().game, telling, telling.renamed("twin"), rounds=4)
    first, second = ([json.loads(line) for line in each.splitlines()] for each in result.outputs)
    assert [(turn["round"], turn["you"]) for turn in first[::2]] == [(1, 0), (2, 1), (3, 0), (4, 1)]
    assert first[1]["history"] == ["3"] and first[1]["legal"] == ["1", "2", "3"]
    assert first[1]["view"] == second[3]["view"] != first[5]["view"]


async def test_a_fault_loses_one_round_and_the_bot_starts_anew(tmp_path):
    once = entrant(tmp_path, bot("3 // (turn['round'] - 1)"), "once")
    result = await play(exercise_of().game, once, entrant(tmp_path, LOWEST))
    assert result.score == (1, 1) and [each.kind for each in result.faults] == ["disconnected"]
    assert "ZeroDivisionError" in result.outputs[0]


async def test_a_bot_that_cannot_start_wins_nothing_by_the_others_fault(tmp_path):
    absent = entrant(tmp_path, "1 +", "absent")
    result = await play(exercise_of().game, entrant(tmp_path, ILLEGAL), absent)
    assert result.score == (2, 0) and [each.column for each in result.faults] == ["not_started"]


async def test_neither_starting_nor_a_stopped_referee_is_charged(tmp_path):
    """With its second move, the bot holds up this very process for longer than its time."""
    source = f"""
import os, sys, time
time.sleep(1.2)
for number, line in enumerate(sys.stdin):
    if number == 1: os.kill({os.getpid()}, {int(signal.SIGUSR1)})
    print(3, flush=True)
"""
    previous = signal.signal(signal.SIGUSR1, lambda *_: signal.sigtimedwait([], 1.2))
    try:
        game = exercise_of(match=OwnMatchSettings(move_time=1, bank=0)).game
        result = await play(game, entrant(tmp_path, source, "a"), entrant(tmp_path, LOWEST))
    finally:
        signal.signal(signal.SIGUSR1, previous)
    assert (result.faults, result.score) == ([], (2, 0))


async def test_an_exception_in_the_rules_is_no_students_fault_and_no_evidence(tmp_path):
    """Only a bot that always bids 1 gets there, so the game's first random rounds go well."""
    rare = BIDS.replace("        lead =", "        1 / (sum(state['bids']) - 4)\n        lead =")
    exercise = await trio.to_thread.run_sync(exercise_of, rare)
    failure = pytest.RaisesExc(RulesFailure, match="no fault of a bot. bids.py, line 22")
    with pytest.RaisesGroup(failure, flatten_subgroups=True, allow_unwrapped=True):
        async with open_grader(exercise, tmp_path / "out", []) as grader:
            program = await grader.ready_to_play(entrant(tmp_path, LOWEST))
            await grader.pairs.get_or_play("class", program, program, 0, opening=())
    with contextlib.closing(sqlite3.connect(tmp_path / "out" / "grading.db")) as db:
        assert db.execute("SELECT * FROM evidence WHERE kind != 'check'").fetchall() == []


async def test_a_changed_game_uses_no_old_match(tmp_path):
    async def beats_random(source):
        async with open_grader(exercise_of(source), tmp_path / "out", []) as grader:
            (found,) = await grader.assess([entrant(tmp_path, PERFECT)], ["random"])
        return found.scores["random"].share

    assert await beats_random(BIDS) == 1
    assert await beats_random(BIDS.replace("lead > 0", "lead < 0")) == 0
