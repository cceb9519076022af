"""One connection to the checked server. It sends one command at a time and keeps all it hears."""

import contextlib
import math
from collections import defaultdict, deque
from collections.abc import Awaitable, Callable

import trio

from gamehall.check.verdicts import MAX_ENTRY_TEXT, Entry, entry
from poker.check.conversation import Conversation
from poker.check.messages import (
    AnswerMessage,
    DealMessage,
    Flaw,
    Message,
    ResultMessage,
    Splitter,
    parse,
)

MAX_LINES = 10_000  # Over twice what the most games bring. Past it the server is flooding us.
NEWLINE_WAIT = 1.0  # After so long, the server's first message is taken to have no newline.
_BROKEN = (trio.BrokenResourceError, trio.ClosedResourceError)

# Says why a line got no answer, given what has come of one.
Explainer = Callable[["CheckClient", str, bytes], Awaitable[Exception]]


class CheckClient:
    def __init__(
        self,
        conversation: Conversation,
        stream: trio.abc.HalfCloseableStream,
        explain: Explainer | None,
        on_input: Callable[["CheckClient", Entry], None],
    ) -> None:
        self.conversation = conversation
        self.name = chr(ord("A") + len(conversation.logs) % 26)
        self.entries: list[Entry] = []
        conversation.logs.append(self.entries)
        self.inbox: defaultdict[str, deque[DealMessage | ResultMessage]] = defaultdict(
            deque
        )  # By room.
        self.rooms: set[str] = set()  # Those that it has created or asked to join.
        self.unanswered: Entry | None = None
        self.has_been_answered = False
        self.ended = False  # The server has closed.
        self.reading = trio.CancelScope()
        self._seen, self._explain, self._on_input = conversation.observations, explain, on_input
        self._stream = stream
        self._splitter = Splitter()
        self._answer: AnswerMessage | None = None
        self._is_leaving = False  # A server may take the end of input for a bad line.

    async def ask(self, command: str, room: str, amount: object = "") -> AnswerMessage:
        if command in ("CREATE_ROOM", "JOIN_ROOM"):
            self.rooms.add(room)
        line = f"{command} {room} {amount}".rstrip()
        answer = await self.attempt(line.encode() + b"\n", self._seen.settings.answer_time)
        if answer is None:
            assert self._explain is not None
            raise await self._explain(self, line, self._splitter.rest)
        return answer

    async def attempt(self, data: bytes, patience: float) -> AnswerMessage | None:
        """Send `data`, and return its answer if one comes."""
        self._answer = None
        await self.send(data)
        await self.conversation.until(lambda: self._answer is not None or self.ended, patience)
        return self._answer

    async def send(self, data: bytes) -> None:
        self.unanswered = self._record(self.name, "server", data.removesuffix(b"\n"))
        with trio.move_on_after(self._seen.settings.answer_time), contextlib.suppress(*_BROKEN):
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
            await self.conversation.until(lambda: self.ended, 1.0)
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
                    unterminated = self._seen.has_newlines is False
                    for line in self._splitter.feed(data or b"", unterminated=unterminated):
                        self._take(line)
                    self.conversation.wake()
            flooded = len(self.entries) >= MAX_LINES
            self._record("server", "", b"never stops writing" if flooded else b"closes")
            self.ended = True
            self.conversation.wake()

    async def _receive(self) -> bytes | None:
        """`None` when the server has turned out to write no newlines."""
        seen = self._seen
        in_doubt = seen.has_newlines is None and self._splitter.rest
        patience = min(NEWLINE_WAIT, seen.settings.answer_time / 2) if in_doubt else math.inf
        with trio.move_on_after(patience):
            data = bytes(await self._stream.receive_some())
            if b"\n" in data and seen.has_newlines is None:
                seen.has_newlines = True
            return data
        seen.has_newlines = False
        return None

    def _take(self, line: bytes) -> None:
        heard = self._record("server", self.name, line)
        message, flaw = parse(line[: 2 * MAX_ENTRY_TEXT].decode(errors="replace"), heard.time)
        if message is not None:
            flaw = self._file(message) or flaw
        if not self._is_leaving:
            self.conversation.audit(heard, flaw, understood=message is not None)

    def _file(self, message: Message) -> Flaw | None:
        if not isinstance(message, AnswerMessage):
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
        self.entries.append(entry(self._seen.now(), sender, receiver, text))
        if sender != "server":
            self._on_input(self, self.entries[-1])
        return self.entries[-1]
