"""From the played trials to a verdict for each scenario."""

from collections import Counter
from collections.abc import Sequence

from arena.check import findings, habits
from arena.check.blame import REUSED_CELL, Condition, blame, successes, think_times
from arena.check.playing import Played
from arena.check.scenarios import SCENARIOS
from arena.settings import MatchSettings
from gamehall.check.scoresheet import Hindered, NotObserved, Scoresheet
from gamehall.check.verdicts import Finding, Verdict, last_lines
from gamehall.text import counted

BASICS = ("starts", "handshake", "legal-turns", "in-time")  # Nothing can be tried without these.


def verdicts_of(sheet: Scoresheet) -> list[Verdict]:
    failed = [name for name in SCENARIOS if sheet.has_finding(name)]
    if basic := [name for name in failed if name in BASICS]:
        return sheet.verdicts(Hindered(f"{basic[0]} failed"))
    hindered = any(not SCENARIOS[name].only_warns for name in failed)
    return sheet.verdicts(
        NotObserved("another fault came first" if hindered else "no round brought it about")
    )


def judge_absence(sheet: Scoresheet, problem: str, output: str, *, connecting: bool) -> None:
    """The bot did not build, or did not connect."""
    if not connecting:
        cause = "see the compiler's output" if output else "the folder needs a correct bot.toml"
    elif "did not connect" in problem:
        cause = SCENARIOS["starts"].cause
    elif output:
        cause = "it fails as it starts; see its output"
    else:
        cause = "the command is wrong, or the program ends without connecting"
    expected = "the bot builds, starts and connects to the server"
    output = "\n".join(output.splitlines()[:30]) if not connecting else last_lines(output)
    sheet.failed("starts", Finding(expected=expected, happened=problem, cause=cause, output=output))


def judge_need_for_newlines(sheet: Scoresheet, without: Played) -> None:
    assert without.fault is not None
    sheet.failed(
        "no-newlines",
        Finding(
            expected=f"an answer to {without.question} as soon as its closing }} has arrived",
            happened=f"{without.fault.detail}; with a newline after each message it answers",
            cause=SCENARIOS["no-newlines"].cause,
            transcript=without.transcript,
        ),
    )


def judge_trials(sheet: Scoresheet, all_played: Sequence[Played], clock: MatchSettings) -> None:
    for played in all_played:
        if played.problem is not None:
            judge_absence(sheet, played.problem, played.output, connecting=True)
    sheet.passed("starts")
    for scenario, slip in blame(all_played, clock.move_time).items():
        sheet.failed(scenario, findings.finding(scenario, slip))
    met = Counter(condition for played in all_played for condition in successes(played))
    for scenario in {condition.scenario for condition in met}:
        if scenario != "fresh-board" or REUSED_CELL in met:
            sheet.passed(scenario, _note(scenario, met))
    if met[Condition("legal-turns")]:
        slowest = max((each for played in all_played for each in think_times(played)), default=0)
        sheet.passed("in-time", f"its slowest turn took {slowest:.3f} s")
    _judge_exit(sheet, all_played, clock)
    _judge_habits(sheet, all_played)


def _note(scenario: str, met: Counter[Condition]) -> str:
    if scenario == "sizes":
        sizes = sorted(int(str(each.variant)) for each in met if each.scenario == "sizes")
        return "K = " + ", ".join(map(str, sizes))
    if scenario in ("single-step", "lost-position", "last-exclusion"):
        return counted(met[Condition(scenario)], "time")
    return counted(met[Condition(scenario)], "round") if scenario == "legal-turns" else ""


def _judge_exit(sheet: Scoresheet, all_played: Sequence[Played], clock: MatchSettings) -> None:
    finished = [each for each in all_played if each.trial.awaits_exit and each.has_ended_well]
    for played in sorted(finished, key=lambda each: each.status is None):
        if played.status == 0:
            sheet.passed("exits")
            continue
        crashed = played.status is not None
        finding = Finding(
            expected="the bot exits with status 0 when over has come",
            happened=f"it {played.ending or f'still ran {clock.ack_time:g} s later'}",
            cause=(
                "over is not recognised, its winner is null, or the bot reads on after it"
                if crashed
                else SCENARIOS["exits"].cause
            ),
            transcript=played.transcript[-6:],
            output=last_lines(played.output),
        )
        sheet.failed("exits", finding, only_warns=crashed)


def _judge_habits(sheet: Scoresheet, all_played: Sequence[Played]) -> None:
    exchanges = habits.answered(all_played)
    for scenario, judge in habits.HABITS.items() if exchanges else ():
        if (finding := judge(exchanges)) is not None:
            sheet.failed(scenario, finding)
        elif any(exchange.question == "move" for exchange in exchanges):
            sheet.passed(scenario)
