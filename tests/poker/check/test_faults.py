"""Each scenario fails on a server with that very bug, and no other scenario does."""

import itertools
import random

import pytest

from gamehall.check.verdicts import Status, Verdict
from poker.check.scenarios import SCENARIOS
from poker.check.unobserved import account_for_unobserved
from tests.support.student_server import check

BUGS = [
    ("refuses every room", "create-room", "newline is still attached"),
    ("no answer to CREATE_ROOM", "create-room", "not flushed"),
    ("refuses every join", "join-room", "not shared between connections"),
    ("waits for three", "deal", "more than two players"),
    ("deals to one", "deal", "while alone"),
    ("refuses min_bet", "bet", "min_bet itself is allowed"),
    ("leaving does nothing", "leave-room", "does not remove the player"),
    ("replaces rooms", "create-refusals", "replaces the old one"),
    ("joining creates", "join-refusals", "looking a room up creates it"),
    ("joins twice", "join-refusals", "against itself"),
    ("leaving always works", "leave-refusals", "not looked up"),
    ("takes low bets", "bet-refusals", "not compared with min_bet"),
    ("seven seats", "seventh-player", "the seventh got OK"),
    ("always waits", "early-end", "only the timer ends a game"),
    ("no timer", "bet-time", "no timer ends the betting"),
    ("first bet ends the game", "bet-time", "the first bet ends the game"),
    ("never cancels the timer", "bet-time", "the game before it still ran"),
    ("default bet is 0", "default-bet", "not replaced by min_bet"),
    ("a deck each", "cards", "one shuffled deck"),
    ("counts from zero", "cards", "off by one"),
    ("losers are not told", "results", "only the winners"),
    ("results for the undealt", "results", "joined after the deal"),
    ("compares text", "winners", "compared as text"),
    ("bettors lose", "winners", "whoever has sent a BET loses"),
    ("misses four of a kind", "four-of-a-kind", "not looked for first"),
    ("first of a tie wins", "ties", "keeps one player"),
    ("high card wins", "no-winner", "highest card"),
    ("wins own bet", "amounts", "repeats the winner's own bet"),
    ("each winner gets all", "amounts", "not divided"),
    ("pot ignores the bets", "amounts", "min_bet times the players"),
    ("drops the pot", "carried-pot", "are dropped"),
    ("keeps the carry", "carried-pot", "not emptied"),
    ("one room each", "several-rooms", "only one room"),
    ("one bet per connection", "several-rooms", "per room and player"),
    ("underscore", "messages", "writes GAME_STARTED for GAME STARTED"),
    ("total is NaN", "messages", "as a number"),
    ("no reasons", "messages", "the reason is left out"),
    ("dies on a bare BET", "garbage", "died after the line 'BET'"),
    ("dies on disconnect", "disconnects", "died after a client closes the connection"),
    ("dies writing to a closed socket", "disconnects", "died after the line 'BET check"),
    ("dies at the timeout", "stays-up", "at the timeout"),
    ("hangs on an unknown room", "stays-up", "stopped answering after the line 'JOIN_ROOM"),
]

NEED_MANY_GAMES = {"results", "winners", "ties", "amounts", "carried-pot", "several-rooms"}


def with_status(report, status):
    return {each.scenario: each.finding for each in report.verdicts if each.status == status}


def words(finding):
    return f"{finding.expected} {finding.happened} {finding.cause}"


@pytest.mark.parametrize(("bug", "scenario", "diagnosis"), BUGS, ids=[bug for bug, *_ in BUGS])
def test_a_bug_fails_its_own_scenario_alone(bug, scenario, diagnosis, monkeypatch):
    monkeypatch.setattr("poker.check.tables.TABLE_SIZES", (2, 6, 2, 2))  # Quicker to seat.
    report = check(bug, games=80 if scenario in NEED_MANY_GAMES else 30)
    failed = with_status(report, "failed")
    assert list(failed) == [scenario]
    assert diagnosis in words(failed[scenario])
    assert failed[scenario].transcript
    assert not report.passed


def test_every_scenario_has_a_bug_that_shows_it_failing():
    tested_below = {"two-clients", "total"}
    assert {scenario for _, scenario, _ in BUGS} | tested_below == set(SCENARIOS)


def test_a_server_for_one_client_at_a_time_is_not_taken_for_dead():
    report = check(max_clients=1)
    failed = with_status(report, "failed")
    assert list(failed) == ["two-clients"]
    assert "one client at a time" in failed["two-clients"].cause
    notes = {each.scenario: each.note for each in report.verdicts}
    assert notes["winners"] == "two-clients failed"


def test_oddities_that_break_no_rule_are_warnings():
    report = check("total is noise", "chatty")
    assert list(with_status(report, "warning")) == ["total", "messages"]
    assert report.passed


