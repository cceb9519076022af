"""The turns of one round: the move path.

One cancel scope guards all of them. Its deadline is left alone while it is earlier than the
mover's, and renewed when it fires early, which is far cheaper than a scope for every turn.
"""

import math
from typing import TYPE_CHECKING

import trio

from arena import faults, protocol
from arena.faults import EndOfInput, Reply
from arena.protocol import Acknowledgement, Move
from arena.referee import Round
from arena.results import Fault
from arena.rules import IllegalTurn
from arena.seat import Link
from shared.net.poller import pump

if TYPE_CHECKING:
    from arena.match import Match


class Turns:
    __slots__ = (
        *("_match", "_round", "_seat", "_allowance", "_deadline", "_alarm", "_alarm_time"),
        *("_over", "_fault"),
    )

    def __init__(self, match: "Match", round_: Round) -> None:
        self._match = match
        self._round = round_
        self._alarm = trio.CancelScope()
        self._alarm_time = math.inf
        self._over = False
        self._fault: Fault | None = None

    async def play(self) -> Fault | None:
        """Play until someone is stuck, or until the fault that is returned."""
        self._ask(protocol.FIRST_MOVE)
        self._judge_all(self._seat.buffered_reply(True))
        while not self._over:
            self._alarm_time = self._deadline
            with trio.move_on_at(self._deadline) as self._alarm:
                await pump(self._seat.link, self._read)
            if not self._over and trio.current_time() >= self._deadline:
                self._read_once_more()
        return self._fault

    def _read(self) -> Link | None:
        """Returns the link of whoever owes the next answer."""
        self._judge_all(self._seat.read_reply(True))
        return None if self._over else self._seat.link

    def _judge_all(self, reply: Reply | None) -> None:
        """Judge `reply`, and after it any answers that were sent ahead."""
        while reply is not None:
            self._judge(reply)
            reply = None if self._over else self._seat.buffered_reply(True)

    def _ask(self, message: bytes) -> None:
        match, index = self._match, self._round.mover - 1
        if match.observer is not None:
            match.observer.turn_started(match)
        seat = self._seat = match.seats[index]
        seat.ask(message)
        self._allowance = self._round.clocks[index].allowance
        deadline = self._deadline = seat.asked + self._allowance
        # A bot off the clock may be thinking in this very task, so no alarm may interrupt it.
        if deadline < self._alarm_time or deadline == math.inf != self._alarm_time:
            self._alarm.deadline = self._alarm_time = deadline

    def _read_once_more(self) -> None:
        """The answer may have come in time while the server was busy."""
        seat = self._seat
        if (reply := seat.read_reply(True)) is not None:
            self._judge_all(reply)
        else:
            seat.owes_late_answer = True
            self._end(faults.out_of_time(seat.player, self._allowance, seat.unread, took=None))

    def _judge(self, reply: Reply) -> None:
        seat = self._seat
        seconds = seat.seconds_used()
        if type(reply) is Move and seconds <= self._allowance:
            seat.may_acknowledge_error = False
            self._play(reply, seconds)
        elif isinstance(reply, Acknowledgement) and seat.may_acknowledge_error:
            seat.may_acknowledge_error = False
        elif seconds > self._allowance and not isinstance(reply, EndOfInput):
            self._end(faults.out_of_time(seat.player, self._allowance, seat.received, took=seconds))
        else:
            self._end(faults.unexpected(seat.player, reply, seat.received, asked="move"))

    def _play(self, move: Move, seconds: float) -> None:
        match, round_, turn = self._match, self._round, move.turn
        try:
            round_.play(turn, seconds)
        except IllegalTurn as why:
            self._end(faults.illegal(round_.mover, round_.position, turn, why, self._seat.received))
            return
        if match.observer is not None:
            match.observer.turn_played(match)
        if round_.position.outcome() is None:
            self._ask(move.relayed)
        else:
            self._over = True

    def _end(self, fault: Fault) -> None:
        self._over, self._fault = True, fault
