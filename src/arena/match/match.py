"""One referee over two seats, run by one task.

The owner calls `play_round` while `can_play`, stores the result, and only then calls `conclude`.
Where people play, it does that inside `until_forfeit`, and calls `settle_forfeit` afterwards.
"""

import time
from typing import Literal

import trio

from arena.match.observer import Observer
from arena.match.recovery import Cue, Recovery
from arena.match.referee import Referee, Round
from arena.match.results import Fault, MatchRecord, RoundRecord, other
from arena.match.seat import Seat
from arena.match.turns import Turns
from arena.settings import MatchSettings
from arena.wire import protocol

_LAST_ANSWER_TIME = 3.0  # Seconds for a bot to finish the turn during which its opponent gave up.


class Match:
    __slots__ = (
        "_forfeit",
        "_last_error",
        "_wronged",
        "ended",
        "id",
        "interrupted",
        "observer",
        "players",
        "referee",
        "seats",
        "started",
        "status",
        "until_forfeit",
    )

    def __init__(
        self,
        match_id: int,
        seats: tuple[Seat, Seat],
        settings: MatchSettings,
        observer: Observer | None = None,
    ) -> None:
        """Both `seats` have acknowledged `init`. The first is player 1."""
        self.id = match_id
        self.players = (seats[0].name or "player 1", seats[1].name or "player 2")
        self.referee = Referee(settings.seeded(), (seats[0].clocked, seats[1].clocked))
        self.observer = observer
        self.started = time.time()
        self.ended: float | None = None
        self.status: Literal["running", "finished", "aborted"] = "running"
        self.until_forfeit = trio.CancelScope()
        self._forfeit: Fault | None = None
        self.seat(seats)
        if observer is not None:
            observer.match_started(self)

    def seat(self, seats: tuple[Seat, Seat]) -> None:
        """Also lets an `interrupted` match go on with bots that were started again."""
        self.seats = seats
        for player, seat in enumerate(seats, start=1):
            seat.match_id, seat.player, seat.observer = self.id, player, self.observer
        self.interrupted = False  # A bot has closed on its opponent's fault.
        self._wronged: int | None = None  # The player whose opponent faulted in the last round.
        self._last_error: float | None = None  # When it went out, until its gap has passed.

    @property
    def can_play(self) -> bool:
        return self.referee.rounds_left > 0 and not self.interrupted

    def record(self) -> MatchRecord:
        referee, finished = self.referee, self.status == "finished"
        return MatchRecord(
            id=self.id,
            players=self.players,
            settings=referee.settings,
            started=self.started,
            ended=self.ended,
            status=self.status,
            score=(referee.score[0], referee.score[1]),
            winner=referee.leader if finished else None,
            unplayed=referee.rounds_left if finished else 0,
        )

    async def play_round(self) -> RoundRecord | None:
        """The next round, or `None` if the match turns out to be `interrupted`."""
        await self.let_error_pass()
        round_ = self.referee.begin_round()
        if self.observer is not None:
            self.observer.round_started(self)
        faults = await self._start(round_)
        if self._wronged_bot_has_left(faults):
            self.referee.cancel_round()
            self.interrupted = True
            return None
        if not faults and (fault := await Turns(self.seats, round_, self).play()):
            faults = [fault]
        for fault in faults:
            await self._announce(fault)
        self._wronged = other(faults[0].player) if len(faults) == 1 else None
        record = self.referee.end_round(*faults)
        if self.observer is not None:
            self.observer.round_ended(self, record)
        return record

    def forfeit(self, fault: Fault) -> None:
        """Stop the play at once, whoever's turn it is. Only the first call counts."""
        if self._forfeit is None:
            self._forfeit = fault
            self.until_forfeit.cancel()

    async def settle_forfeit(self) -> RoundRecord | None:
        """The round that a forfeit has ended, if there was anything left to lose."""
        if self._forfeit is None or not self.can_play:
            return None
        if (round_ := self.referee.round) is None:
            self.referee.begin_round()
            if self.observer is not None:
                self.observer.round_started(self)
        elif (mover := self.seats[round_.mover - 1]).clocked and not mover.is_person:
            # A bot expects `error` after its answer, and might read it together with `over`.
            await mover.reply_by(trio.current_time() + _LAST_ANSWER_TIME, move_expected=True)
        for seat in self.seats:
            seat.recovery = Recovery.IN_STEP  # No late answer is worth waiting for any more.
        await self._announce(self._forfeit)
        record = self.referee.end_round(self._forfeit)
        if self.observer is not None:
            self.observer.round_ended(self, record)
        return record

    def decide(self) -> MatchRecord:
        """End the match with the score that it has. The bots learn of it in `conclude`."""
        self.status, self.ended = "finished", time.time()
        return self.record()

    async def conclude(self) -> None:
        """Send `over`, and close."""
        if self.status == "running":
            self.decide()
        await self.let_error_pass()
        winner = self.referee.leader
        for seat in self.seats:
            seat.tell(protocol.over_message(winner and seat.id_of(winner)))
        if self.observer is not None:
            self.observer.match_ended(self)
        await self._part()

    def abort(self) -> RoundRecord | None:
        """Stop without a result. Returns what there is of the round in play."""
        self.status, self.ended = "aborted", time.time()
        unfinished = self.referee.abort_round()
        if self.observer is not None:
            self.observer.match_ended(self)
        return unfinished

    def close(self) -> None:
        for seat in self.seats:
            seat.link.close()

    async def _part(self) -> None:
        try:
            async with trio.open_nursery() as nursery:
                nursery.start_soon(self.seats[0].link.finish)
                await self.seats[1].link.finish()
        finally:
            self.close()

    async def _start(self, round_: Round) -> list[Fault]:
        for seat, cells in zip(self.seats, (round_.starts, round_.starts[::-1]), strict=True):
            seat.drop_garbled_input()
            seat.ask(protocol.start_message(*cells))
        answers = [await seat.acknowledgement("start") for seat in self.seats]
        return [answer for answer in answers if isinstance(answer, Fault)]

    def _wronged_bot_has_left(self, faults: list[Fault]) -> bool:
        """Bots made for the original server may exit on any `error`, and that must cost nothing."""
        return any(
            fault.player == self._wronged and not self.seats[fault.player - 1].read_ahead()
            for fault in faults
        )

    async def _announce(self, fault: Fault) -> None:
        if self._last_error is not None:
            await self.let_error_pass()
        for seat in self.seats:
            seat.read_ahead()
            seat.recover(Cue.ERROR_AFTER_ANSWER if seat.has_spoken_ahead else Cue.ERROR_IN_SILENCE)
            seat.tell(protocol.error_message(fault.message, seat.id_of(fault.player)))
        self._last_error = trio.current_time()

    async def let_error_pass(self) -> None:
        """`error` has no answer, so only time keeps it apart from the next message."""
        if self._last_error is None:
            await trio.lowlevel.checkpoint()  # Bots that answer ahead never make the task wait.
            return
        settings, quiet_since = self.referee.settings, self._last_error
        for seat in self.seats:
            if seat.owes_late_answer:
                await seat.await_late_answer(self._last_error + settings.ack_time)
                quiet_since = trio.current_time()
        await trio.sleep_until(quiet_since + settings.error_gap)
        for seat in self.seats:
            seat.take_error_acknowledgement()
        self._last_error = None
