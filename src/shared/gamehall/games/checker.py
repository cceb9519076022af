"""Checking one bot. It plays a few short matches, each of which changes one thing.

A fault is then looked into, to tell apart the mistakes that look the same to a referee.
"""

import contextlib
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import trio

from gamehall.check.scoresheet import Hindered, NotObserved, Scoresheet
from gamehall.check.verdicts import MAX_ENTRIES, Entry, Finding, Verdict, entry, last_lines
from gamehall.contest import faults
from gamehall.contest.game import CheckResult
from gamehall.contest.results import RoundFault
from gamehall.games.bot_seat import (
    NEWLINE_HINT,
    BotSeat,
    Run,
    evident_mistake,
    likely_meant,
    open_bot_seat,
)
from gamehall.games.refereeing import begin_round
from gamehall.games.rules_process import RulesProcess
from gamehall.games.scenarios import SCENARIOS
from gamehall.games.seats import Answer, Faulted, LevelSeat, Question, Seat, some_moves
from gamehall.games.settings import OwnMatchSettings
from gamehall.launch.cores import Slots
from gamehall.launch.launcher import Built, Launcher

EXIT_TIME = 5.0  # For a bot to end after its input has.
LAST_WORDS_TIME = 1.0  # After a fault, for a line that would explain it.
_SETTLING_TIME = 0.003  # After an answer, for a second line that should not come.
_MOST_MOVES = 60  # Of the bot in one round. A bot that uses its time must not take all day.
_MOST_LINES = 200  # That are read after a fault.


class _Trial(NamedTuple):
    scenario: str  # What it is the first to ask of the bot.
    rounds: Sequence[int]  # Their numbers. The bot is player 0 in the odd ones.
    has_opening: bool = False


_TRIALS = (
    _Trial("legal-moves", [1]),
    _Trial("either-side", [2]),
    _Trial("fresh-round", [1, 2, 3]),
    _Trial("openings", [1], has_opening=True),
)


class _Blame(NamedTuple):
    scenario: str
    happened: str
    cause: str = ""  # If it is known better than the scenario's usual one.


class _WatchedSeat:
    """Keeps the questions and the transcript of one start of the bot."""

    def __init__(self, seat: BotSeat) -> None:
        self.seat = seat
        self.questions: list[Question] = []
        self.transcript: list[Entry] = []
        self._began = trio.current_time()

    async def answer(self, question: Question) -> Answer:
        self.questions.append(question)
        asked, line_before = trio.current_time() - self._began, self.seat.last_line
        try:
            answer = await self.seat.answer(question)
        finally:
            if self.seat.last_line is not line_before:
                self.transcript.append(entry(asked, "referee", "bot", self.seat.last_line.strip()))
        self.note(answer.move)
        await trio.sleep(_SETTLING_TIME)
        return answer

    def note(self, line: str) -> None:
        self.transcript.append(
            entry(trio.current_time() - self._began, "bot", "referee", line.encode())
        )