def test_a_shorter_timer_points_to_the_flag_and_does_not_pass_for_an_early_end():
    report = check("always waits", bet_time=3)
    assert "--bet-time" in with_status(report, "failed")["bet-time"].cause
    assert "early-end" not in with_status(report, "passed")


def test_what_came_after_a_death_is_not_observed():
    report = check("dies on a bare BET")
    unseen = {each.scenario: each.note for each in report.verdicts if each.status == "not observed"}
    assert unseen == dict.fromkeys(["disconnects", "stays-up"], "the server died first")


def test_a_server_that_never_answers_passes_nothing():
    assert with_status(check("no answer to CREATE_ROOM"), "passed") == {}


def test_a_wrong_winner_comes_with_the_hands():
    finding = with_status(check("compares text", "pauses"), "failed")["winners"]
    assert finding.picture.count("pair of") == 2
    assert "GAME_WON" in finding.picture
    assert [each.text.split()[0] for each in finding.transcript].count("BET") == len(
        finding.picture.splitlines()
    )


# In these pairs one bug keeps the other from ever happening.
CANCELLING = [
    {"first of a tie wins", "each winner gets all"},
    {"replaces rooms", "no reasons"},
    {"refuses min_bet", "takes low bets"},
    {"joins twice", "one room each"},
]
SURVIVABLE = [each for each in BUGS[5:] if not each[0].startswith(("dies", "hangs"))]
PAIRS = [
    (a, b)
    for a, b in random.Random(1).sample(list(itertools.combinations(SURVIVABLE, 2)), 24)
    if {a[0], b[0]} not in CANCELLING and a[1] != b[1]
]
HIDING = [
    ("always waits", "keeps the carry"),
    ("losers are not told", "compares text"),
    ("wins own bet", "one bet per connection"),
]
PAIRS += [tuple(each for each in BUGS if each[0] in pair) for pair in HIDING]


@pytest.mark.parametrize("pair", PAIRS, ids=lambda pair: f"{pair[0][0]}, {pair[1][0]}")
def test_of_two_bugs_neither_passes_and_nothing_else_fails(pair, monkeypatch):
    monkeypatch.setattr("poker.check.tables.TABLE_SIZES", (2, 6, 2, 2))
    report = check(*(bug for bug, _, _ in pair), games=80)
    failed, own = with_status(report, "failed"), {scenario for _, scenario, _ in pair}
    assert failed and set(failed) <= own and own.isdisjoint(with_status(report, "passed"))
    for _, scenario, diagnosis in pair:
        assert scenario not in failed or diagnosis in words(failed[scenario])


def test_the_habits_of_the_original_server_do_not_hide_each_other():
    report = check(
        *("bettors lose", "silence wins without a pair", "pot ignores the bets", "joins twice"),
        *("unseats after three", "always waits", "drops the pot", "results for the undealt"),
        *("announces before answering", "ignores garbage", "fractions", "honest deck"),
        games=1000,
    )
    failed = with_status(report, "failed")
    assert "whoever has sent a BET loses" in failed["winners"].cause
    assert "those who have not bet" in failed["no-winner"].cause
    assert "min_bet times the players" in failed["amounts"].cause
    assert report.readings["a room plays"].startswith("a series of three deals")
    verdicts = {each.scenario: each for each in report.verdicts}
    assert "joins twice" in verdicts["join-refusals"].title
    assert verdicts["carried-pot"].status == "not observed"


def test_a_server_on_which_nobody_wins_loses_all_that_this_hides():
    report = check("bettors lose", games=30)
    unseen = [each for each in report.verdicts if each.status == "not observed"]
    assert {"no-winner", "four-of-a-kind", "ties", "carried-pot"} <= {v.scenario for v in unseen}
    assert all(each.hindered for each in unseen)
    assert not report.withheld


def verdicts_with(failed=(), unseen=()):
    statuses = dict.fromkeys(failed, Status.FAILED) | dict.fromkeys(unseen, Status.NOT_OBSERVED)
    return [Verdict(name, "", statuses.get(name, Status.PASSED), "why") for name in SCENARIOS]


@pytest.mark.parametrize(
    ("failed", "unseen", "lost", "waits"),
    [
        ([], ["four-of-a-kind", "early-end"], [], False),
        (["winners"], ["four-of-a-kind"], [], False),
        (["bet-time"], ["default-bet", "ties"], ["default-bet"], False),
        (["results"], ["winners", "ties"], ["winners", "ties"], False),
        (["garbage"], ["winners", "ties"], ["winners", "ties"], True),
    ],
)
def test_only_what_chance_hid_is_free_and_games_never_seen_wait(failed, unseen, lost, waits):
    verdicts, withheld = account_for_unobserved(verdicts_with(failed, unseen))
    assert [each.scenario for each in verdicts if each.hindered] == lost
    assert bool(withheld) == waits
