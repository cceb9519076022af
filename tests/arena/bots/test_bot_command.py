import pytest

from tests.support.commands import run, start


def match_against_random(*bot_flags, size=5):
    flags = ("--port", 0, "--db", ":memory:", "--size", size, "--opponent", "random", "--no-clock")
    with start("arena", "serve", *flags) as server:
        return run("arena", "bot", "--port", server.port("arena"), *bot_flags, timeout=150)


def test_strong_wins_a_match_over_tcp():
    result = match_against_random("--level", "strong", "--nodes", 20_000, size=7)
    assert (result.returncode, result.stdout, result.stderr) == (0, "The bot won the match.\n", "")


def test_strong_says_once_that_it_falls_back_on_a_large_board():
    result = match_against_random("--level", "strong", "--think", 0.005, size=9)
    assert result.returncode == 0
    assert result.stderr.count("falls back to the search level") == 1
    assert "This bot's fault" not in result.stderr


@pytest.mark.parametrize("flag", [("--think", 0), ("--think", "nan"), ("--nodes", 0)])
def test_a_budget_of_nothing_is_wrong_usage(flag):
    result = run("arena", "bot", *flag)
    assert result.returncode == 2
    assert flag[0] in result.stderr
