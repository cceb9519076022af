"""Each scenario fails on a server with that very bug, and no other scenario does."""

import pytest

from poker.check.scenarios import SCENARIOS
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
    ("misses four of a kind", "four-of-a-kind", "not looked for first"),
    ("first of a tie wins", "ties", "keeps one player"),
    ("high card wins", "no-winner", "highest card"),
    ("wins own bet", "amounts", "repeats the winner's own bet"),
    ("each winner gets all", "amounts", "not divided"),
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