@dataclass
class Checker:
    settings: OwnMatchSettings
    opening_moves: int
    rules: RulesProcess
    launcher: Launcher
    program: Built
    sheet: Scoresheet
    has_answered: bool = False

    async def check(self, slots: Slots) -> CheckResult:
        """Each start of the bot takes one of `slots`."""
        verdicts = await self._try_all(slots)
        never_answers = self.sheet.has_finding("flushes") and not self.has_answered
        return CheckResult(verdicts, never_answers=never_answers)

    async def _try_all(self, slots: Slots) -> list[Verdict]:
        for trial in _TRIALS:
            if trial.has_opening and not self.opening_moves:
                reason = NotObserved("a game with dice has none")
                self.sheet.not_observed(trial.scenario, reason)
                continue
            async with slots:
                went_well = await self._try(trial)
            if went_well:
                continue
            hindered = Hindered("another fault came first")
            if trial.scenario in ("legal-moves", "either-side"):
                return self.sheet.verdicts(hindered)
            if not self.sheet.has_finding(trial.scenario):
                self.sheet.not_observed(trial.scenario, hindered)
        return self.sheet.verdicts(NotObserved("no player moved twice in a row"))

    async def _try(self, trial: _Trial) -> bool:
        """Whether the bot made no fault."""
        async with self._open_seat() as seat:
            watched = _WatchedSeat(seat)
            fault = await self._play(trial, watched)
            if fault is None or len(watched.questions) > 1:
                self.has_answered = True
            if fault is None:
                self._note_success(trial, watched.questions)
                if trial is _TRIALS[0] and seat.run is not None:
                    await self._judge_exit(seat, seat.run)
                return True
            picture = await self.rules.show()
            blame = await _blame(fault, watched)
            await seat.stop()
        blame = await self._narrowed(blame, trial, watched.questions)
        self._note_failure(blame, watched, picture)
        return False

    def _open_seat(self) -> contextlib.AbstractAsyncContextManager[BotSeat]:
        return open_bot_seat(1, self.program, self.launcher, self.settings)

    async def _play(self, trial: _Trial, watched: _WatchedSeat) -> RoundFault | None:
        seed = _TRIALS.index(trial)
        seats: dict[int, Seat] = {1: watched, 2: LevelSeat(self.rules, None, seed)}
        for number in trial.rounds:
            opening_moves = self.opening_moves if trial.has_opening else 0
            round_ = await begin_round(self.rules, number, seed, opening_moves)
            most_questions = len(watched.questions) + _MOST_MOVES
            while not round_.is_over and len(watched.questions) < most_questions:
                await round_.play_move(seats)
            if round_.faults:
                return round_.faults[0]
        return None

    def _note_success(self, trial: _Trial, questions: Sequence[Question]) -> None:
        if questions:
            for scenario in ("starts", "flushes", "only-moves", "keeps-running", "in-time"):
                self.sheet.passed(scenario)
        if any(each.moves_again for each in questions):
            self.sheet.passed("moving-again")
        self.sheet.passed(trial.scenario)

    async def _judge_exit(self, seat: BotSeat, run: Run) -> None:
        await seat.end_input(EXIT_TIME)
        process = run.bot.process
        if process.status == 0:
            self.sheet.passed("exits")
            return
        await process.outlast_shutdown()
        happened = f"It was still running {EXIT_TIME:g} s after its input had ended."
        if process.ending:
            happened = f"When its input ended, it {process.ending}."
        finding = Finding(
            expected="It ends by itself, with status 0.",
            happened=happened,
            cause=SCENARIOS["exits"].cause,
            output=last_lines(process.output.text()),
        )
        self.sheet.failed("exits", finding)

    async def _narrowed(self, blame: _Blame, trial: _Trial, questions: list[Question]) -> _Blame:
        """An illegal move or a crash may come from the one thing that is new to the bot."""
        if blame.cause or blame.scenario not in ("legal-moves", "keeps-running"):
            return blame
        *earlier, last = questions
        is_first_repeat = last.moves_again and not any(each.moves_again for each in earlier)
        if is_first_repeat and not self.sheet.has_passed("moving-again"):
            if blame.scenario == "keeps-running" and len(earlier) == 1:
                return blame  # It may just as well answer one line and leave.
            return _Blame("moving-again", f"It had to move again. {blame.happened}")
        if trial.scenario == "fresh-round":
            this_round = [each for each in questions if each.round == last.round]
            if len(this_round) == len(questions) or not await self._answers_afresh(this_round):
                return blame
            added = f"That was in round {last.round}. Started anew, it answers the same lines well."
            return _Blame("fresh-round", f"{blame.happened} {added}")
        if trial is _TRIALS[0]:
            return blame
        return _Blame(trial.scenario, blame.happened)

    async def _answers_afresh(self, questions: Sequence[Question]) -> bool:
        async with self._open_seat() as seat:
            try:
                for question in questions:
                    await seat.answer(question)
            except Faulted:
                return False
        return True

    def _note_failure(self, blame: _Blame, watched: _WatchedSeat, picture: str) -> None:
        scenario = SCENARIOS[blame.scenario]
        needed = scenario.needs
        while needed is not None:  # It has come so far.
            self.sheet.passed(needed)
            needed = SCENARIOS[needed].needs
        has_started = blame.scenario != "starts"
        expected = "It reads a line of JSON from its standard input."
        if has_started:
            expected = (
                f"One line with one of the legal moves: {some_moves(watched.questions[-1].legal)}"
            )
        finding = Finding(
            expected=expected,
            happened=blame.happened,
            cause=blame.cause or ("" if self.program.problem else scenario.cause),
            transcript=watched.transcript[-MAX_ENTRIES // 5 :] if has_started else (),
            picture=picture if has_started else "",
            output=last_lines(watched.seat.output.text()),
        )
        self.sheet.failed(blame.scenario, finding)


async def _blame(fault: RoundFault, watched: _WatchedSeat) -> _Blame:
    """The bot is still running, and what it does next shows the cause."""
    run, legal = watched.seat.run, watched.questions[-1].legal
    if fault.is_absence or run is None:
        return _Blame("starts", str(fault.hint))
    if fault.received:
        watched.note(fault.received)
    happened = f"{fault.detail[0].upper()}{fault.detail[1:]}."
    if fault.kind == faults.DISCONNECTED:
        return _Blame("keeps-running", f"{happened} {fault.hint or ''}".strip())
    run.pauser.release()
    if fault.kind == faults.TIME:
        return await _blame_silence(fault, run, watched.seat, legal, happened)
    line = (fault.received or "").partition("\n")[0].strip()
    if fault.kind == faults.INVALID_INPUT:
        if any(line in each.legal for each in watched.questions):
            return _Blame("moving-again", f"It wrote a second move, '{line}', for one line.")
        return _Blame("only-moves", f"After its move it also wrote '{line}'.")
    if not likely_meant(line, legal) and await _legal_line_follows(run, legal):
        return _Blame("only-moves", f"It wrote '{line}' before its move.")
    # A move may be missing only for one side or in a later round, and that says more.
    is_first_answer = len(watched.questions) == 1 and watched.questions[0].you == 0
    cause = evident_mistake(line, legal) if is_first_answer or likely_meant(line, legal) else None
    return _Blame("legal-moves", happened, cause or "")


async def _blame_silence(
    fault: RoundFault, run: Run, seat: BotSeat, legal: Collection[str], happened: str
) -> _Blame:
    if fault.hint == NEWLINE_HINT:
        return _Blame("flushes", f"It wrote '{fault.received}', and no newline.", NEWLINE_HINT)
    if run.answers or fault.received or await _legal_line_follows(run, legal):
        return _Blame("in-time", happened)
    await seat.end_input(LAST_WORDS_TIME)
    if await _legal_line_follows(run, legal):
        return _Blame("flushes", "Its answer came only when its input had ended.")
    cause = f"it never writes its move, or does not flush it. Or {SCENARIOS['in-time'].cause}"
    return _Blame("flushes", happened, cause)


async def _legal_line_follows(run: Run, legal: Collection[str]) -> bool:
    deadline = trio.current_time() + LAST_WORDS_TIME
    for _ in range(_MOST_LINES):
        line = await run.lines.next(deadline)
        if line is None or line in legal:
            return line is not None
    return False
