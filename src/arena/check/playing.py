"""Playing one trial, with the same referee as any other match. It ends at the bot's first fault."""

from collections.abc import Callable, Set
from dataclasses import dataclass, field
from random import Random

import msgspec
import trio

from arena.check import opponents
from arena.check.tap import Exchange, Tap
from arena.check.trials import Plan, Trial
from arena.match import faults
from arena.match.faults import EndOfInput
from arena.match.greeting import greet
from arena.match.local import local_seat
from arena.match.match import Match
from arena.match.referee import Referee, Round
from arena.match.results import Fault, FaultKind, RoundRecord, other
from arena.match.seat import Seat
from arena.rules.position import Cell, Position, Turn
from arena.settings import MatchSettings
from gamehall.check.verdicts import Entry
from gamehall.launch.meeting import StartedBot
from gamehall.net.connection import Connection

# Longer than the server's, so that a bot on a busy machine still reads `error` alone.
_ERROR_GAP = 0.5
_SPLITTING_TIME = 2.0  # Added to the limits while messages trickle, which is not the bot's time.
_DYING_TIME = 1.0  # For a bot that has closed its connection to print why.


@dataclass
class Played:
    trial: Trial
    problem: str | None = None  # Why the bot did not connect.
    rounds: list[RoundRecord] = field(default_factory=list)  # The last has the `fault`, if any.
    fault: Fault | None = None
    question: str = "init"  # What the fault was an answer to.
    exchanges: list[Exchange] = field(default_factory=list)
    transcript: list[Entry] = field(default_factory=list)
    ending: str | None = None  # How the process ended, if it did.
    status: int | None = None
    output: str = ""
    is_over: bool = False

    @property
    def has_ended_well(self) -> bool:
        return self.is_over and self.problem is None and self.fault is None


def stale_after(stale: Set[Cell], record: RoundRecord) -> set[Cell]:
    """The cells that a bot which never clears its board takes to be excluded after `record`."""
    stood_on = {*record.starts, *(turn.step for turn in record.turns)}
    return (set(stale) - stood_on) | {turn.exclusion for turn in record.turns[:-1]}


class _ArrangingReferee(Referee):
    def __init__(self, settings: MatchSettings, trial: Trial) -> None:
        super().__init__(settings, (trial.bot_id == 1, trial.bot_id == 2))
        self._trial = trial

    def begin_round(self) -> Round:
        round_ = super().begin_round()
        if self._trial.starts:
            bot, opponent = self._trial.starts[round_.number - 1]
            round_.starts = (bot, opponent) if self._trial.bot_id == 1 else (opponent, bot)
            first, second = round_.starts[round_.first - 1], round_.starts[2 - round_.first]
            round_.position = Position.of(self._trial.size, me=first, opponent=second)
        return round_


async def play(
    trial: Trial, bot: StartedBot, clock: MatchSettings, on_progress: Callable[[Played], None]
) -> Played:
    """Of `clock`, only the times and `newline` count. `on_progress` is called before each round."""
    played = Played(trial, bot.problem)
    if bot.connection is not None and bot.process is not None:
        delay = _SPLITTING_TIME if trial.transit == "split" else 0
        settings = msgspec.structs.replace(
            clock,
            size=trial.size,
            rounds=len(trial.plans),
            error_gap=_ERROR_GAP,
            move_time=clock.move_time + delay,
            ack_time=clock.ack_time + delay,
        )
        run = _TrialRun(played, settings)
        await run.play(bot, on_progress)
        tap = run.tap
        with trio.move_on_after(_patience(played, settings)):
            await bot.process.ended()
        played.ending, played.status = bot.process.ending, bot.process.status
        if played.ending is not None:
            tap.note("bot", played.ending)
        played.exchanges, played.transcript = tap.exchanges, list(tap.transcript)
    played.output = bot.output.text()
    played.is_over = True
    return played


def _patience(played: Played, settings: MatchSettings) -> float:
    if played.fault is None:
        return settings.ack_time if played.trial.awaits_exit else 0
    return _DYING_TIME if played.fault.kind is FaultKind.DISCONNECTED else _DYING_TIME / 10


class _TrialRun:
    def __init__(self, played: Played, settings: MatchSettings) -> None:
        self._played = played
        self._trial = played.trial
        self._settings = settings
        self._random = Random(0)
        self._stale: set[Cell] = set()
        self._opponent: opponents.Opponent = opponents.retreat

    def _seat_for(self, connection: Connection) -> Seat:
        self.tap = Tap(connection, self._trial.transit)
        return Seat(self.tap, self._trial.bot_id, self._settings)

    async def play(self, bot: StartedBot, on_progress: Callable[[Played], None]) -> None:
        bot_id = self._trial.bot_id
        seat, self._played.fault = await greet(bot, self._seat_for)
        if self._played.fault is not None:
            return
        rival = await local_seat(self._choose, other(bot_id), self._settings, name="checker")
        match = Match(0, (seat, rival) if bot_id == 1 else (rival, seat), self._settings)
        match.referee = _ArrangingReferee(self._settings, self._trial)
        for plan in self._trial.plans:
            self._played.exchanges = self.tap.exchanges
            on_progress(self._played)
            self._played.fault = await self._play_round(match, plan)
            if self._played.fault is not None:
                self._played.question = self.tap.exchanges[-1].question
                return
        await match.conclude()

    async def _choose(self, position: Position) -> Turn:
        return self._opponent(position)

    async def _play_round(self, match: Match, plan: Plan) -> Fault | None:
        self._prepare(plan)
        record = await match.play_round() or self._walked_out(match)
        self._played.rounds.append(record)
        self._stale = stale_after(self._stale, record)
        if plan == "spoil" and self.tap.has_spoilt:
            return None
        return next((each for each in record.faults if each.player == self._trial.bot_id), None)

    def _prepare(self, plan: Plan) -> None:
        special: dict[Plan, opponents.Opponent] = {
            "hem": opponents.Hemming(self._random, self._stale),
            "corner": opponents.corner,
            "steer": opponents.steer,
            "blunder": opponents.blunder,
        }
        self._opponent = special.get(plan, opponents.retreat)
        if plan == "spoil":
            self.tap.spoil_next_turn()

    def _walked_out(self, match: Match) -> RoundRecord:
        """A match excuses a bot that closes on its opponent's fault. The checker does not."""
        match.referee.begin_round()
        fault = faults.unexpected(self._trial.bot_id, EndOfInput(), b"", asked="start")
        return match.referee.end_round(fault)
