"""The turns of one round: the move path.

One cancel scope guards all of them. Its deadline is left alone while it is earlier than the
mover's, and renewed when it fires early, which is far cheaper than a scope for every turn.
"""

import math

import trio

from arena.match import faults
from arena.match.faults import EndOfInput, Reply
from arena.match.observer import MatchView
from arena.match.recovery import Cue, Recovery
from arena.match.referee import Round
from arena.match.results import Fault
from arena.match.seat import Link, Seat
from arena.rules.position import IllegalTurn
from arena.wire import protocol
from arena.wire.protocol import Acknowledgement, Move
from gamehall.net.pump import pump

_IN_STEP = Recovery.IN_STEP  # Looking up a member of an enum is slow enough to show.


class Turns:
    __slots__ = (
        "_alarm",
        "_alarm_time",
        "_allowance",
        "_deadline",
        "_fault",
        "_match",
        "_over",
        "_round",
        "_seat",
        "_seats",
    )

    def __init__(self, seats: tuple[Seat, Seat], round_: Round, match: MatchView) -> None:
        """`match` is only for the seats' observer to look at."""
        self._seats, self._match = seats, match
        self._round = round_
        self._alarm = trio.CancelScope()
        self._alarm_time = math.inf
        self._over = False
        self._fault: Fault | None = None

    async def play(self) -> Fault | None:
        """Play until someone is stuck, or until the fault that is returned."""
        self._ask(protocol.FIRST_MOVE)
        self._judge_all(self._seat.buffered_reply(move_expected=True))
        while not self._over:
            self._alarm_time = self._deadline
            with trio.move_on_at(self._deadline) as self._alarm:
                await pump(self._seat.link, self._read)
            if not self._over and trio.current_time() >= self._deadline:
                self._read_once_more()
        return self._fault

    def _read(self) -> Link | None:
        """Returns the link of whoever owes the next answer."""
        seat = self._seat
        reply = seat.read_reply(move_expected=True)
        if type(reply) is Move and (seconds := seat.seconds_used()) <= self._allowance:
            self._play(reply, seconds)  # As `_judge` would, without the calls.
            if self._over or not self._seat.buffer:
                return None if self._over else self._seat.link
            reply = self._seat.buffered_reply(move_expected=True)
        self._judge_all(reply)
        return None if self._over else self._seat.link

    def _judge_all(self, reply: Reply | None) -> None:
        """Judge `reply`, and after it any answers that were sent ahead."""
        while reply is not None:
            self._judge(reply)
            reply = None if self._over else self._seat.buffered_reply(move_expected=True)

    def _ask(self, message: bytes) -> None:
        index = self._round.mover - 1
        seat = self._seat = self._seats[index]
        if seat.observer is not None:
            seat.observer.turn_started(self._match)
        seat.ask(message)
        self._allowance = self._round.clocks[index].allowance
        deadline = self._deadline = seat.asked + self._allowance
        # A bot off the clock may be thinking in this very task, so no alarm may interrupt it.
        if deadline < self._alarm_time or deadline == math.inf != self._alarm_time:
            self._alarm.deadline = self._alarm_time = deadline

    def _read_once_more(self) -> None:
        """The answer may have come in time while the server was busy."""
        seat = self._seat
        if (reply := seat.read_reply(move_expected=True)) is not None:
            self._judge_all(reply)
        else:
            seat.recover(Cue.TIME_LOSS)
            self._end(faults.out_of_time(seat.player, self._allowance, seat.unread, took=None))

    def _judge(self, reply: Reply) -> None:
        seat = self._seat
        seconds = seat.seconds_used()
        if type(reply) is Move and seconds <= self._allowance:
            self._play(reply, seconds)
        elif isinstance(reply, Acknowledgement) and seat.recover(Cue.STRAY_OK):
            pass
        elif seconds > self._allowance and not isinstance(reply, EndOfInput):
            self._end(faults.out_of_time(seat.player, self._allowance, seat.received, took=seconds))
        else:
            self._end(faults.unexpected(seat.player, reply, seat.received, asked="move"))

    def _play(self, move: Move, seconds: float) -> None:
        seat, round_, turn = self._seat, self._round, move.turn
        if seat.recovery is not _IN_STEP:
            seat.recover(Cue.TURN)
        try:
            round_.play(turn, seconds)
        except IllegalTurn as why:
            self._end(faults.illegal(round_.mover, round_.position, turn, why, seat.received))
            return
        if seat.observer is not None:
            seat.observer.turn_played(self._match)
        if round_.position.outcome() is None:
            self._ask(move.relayed)
        else:
            self._over = True

    def _end(self, fault: Fault) -> None:
        self._over, self._fault = True, fault
