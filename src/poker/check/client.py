"""One connection to the checked server. It sends one command at a time and keeps all it hears."""

import contextlib
import math
from collections import defaultdict, deque
from typing import TYPE_CHECKING

import trio

from poker.check.messages import Answer, Deal, Flaw, Message, Result, Splitter, parse
from shared.verdicts import MAX_ENTRY_TEXT, Entry, entry

if TYPE_CHECKING:
    from poker.check.party import Party

MAX_LINES = 10_000  # Over twice what the most games bring. Past it the server is flooding us.
NEWLINE_WAIT = 1.0  # After so long, the server's first message is taken to have no newline.
_BROKEN = (trio.BrokenResourceError, trio.ClosedResourceError)


class Client:
    def __init__(self, party: "Party", name: str, stream: trio.abc.HalfCloseableStream) -> None:
        self.party = party
        self.name = name
        self.entries: list[Entry] = []
        self.inbox: defaultdict[str, deque[Deal | Result]] = defaultdict(deque)  # By room.
        self.rooms: set[str] = set()  # Those that it has created or asked to join.
        self.unanswered: Entry | None = None
        self.has_been_answered = False
        self.ended = False  # The server has closed.
        self.reading = trio.CancelScope()
        self._session = party.session
        self._stream = stream
        self._splitter = Splitter()
        self._answer: Answer | None = None
        self._is_leaving = False  # A server may take the end of input for a bad line.

    async def ask(self, command: str, room: str, amount: object = "") -> Answer:
        if command in ("CREATE_ROOM", "JOIN_ROOM"):
            self.rooms.add(room)
        line = f"{command} {room} {amount}".rstrip()
        answer = await self.attempt(line.encode() + b"\n", self._session.settings.answer_time)
        if answer is None:
            raise await self.party.no_answer(self, line, self._splitter.rest)
        return answer

    async def attempt(self, data: bytes, patience: float) -> Answer | None:
        """Send `data`, and return its answer if one comes."""
        self._answer = None
        await self.send(data)
        await self.party.until(lambda: self._answer is not None or self.ended, patience)
        return self._answer

    async def send(self, data: bytes) -> None:
        self.unanswered = self._record(self.name, "server", data.removesuffix(b"\n"))
        with trio.move_on_after(self._session.settings.answer_time), contextlib.suppress(*_BROKEN):
            await self._stream.send_all(data)

    async def close(self) -> None:
        """Read to the end first, since some servers die of a reset."""
        try:
            if self.ended:
                return
            self._record(self.name, "", b"closes the connection")
            self._is_leaving = True
            with contextlib.suppress(*_BROKEN, trio.BusyResourceError):
                await self._stream.send_eof()
            await self.party.until(lambda: self.ended, 1.0)
        finally:
            await self._let_go()

    async def drop(self) -> None:
        """Close at once. If anything is unread, the server sees a reset."""
        self._record(self.name, "", b"drops the connection")
        await self._let_go()

    async def _let_go(self) -> None:
        self.reading.cancel()
        self.ended, self.unanswered = True, None
        await trio.aclose_forcefully(self._stream)

    async def read(self) -> None:
        with self.reading:
            with contextlib.suppress(*_BROKEN):
                while len(self.entries) < MAX_LINES and (data := await self._receive()) != b"":
                    unterminated = self._session.has_newlines is False
                    for line in self._splitter.feed(data or b"", unterminated=unterminated):
                        self._take(line)
                    self.party.wake()
            flooded = len(self.entries) >= MAX_LINES
            self._record("server", "", b"never stops writing" if flooded else b"closes")
            self.ended = True
            self.party.wake()

    async def _receive(self) -> bytes | None:
        """`None` when the server has turned out to write no newlines."""
        session = self._session
        in_doubt = session.has_newlines is None and self._splitter.rest
        patience = min(NEWLINE_WAIT, session.settings.answer_time / 2) if in_doubt else math.inf
        with trio.move_on_after(patience):
            data = bytes(await self._stream.receive_some())
            if b"\n" in data and session.has_newlines is None:
                session.has_newlines = True
            return data
        session.has_newlines = False
        return None

    def _take(self, line: bytes) -> None:
        heard = self._record("server", self.name, line)
        message, flaw = parse(line[: 2 * MAX_ENTRY_TEXT].decode(errors="replace"), heard.time)
        if message is not None:
            flaw = self._file(message) or flaw
        if not self._is_leaving:
            self.party.audit(heard, flaw, understood=message is not None)

    def _file(self, message: Message) -> Flaw | None:
        if not isinstance(message, Answer):
            if message.room not in self.rooms:
                return Flaw(
                    "announcements only about a room that the client has joined",
                    "the server tells every connection, or leaves out the room's name",
                )
            self.inbox[message.room].append(message)
        elif self.unanswered is None:
            return Flaw(
                "one answer to each command",
                "a handler goes on after it has answered; look for a missing return or else",
            )
        else:
            self._answer, self.unanswered, self.has_been_answered = message, None, True
        return None

    def _record(self, sender: str, receiver: str, text: bytes) -> Entry:
        self.entries.append(entry(self._session.now(), sender, receiver, text))
        if sender != "server":
            self._session.note_input(self, self.entries[-1])
        return self.entries[-1]
