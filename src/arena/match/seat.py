"""One bot as the server sees it: its input as a sequence of replies, read only on demand."""

import math
import time
from typing import Protocol

import trio

from arena.match import faults
from arena.match.faults import EndOfInput, Reply
from arena.match.observer import Observer
from arena.match.recovery import TRANSITIONS, Cue, Recovery
from arena.match.results import Fault, other
from arena.settings import MatchSettings
from arena.wire import protocol
from arena.wire.framing import SAMPLE_SIZE, Framer, Unreadable
from arena.wire.protocol import Acknowledgement, ClientError, Move
from gamehall.contest.clock import think_time

_MAX_READS_AT_ONCE = 256  # A bot that never stops writing must not hold up the others.
_END_OF_INPUT = EndOfInput()


class Link(Protocol):
    """The way to a bot: a `Connection`, or a built-in bot in this process."""

    arrival: float

    def send(self, data: bytes) -> None: ...
    async def readable(self) -> None: ...
    def read_stamped(self) -> bytes | None: ...
    async def finish(self) -> None: ...
    def close(self) -> None: ...


class Seat:
    __slots__ = (
        "_asked_at",
        "_clock",
        "_framer",
        "_terminator",
        "asked",
        "buffer",
        "clocked",
        "id",
        "is_away",
        "is_person",
        "link",
        "match_id",
        "name",
        "observer",
        "player",
        "received",
        "recovery",
        "settings",
        "table",
    )

    def __init__(
        self,
        link: Link,
        bot_id: int,
        settings: MatchSettings,
        *,
        observer: Observer | None = None,
        clocked: bool = True,
        newline: bool = False,
    ) -> None:
        """`newline` gives this bot newlines even if the match's settings do not."""
        self.link = link
        self.id = bot_id  # What `init` tells it, which need not be its `player`.
        self.name = self.table = ""
        self.clocked = clocked
        self.is_person = False
        self.is_away = False  # A person has left the page, and may come back.
        self.observer = observer
        self.match_id: int | None = None
        self.player = bot_id
        self.received = b""  # The text of the last reply.
        self.recovery = Recovery.IN_STEP
        self.asked = 0.0  # Trio's time of the last question.
        self._asked_at = 0.0  # The same moment on the wall clock, which arrival stamps use.
        self._clock = trio.lowlevel.current_clock()  # Quicker than `trio.current_time`.
        self.settings = settings
        self._terminator = b"\n" if newline or settings.newline else b""
        self._framer = Framer(max_size=settings.max_message, max_depth=settings.max_nesting)
        self.buffer = self._framer.buffer

    def id_of(self, player: int) -> int:
        """The id by which this bot knows `player`."""
        return self.id if player == self.player else other(self.id)

    def recover(self, cue: Cue) -> bool:
        """Follow `cue`. False if it means nothing in the present state."""
        following = TRANSITIONS[self.recovery].get(cue)
        self.recovery = following or self.recovery
        return following is not None

    def tell(self, message: bytes) -> None:
        self.link.send(message + self._terminator)
        if self.observer is not None:
            self.observer.sent(self, message)

    def ask(self, message: bytes) -> None:
        self.link.send(message + self._terminator)
        # After the send: if the server is paused between the two, the bot gains and never loses.
        self._asked_at = time.time()
        self.asked = self._clock.current_time()
        if self.observer is not None:
            self.observer.sent(self, message)

    def seconds_used(self) -> float:
        """From the last question to the arrival of the last reply."""
        waited = self._clock.current_time() - self.asked
        return think_time(asked_at=self._asked_at, arrived_at=self.link.arrival, waited=waited)

    @property
    def ack_time(self) -> float:
        return self.settings.ack_time if self.clocked and not self.settings.no_clock else math.inf

    @property
    def unread(self) -> bytes:
        return bytes(self.buffer[:SAMPLE_SIZE])

    async def greet(self) -> Fault | None:
        """Send `init` and take the acknowledgement, with the name and table in it."""
        self.ask(protocol.init_message(self.settings.size, self.id))
        answer = await self.acknowledgement("init")
        if isinstance(answer, Fault):
            return answer
        self.name, self.table = answer.name, answer.table
        return None

    async def acknowledgement(self, asked: str) -> Acknowledgement | Fault:
        while (reply := await self.reply_by(self.asked + self.ack_time)) is not None:
            if not isinstance(reply, EndOfInput) and self.seconds_used() > self.ack_time:
                self.received = b""
                break
            late = self.recover(Cue.LATE_ANSWER)
            if isinstance(reply, Acknowledgement):
                return reply
            if not (late and isinstance(reply, Move | ClientError)):
                return faults.unexpected(self.player, reply, self.received, asked=asked)
        newline = bool(self._terminator)
        return faults.unconfirmed(
            self.player, self.ack_time, self.unread, asked=asked, newline=newline
        )

    async def reply_by(self, deadline: float, *, move_expected: bool = False) -> Reply | None:
        """The next reply. One that lies in the socket at the deadline still counts."""
        if (reply := self.buffered_reply(move_expected=move_expected)) is not None:
            return reply
        with trio.move_on_at(deadline):
            while True:
                await self.link.readable()
                if (reply := self.read_reply(move_expected=move_expected)) is not None:
                    return reply
        return self.read_reply(move_expected=move_expected)

    def read_reply(self, *, move_expected: bool) -> Reply | None:
        """Read until a reply is complete or the socket is empty. No reply may be buffered."""
        while data := self.link.read_stamped():
            if not self.buffer and len(data) <= self.settings.max_message:
                answer = protocol.plain_answer(data)
                if answer is not None:
                    self.received = data
                    if self.observer is not None:
                        self.observer.received(self, data.strip())
                    return answer
            self._framer.feed(data)
            if (reply := self.buffered_reply(move_expected=move_expected)) is not None:
                return reply
        if data is None:
            return None
        self.received = self.unread.strip()
        return _END_OF_INPUT

    def buffered_reply(self, *, move_expected: bool) -> Reply | None:
        if not self.buffer:
            return None
        reply: Reply
        try:
            if (frame := self._framer.take()) is None:
                return None
            self.received = frame
            reply = protocol.parse_answer(frame, move_expected=move_expected)
        except Unreadable as error:
            reply, self.received = error.with_traceback(None), error.sample
            self.recover(Cue.UNREADABLE)
            self._framer.clear()
        if self.observer is not None:
            self.observer.received(self, self.received)
        return reply

    def read_ahead(self) -> bool:
        """Buffer what has arrived, without judging it. False once the input has ended."""
        while self.can_read_ahead:
            if not (data := self.link.read_stamped()):
                return data is None
            self._framer.feed(data)
        return True

    @property
    def can_read_ahead(self) -> bool:
        return len(self.buffer) <= self.settings.max_message

    @property
    def has_spoken_ahead(self) -> bool:
        return self._framer.has_content()

    def drop_garbled_input(self) -> None:
        """After something unreadable, nobody can tell where the next message begins."""
        if self.recover(Cue.START):
            self._framer.clear()
            for _ in range(_MAX_READS_AT_ONCE):
                if not self.link.read_stamped():
                    break

    def take_error_acknowledgement(self) -> None:
        """Remove an OK that has come since `error`, lest it pass for the answer to `start`."""
        if self.recovery in (Recovery.OK_NEXT, Recovery.LATE):
            self.read_ahead()
            if (frame := self._framer.peek()) and protocol.is_acknowledgement(frame):
                self.buffered_reply(move_expected=False)
                self.recover(Cue.STRAY_OK)

    @property
    def owes_late_answer(self) -> bool:
        return Cue.LATE_ANSWER in TRANSITIONS[self.recovery]

    async def await_late_answer(self, deadline: float) -> None:
        while self.owes_late_answer:
            if (reply := await self.reply_by(deadline, move_expected=True)) is None:
                self._framer.clear()  # An answer that was begun and never finished.
                return
            if not (isinstance(reply, Acknowledgement) and self.recover(Cue.STRAY_OK)):
                self.recover(Cue.LATE_ANSWER)
