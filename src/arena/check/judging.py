"""From the played trials to a verdict for each scenario."""

import re
from collections import Counter
from collections.abc import Sequence

from arena.check import findings, habits
from arena.check.blame import (
    NO_EXIT,
    REUSED_CELL,
    Condition,
    blame,
    successes,
    successes_before_no_exit,
    think_times,
)
from arena.check.playing import Played
from arena.check.scenarios import SCENARIOS
from arena.check.trials import Plan
from arena.settings import MatchSettings
from gamehall.check.scoresheet import Hindered, NotObserved, Scoresheet
from gamehall.check.verdicts import Finding, Verdict, last_lines
from gamehall.text import counted

BASICS = ("starts", "handshake", "legal-turns", "in-time")  # Nothing can be tried without these.
_BY_CHANCE = "no round brought it about"
# A right bot may slip past these situations by chance. Each has rounds that aim at it.
_AIMED_AT_BY: dict[str, Plan] = {
    "fresh-board": "hem",
    "single-step": "hem",
    "lost-position": "corner",
    "last-exclusion": "steer",
}
# A bot's input is empty. Python, Java and Kotlin say so, and others stop just after their prompt.
_READ_THE_KEYBOARD = re.compile(
    r"EOF when reading a line|NoSuchElementException.*\s+at \S*Scanner|ReadAfterEOF"
    r"|\A[^\n]*[:?>] \Z"
)


def verdicts_of(sheet: Scoresheet) -> list[Verdict]:
    failed = [name for name in SCENARIOS if sheet.has_failed(name)]
    if basic := [name for name in failed if name in BASICS]:
        return sheet.verdicts(Hindered(f"{basic[0]} failed"))
    if any(not SCENARIOS[name].only_warns for name in failed):
        return sheet.verdicts(Hindered("another fault came first"))
    return sheet.verdicts(NotObserved(_BY_CHANCE))


def judge_absence(sheet: Scoresheet, problem: str, output: str, *, connecting: bool) -> None:
    """The bot did not build, or did not connect."""
    if not connecting:
        # Without any output, `problem` names the cause already, such as a damaged archive.
        cause = "see the compiler's output" if output else ""
    elif _READ_THE_KEYBOARD.search(output):
        cause = (
            "it waits for the keyboard, but nobody types to a bot; "
            "it must connect to localhost on port 10000 without asking"
        )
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
    blamed = blame(all_played, clock.move_time)
    for scenario, slip in blamed.items():
        sheet.failed(scenario, findings.finding(scenario, slip))
    met = Counter(condition for played in all_played for condition in successes(played))
    if NO_EXIT.scenario in blamed:
        for played in all_played:
            met.update(successes_before_no_exit(played))
    del met[NO_EXIT]  # Its scenario passes only with the very last cell.
    for scenario in {condition.scenario for condition in met}:
        if scenario != "fresh-board" or REUSED_CELL in met:
            sheet.passed(scenario, _note(scenario, met))
    if met[Condition("legal-turns")]:
        slowest = max((each for played in all_played for each in think_times(played)), default=0)
        sheet.passed("in-time", f"its slowest turn took {slowest:.3f} s")
    _judge_exit(sheet, all_played, clock)
    _judge_habits(sheet, all_played)
    _note_chance(sheet, all_played)


def _note_chance(sheet: Scoresheet, all_played: Sequence[Played]) -> None:
    """If all rounds that aim at a situation were played out, no fault has hidden it."""
    for scenario, plan in _AIMED_AT_BY.items():
        aimed = [played for played in all_played if plan in played.trial.plans]
        is_judged = sheet.has_passed(scenario) or sheet.has_finding(scenario)
        if aimed and not is_judged and all(played.has_ended_well for played in aimed):
            sheet.not_observed(scenario, NotObserved(_BY_CHANCE))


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
