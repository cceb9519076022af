"""A server that reads the specification in another reasonable way is never blamed."""

import pytest

from tests.support.student_server import check


def not_passed(report):
    return {each.scenario: each.status for each in report.verdicts if each.status != "passed"}


def test_a_plain_server_passes_every_scenario():
    report = check()
    assert not_passed(report) == {}
    assert report.passed
    assert report.readings["GAME_WON"].endswith("its own stake included")
    assert report.readings["the total"] == "the pot carried into the game"
    assert report.readings["the number 1"] == "is the lowest number"
    assert report.readings["equal best groups"] == "split the pot"
    assert report.readings["a room plays"] == "game after game"


@pytest.mark.parametrize(
    ("quirks", "readings"),
    [
        (
            ["net", "total is balance", "aces are high", "crlf", "pauses"],
            {"GAME_WON": "less its own", "the total": "balance", "the number 1": "an ace"},
        ),
        (
            ["kickers", "total is min_bet", "creator is seated", "no newlines"],
            {
                "equal best groups": "second pair, then by the other cards",
                "the total": "min_bet",
                "CREATE_ROOM": "also seats",
                "line ends": "without a newline",
            },
        ),
        (
            ["unseats after three", "announces before answering", "ignores garbage", "fractions"],
            {"a room plays": "a series of three deals"},
        ),
        (["carries to the next series"], {"a pot without a winner": "next series"}),
        (
            ["silent when nobody wins", "deals again on each join", "removes empty rooms"],
            {
                "joining during a game": "at once",
                "when nobody wins": "no result",
                "an empty room": "removed",
            },
        ),
        (["one deal only"], {"a room plays": "1 deal"}),
        (["bankroll"], {}),
    ],
    ids=lambda value: ", ".join(value) if isinstance(value, list) else "",
)
def test_another_reading_passes_and_is_named(quirks, readings):
    report = check(*quirks, games=120)
    assert not_passed(report) == {}
    for point, words in readings.items():
        assert words in report.readings[point]


@pytest.mark.parametrize(
    ("quirks", "unseen"),
    [
        (["closed during a game"], {"seventh-player"}),
        (["one deal only", "removes empty rooms"], set()),
        (["one result per series"], {"winners", "amounts", "carried-pot", "default-bet"}),
    ],
)
def test_what_a_reading_hides_is_not_observed(quirks, unseen):
    statuses = not_passed(check(*quirks, games=120))
    assert set(statuses.values()) <= {"not observed"}
    assert unseen <= set(statuses)


def test_what_the_deals_did_not_bring_about_is_not_passed():
    statuses = not_passed(check("honest deck", "first of a tie wins", games=1))
    assert statuses["ties"] == statuses["four-of-a-kind"] == "not observed"
    assert statuses["carried-pot"] == "not observed"


@pytest.mark.parametrize("limit", [8, 10, 16, 30, 64])
def test_a_limit_on_connections_is_no_fault_and_hides_none(limit):
    assert not_passed(check(max_clients=limit)) == {}
    wrong = not_passed(check("compares text", "no timer", max_clients=limit))
    assert wrong["winners"] == wrong["bet-time"] == "failed"


def test_a_server_that_can_only_fill_one_room_fails_nothing():
    assert set(not_passed(check(max_clients=7)).values()) <= {"not observed"}


def test_a_server_that_always_waits_is_judged_within_three_minutes():
    report = check("always waits", games=1000)
    assert not_passed(report) == {"early-end": "failed"}
    assert report.seconds < 180 and report.readings["a room plays"] == "game after game"
    assert report.games >= 60
