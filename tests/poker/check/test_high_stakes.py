"""Under `--rule high-stakes`, each slip costs one scenario, and no reading costs any."""

import pytest

from tests.support.student_server import check


def faults(*quirks, rule="high-stakes"):
    report = check(*quirks, rule=rule, games=160)
    return {each.scenario: each for each in report.verdicts if each.status != "passed"}


@pytest.mark.parametrize(
    "quirks", [[], ["net", "aces are high", "kickers", "silent when nobody wins", "bankroll"]]
)
def test_a_right_server_passes_every_scenario(quirks):
    assert faults("high stakes", *quirks) == {}


@pytest.mark.parametrize(
    ("quirk", "scenario", "cause"),
    [
        ("limit is off by one", "bet-limit", "the limit is too low"),
        ("the highest bet needs a pair", "highest-bet", "a pair is asked for"),
        ("equal bets let all in", "highest-bet", "who have bet less"),
        ("equal bets split", "highest-bet", "the cards must decide"),
        ("compares text", "winners", "compared as text"),
    ],
)
def test_a_slip_fails_its_own_scenario(quirk, scenario, cause):
    found = faults("high stakes", quirk)
    assert list(found) == [scenario] and cause in found[scenario].finding.cause


def test_a_server_of_the_other_rule_fails():
    assert list(faults()) == ["bet-limit", "highest-bet"]
    assert faults("high stakes", rule="original")["winners"].status == "failed"
