"""A student's bot at the board: its process, its clock, and the lines that go to and fro.

A bot is started when it is first asked, so its start never slows its opponent. Its clock begins
when it has begun to read. After a fault it is stopped, and started again for the next round,
since nobody could tell a late answer from the next one.
"""

import contextlib
import math
import time
from collections.abc import AsyncIterator, Sequence

import trio

from gamehall.contest import faults
from gamehall.contest.clock import Clock, think_time
from gamehall.contest.outputs import PARTING_TIME, BotOutput, how_it_ended
from gamehall.contest.results import NOT_BUILT, NOT_STARTED, RoundFault
from gamehall.errors import lone_errors_unwrapped
from gamehall.games.rounds import COLUMN_OF_KIND
from gamehall.games.seats import Answer, Faulted, Question
from gamehall.games.settings import OwnMatchSettings
from gamehall.launch.launcher import Built, Launcher
from gamehall.launch.pausing import Pauser, watch
from gamehall.launch.piping import PipedBot, open_piped_bot
from gamehall.launch.processes import Cores
from gamehall.submissions.files import Unusable
from gamehall.text import printable

MAX_LINE = 16 * 1024  # Bytes, where a move has at most 200 characters.
_READS_AT_ONCE = 64  # Then other tasks get their turn, even if a bot prints white space for ever.
_SAMPLE_SIZE = 200  # Characters of a wrong line that are kept.
_START_POLL = 0.002
STDERR_HINT = "standard output is only for moves; print everything else to standard error"
FLUSH_HINT = "if the bot did answer, check that it flushes its output"
NEWLINE_HINT = "an answer must end with a newline"


class Lines:
    """A bot's output, line by line. Empty lines are left out."""

    def __init__(self, bot: PipedBot) -> None:
        self._stdout = bot.stdout
        self._buffer = b""
        self.ended = False

    @property
    def unread(self) -> str:
        return self._buffer.decode("utf-8-sig", errors="replace").strip()

    @property
    def is_too_long(self) -> bool:
        return len(self._buffer) > MAX_LINE and b"\n" not in self._buffer

    @property
    def is_ready(self) -> bool:
        """There is a whole line, or none will come."""
        return b"\n" in self._buffer or self.ended or self.is_too_long

    def read(self) -> None:
        """Take what has arrived, up to the first whole line, whose stamp is then the socket's."""
        for _ in range(_READS_AT_ONCE):
            data = None if self.is_ready else self._stdout.read_stamped()
            if data is None:
                return
            self.ended = not data
            self._buffer = (self._buffer + data).lstrip()

    async def next(self, deadline: float) -> str | None:
        """We look after the deadline too: the line may have come in time while we were busy."""
        while not self.is_ready:
            with trio.move_on_at(deadline) as waiting:
                await self._stdout.readable()
            self.read()
            if waiting.cancel_called:
                break
        line, newline, rest = self._buffer.partition(b"\n")
        if not newline:
            return None
        self._buffer = rest.lstrip()
        return line.decode("utf-8-sig", errors="replace").strip()


class Run:
    """One start of a bot."""

    def __init__(self, bot: PipedBot) -> None:
        self.bot = bot
        self.lines = Lines(bot)
        self.pauser = Pauser(bot.process)
        self.answers = 0
        self.stop = trio.Event()
        self.stopped = trio.Event()


