"""Each scenario fails on a bot with that very bug, and no other scenario does."""

import pytest

from arena.check.scenarios import SCENARIOS
from gamehall.launch.startup import LaunchError
from tests.support.student_bot import check

FAULTS = [
    ("never flushes", "handshake", "does not flush"),
    ("sends str()", "handshake", "json.dumps(x), not str(x)"),
    ("forgets their exclusions", "legal-turns", "does not record the opponent's exclusions"),
    ("swaps row and column", "legal-turns", "row and column swapped"),
    ("may exclude its step", "legal-turns", "the cell just stepped on is taken"),
    ("trips over null", "moving-first", "are null"),
    ("assumes it opens", "moving-second", "may carry the opponent's turn"),
    ("assumes id 2", "id-1", "assumes id 2"),
    ("assumes id 1", "id-2", "assumes id 1"),
    ("never clears the board", "fresh-board", "forget all excluded cells"),
    ("plays two rounds", "fresh-board", "any number of rounds"),
    ("assumes K = 7", "sizes", 'use "K" from init'),
    ("assumes the usual cells", "start-cells", "usual start cells are built into"),
    ("exits on their error", "opponent-error", "do not exit"),
    ("exits on its own error", "own-error", "even with the bot's own id"),
    ("needs two steps", "single-step", "eight directions"),
    ("gives up when lost", "lost-position", "returns no turn at all"),
    ("never excludes the cell left", "last-exclusion", "the cell just left is free"),
    ("thinks too long", "in-time", "watch the clock"),
    ("never exits", "exits", "goes on after over"),
]
WARNINGS = [
    ("crashes on over", ["exits"], "over is not recognised"),
    ("parses each read", ["split-messages", "joined-messages"], "one read for one message"),
    ("drops the rest of a read", ["joined-messages"], "keep what follows"),
    ("reads lines", ["no-newlines"], "newline = true"),
    ("writes twice", ["one-write"], "written in parts"),
    ("pads", ["short-answers"], "padding"),
    ("sends NUL", ["plain-answers"], "original server"),
]
STYLES = [(), ("takes the first",), ("greedy",), ("ends with a newline", "acknowledges errors")]


def having(verdicts, *statuses):
    return [name for name, verdict in verdicts.items() if verdict.status in statuses]


@pytest.mark.parametrize("style", STYLES, ids=" and ".join)
def test_a_correct_bot_meets_and_passes_every_scenario(style):
    assert having(check(*style, strict=True), "passed") == list(SCENARIOS)


@pytest.mark.parametrize(("bug", "scenario", "cause"), FAULTS, ids=[bug for bug, *_ in FAULTS])
def test_a_bug_fails_its_own_scenario_alone(bug, scenario, cause):
    verdicts = check(bug)
    assert having(verdicts, "failed", "warning") == [scenario]
    assert verdicts[scenario].status == "failed"
    assert cause in verdicts[scenario].finding.cause
    assert verdicts[scenario].finding.transcript


@pytest.mark.parametrize(("habit", "names", "cause"), WARNINGS, ids=[row[0] for row in WARNINGS])
def test_a_risky_habit_is_a_warning_and_spoils_nothing_else(habit, names, cause):
    verdicts = check(habit)
    assert having(verdicts, "warning", "failed", "not observed") == names
    assert having(verdicts, "warning") == names
    assert cause in verdicts[names[0]].finding.cause


@pytest.mark.parametrize("seed", range(4))
def test_a_bug_that_strikes_now_and_then_is_not_put_down_to_a_size_or_an_id(seed):
    tight = {"last-exclusion", "single-step", "lost-position", "legal-turns"}
    assert set() < set(having(check("never steps diagonally", seed=seed), "failed")) <= tight


@pytest.mark.parametrize("bug", ["excludes only exits", "excludes an exit, or else the opponent"])
def test_a_bot_that_fails_only_when_no_exit_is_left_loses_that_and_little_else(bug):
    causes = []
    for seed in range(3):
        verdicts = check(bug, seed=seed)
        assert having(verdicts, "failed") == ["last-exclusion"]
        # By chance it may fail before it has met one of these.
        hindered = [name for name, each in verdicts.items() if each.hindered]
        assert hindered in ([], ["lost-position"], ["fresh-board"])
        causes.append(verdicts["last-exclusion"].finding.cause)
    assert all("just left" in cause for cause in causes)
    assert any("only cells next to the opponent" in cause for cause in causes)


def test_a_rare_illegal_turn_in_the_first_match_does_not_end_the_check():
    verdicts = check("slips in its first match")
    assert having(verdicts, "failed") == ["legal-turns"]
    assert {"sizes", "own-error", "exits"} <= set(having(verdicts, "passed"))


def test_what_a_fault_hides_is_lost():
    verdicts = check("assumes K = 7")
    assert verdicts["last-exclusion"].hindered  # It comes about only on a small board.


def test_strict_makes_a_warning_a_fault():
    assert having(check("pads", strict=True), "failed") == ["short-answers"]


def test_every_scenario_has_a_bot_that_shows_it_failing():
    shown = {row[1] for row in FAULTS} | {name for row in WARNINGS for name in row[1]}
    assert shown | {"starts"} == set(SCENARIOS)  # That one needs real processes.


def test_our_own_failure_to_start_a_bot_is_never_its_fault():
    with pytest.raises(LaunchError):  # `contest.checks` then begins the check again.
        check(failed_launches=1)


def test_two_bugs_are_told_apart():
    verdicts = check("exits on their error", "never excludes the cell left")
    assert having(verdicts, "failed") == ["opponent-error", "last-exclusion"]
    assert verdicts["joined-messages"].status == "not observed"


def test_asking_for_newlines_is_a_warning_only_if_they_are_needed():
    assert check("reads lines", newline=True)["no-newlines"].status == "warning"
    assert check(newline=True)["no-newlines"].status == "passed"


def test_nothing_passes_that_a_broken_bot_never_reached():
    verdicts = check("never flushes")
    assert having(verdicts, "passed") == ["starts"]
    assert verdicts["sizes"].note == "handshake failed"


def test_a_finding_shows_the_board_the_only_turn_and_the_bots_last_words():
    finding = check("never excludes the cell left")["last-exclusion"].finding
    *board, _legend = finding.picture.splitlines()
    assert sorted("".join(line[2:] for line in board[1:]).split()) == sorted("######+BO")
    assert "the exclusion of [" in finding.expected
    assert "exited with status 1" in finding.happened
    assert "IndexError" in finding.output
