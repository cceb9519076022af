import json
import shlex
import signal
import sys

import pytest
from click.testing import CliRunner

from arena.cli.duel import command
from gamehall.contest.duel import DistinctCount
from tests.support.commands import run, start
from tests.support.tournament import QUICK, UNSANDBOXED, sandbox_flags, write_class


def duel(a, b, *flags, status=0, **options):
    result = run("arena", "duel", a, b, *QUICK, *flags, **options)
    assert result.returncode == status, result.stderr
    return result


@pytest.mark.parametrize(
    ("a", "b", "decision"), [("greedy", "random", "H1"), ("random", "greedy", "H0")]
)
def test_the_test_decides_long_before_a_cap_of_ten_million_rounds(a, b, decision):
    result = json.loads(duel(a, b, "--rounds", 10_000_000, "--elo1", 50, "--json").stdout)
    assert result["decision"] == decision and result["rounds"] < 200
    assert (result["elo"] > 100) == (decision == "H1") and 0 < result["error"] < 1000
    assert sum(result["score"]) == result["rounds"] == 2 * sum(result["pairs"].values())


def test_the_result_does_not_depend_on_the_number_of_jobs():
    one, many = (duel("greedy", "random", "--jobs", jobs).stdout for jobs in (1, 5))
    assert one == many and "H1 accepted: greedy is stronger than random." in one


@pytest.mark.parametrize("sandbox", ["bwrap", "none"])
def test_a_folder_meets_a_command_and_openings_vary(tmp_path, sandbox):
    write_class(tmp_path, new="PICK = 1", old="")
    old = shlex.join([sys.executable, "old/bot.py"])
    flags = (*sandbox_flags(sandbox), "--rounds", 6, "--size", 6, "--json")
    result = json.loads(duel("new", old, *flags, cwd=tmp_path).stdout)
    assert [result[key] for key in ("a", "rounds", "distinct_rounds", "decision", "faults")] == [
        *("new", 6, 6, None, [{}, {}])
    ]


def test_deterministic_bots_with_fixed_openings_are_told_that_they_repeat(tmp_path):
    bot = write_class(tmp_path, a="") / "a"
    text = duel(bot, bot, *UNSANDBOXED, "--rounds", 8, "--openings", "fixed").stdout
    assert "Rounds: 8, of which 2 distinct" in text
    assert "6 rounds repeated an earlier one" in text and "Undecided" in text
    assert "nan" not in text and "inf" not in text


def test_a_bot_that_cannot_start_ends_the_duel_with_its_output(tmp_path):
    bot = write_class(tmp_path, a="exit('no weights')") / "a" / "bot.py"
    error = duel(bot, "random", *UNSANDBOXED, status=1).stderr
    assert "exited with status 1 before it connected" in error and "no weights" in error


@pytest.mark.parametrize(
    "flags", [("--elo0", 30), ("--elo1", "1e9"), ("--elo0", "nan"), ("--alpha", 0)]
)
def test_impossible_hypotheses_are_refused(flags):
    result = CliRunner().invoke(command, ["greedy", "random", *map(str, flags)])
    assert result.exit_code == 2 and "must" in result.output


def test_ctrl_c_prints_what_is_known():
    flags = ("--rounds", 10_000_000, "--elo1", 0.001, "--json")
    with start("arena", "duel", "random", "random", *flags) as running:
        running.wait_for_log("progress")
        assert running.stop(signal.SIGINT) == 0
    assert json.loads(running.stdout[0])["rounds"] >= 2


def test_distinct_rounds_are_counted_in_bounded_memory():
    count = DistinctCount(exact_up_to=1000)
    for number in [*range(900)] * 2:
        count.add(b"%d" % number)
    assert len(count) == 900
    for number in range(30_000):
        count.add(b"%d" % number)
    assert len(count) == pytest.approx(30_000, rel=0.1) and len(count._sample) <= 1000