class BotSeat:
    def __init__(
        self,
        player: int,
        built: Built,
        launcher: Launcher,
        settings: OwnMatchSettings,
        cores: Cores,
        nursery: trio.Nursery,
    ) -> None:
        self.output = BotOutput(built, launcher.settings.max_output)
        self.run: Run | None = None
        self.was_asked = False
        self.last_line = b""  # The last question, as it was sent.
        self._player = player
        self._built = built
        self._launcher = launcher
        self._settings = settings
        self._cores = cores
        self._nursery = nursery
        self._round = 0
        self._clock = Clock(0, 0)

    async def answer(self, question: Question) -> Answer:
        settings, self.was_asked = self._settings, True
        if question.round != self._round:
            self._round = question.round
            self._clock = Clock(settings.move_time, settings.bank)
        run = self.run or await self._start()
        run.lines.read()
        if run.answers and run.lines.unread:
            detail = "it wrote more than one line for a move"
            raise self._fault(faults.INVALID_INPUT, detail, run.lines.unread, STDERR_HINT)
        self.last_line = question.as_line(settings.move_time, self._clock.bank)
        run.pauser.release()
        run.bot.send(self.last_line)
        if not run.answers:
            await self._until_reading(run)
        line, seconds = await self._timed_line(run)
        run.pauser.hold()
        if line not in question.legal:
            detail = f"'{printable(line, 60)}' is not one of the legal moves"
            raise self._fault(faults.INVALID_MOVE, detail, line, _hint(line, question.legal))
        run.answers += 1
        self._clock.charge(seconds)
        return Answer(line, round(seconds, 6))

    async def end_input(self, patience: float = PARTING_TIME) -> None:
        """Tell it that the match is over, and give it that long to end."""
        if self.run is not None:
            self.run.pauser.release()
            self.run.bot.end_input()
            with trio.move_on_after(patience):
                await self.run.bot.process.ended()

    async def stop(self) -> None:
        run, self.run = self.run, None
        if run is not None:
            run.stop.set()
            await run.stopped.wait()

    async def _start(self) -> Run:
        if self._built.problem is not None:
            raise self._absence(NOT_BUILT, self._built.problem)
        try:
            run: Run = await self._nursery.start(self._keep_running)
        except Unusable as error:
            raise self._absence(NOT_STARTED, str(error)) from None
        self.run = run
        return run

    async def _keep_running(self, task_status: trio.TaskStatus[Run]) -> None:
        """Each run has a task of its own, since a match's bots come and go in any order."""
        async with open_piped_bot(self._launcher, self._built, cores=self._cores) as bot:
            run = Run(bot)
            task_status.started(run)
            async with trio.open_nursery() as nursery:
                nursery.start_soon(watch, {self._player: run.pauser})
                await run.stop.wait()
                nursery.cancel_scope.cancel()
        self.output.add_run(bot.process)
        run.stopped.set()

    async def _until_reading(self, run: Run) -> None:
        """Where the system does not tell when that is, its first answer has `start_time` more."""
        start_time = self._launcher.settings.start_time
        deadline = math.inf if self._settings.no_clock else trio.current_time() + start_time
        while True:
            is_late = trio.current_time() > deadline
            run.lines.read()
            has_read = run.bot.has_read()
            if has_read or (run.lines.is_ready and run.lines.unread):
                return
            if run.lines.ended:
                await how_it_ended(run.bot.process)
                run.bot.require_own_end()
                ending = run.bot.process.ending or "closed its output"
                step = "answered" if has_read is None else "read its input"
                raise self._absence(NOT_STARTED, f"It {ending} before it {step}.")
            if is_late and has_read is None:
                return
            if is_late:
                problem = f"It did not read its standard input within {start_time:g} s."
                raise self._absence(NOT_STARTED, problem)
            await trio.sleep(_START_POLL)

    async def _timed_line(self, run: Run) -> tuple[str, float]:
        asked_at, asked = time.time(), trio.current_time()
        allowance = math.inf if self._settings.no_clock else self._clock.allowance
        line = await run.lines.next(deadline=asked + allowance)
        if line is None:
            raise await self._no_line(run, allowance)
        waited = trio.current_time() - asked
        seconds = think_time(asked_at=asked_at, arrived_at=run.bot.stdout.arrival, waited=waited)
        if seconds > allowance:
            raise self._fault(faults.TIME, faults.lateness(allowance, seconds), line)
        return line, seconds

    async def _no_line(self, run: Run, allowance: float) -> Faulted:
        unread = run.lines.unread
        if run.lines.is_too_long:
            detail = f"it wrote more than {MAX_LINE:,} bytes without a newline"
            return self._fault(faults.INVALID_INPUT, detail, unread, STDERR_HINT)
        if run.lines.ended:
            ending = await how_it_ended(run.bot.process)
            run.bot.require_own_end()
            detail = "its output ended where a move was due"
            return self._fault(faults.DISCONNECTED, detail, unread, ending)
        hint = None
        if unread:
            hint = NEWLINE_HINT
        elif not run.answers:
            hint = FLUSH_HINT
        return self._fault(faults.TIME, faults.lateness(allowance, None), unread, hint)

    def _fault(self, kind: str, detail: str, received: str, hint: str | None = None) -> Faulted:
        fault = RoundFault(
            player=self._player,
            kind=kind,
            column=COLUMN_OF_KIND[kind],
            detail=detail,
            hint=hint,
            received=received[:_SAMPLE_SIZE] or None,
        )
        return Faulted(fault)

    def _absence(self, column: str, problem: str) -> Faulted:
        detail = faults.ABSENCES[column]
        fault = RoundFault(
            player=self._player, kind="absent", column=column, detail=detail, hint=problem
        )
        return Faulted(fault)


@contextlib.asynccontextmanager
async def open_bot_seat(
    player: int,
    built: Built,
    launcher: Launcher,
    settings: OwnMatchSettings,
    cores: Cores = frozenset(),
) -> AsyncIterator[BotSeat]:
    """At the end nothing of the bot is left, and the seat's `output` is complete."""
    with lone_errors_unwrapped():
        async with trio.open_nursery() as nursery:
            seat = BotSeat(player, built, launcher, settings, cores, nursery)
            yield seat
            await seat.stop()


def likely_meant(line: str, legal: Sequence[str]) -> str | None:
    """The legal move from which `line` differs only in quotes, brackets, case or spaces."""

    def bare(text: str) -> str:
        return "".join(text.casefold().split()).strip("\"'[]")

    return next((move for move in legal if bare(move) == bare(line)), None)


def evident_mistake(line: str, legal: Sequence[str]) -> str | None:
    """A hint, if the illegal answer `line` itself shows what went wrong."""
    meant = likely_meant(line, legal)
    if meant is not None:
        return f"write the move exactly as it is in `legal`, and without quotes: {meant}"
    if line in ("None", "null", "undefined"):
        return "the function that chooses the move has returned nothing; look for a missing return"
    if any(line.removesuffix(move).endswith((": ", "> ", "? ")) for move in legal):
        return f'write no prompt or label before the move, as input("...") does; {STDERR_HINT}'
    return None


def _hint(line: str, legal: Sequence[str]) -> str:
    usual = f"answer with one of the strings in `legal`; {STDERR_HINT}"
    return evident_mistake(line, legal) or usual
