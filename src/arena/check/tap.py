"""The link to a checked bot. It keeps a transcript, and can disturb what passes through."""

import json
from collections import deque
from dataclasses import dataclass, field
from typing import Literal

import trio

from arena.wire.framing import Framer, Unreadable
from gamehall.check.verdicts import MAX_ENTRIES, Entry, entry
from gamehall.net.connection import Connection

Transit = Literal["whole", "split", "joined"]

_PIECE_GAP = 0.05  # Seconds in which a waiting bot reads one piece before the next comes.
_MAX_KEPT = 4096  # Bytes of one answer.
_SPOILT_TURN = b'{"move": [-1, -1], "exclude": [-1, -1]}'


@dataclass
class Exchange:
    """A message that asks for an answer, and all that the bot wrote before the next message."""

    question: str
    answer: bytes = b""
    size: int = 0
    reads: int = 0
    segments: int = 0  # Two quick writes are often one read, but still two TCP segments.
    transcript: list[Entry] = field(default_factory=list)  # Its last lines.


class Tap:
    def __init__(self, connection: Connection, transit: Transit) -> None:
        self.transcript: deque[Entry] = deque(maxlen=MAX_ENTRIES)
        self.exchanges: list[Exchange] = []
        self.has_spoilt = False
        self.arrival = 0.0
        self._connection = connection
        self._transit = transit
        self._began = trio.current_time()
        self._held = b""
        self._pieces: deque[bytes] = deque()
        self._current: Exchange | None = None
        self._segments = 0
        self._spoiling: Framer | None = None
        self._has_ended = False

    def note(self, who: str, text: str) -> None:
        self._record(who, "", text.encode())

    def spoil_next_turn(self) -> None:
        """A correct bot makes no errors, so one has to be made for it."""
        self._spoiling = Framer()

    def send(self, data: bytes) -> None:
        self._end_exchange()
        command = json.loads(data)["cmd"]
        if command in ("init", "start", "move"):
            self.exchanges.append(Exchange(command))
            self._current = self.exchanges[-1]
        if self._transit == "split":
            self._pieces += [data[:9], data[9:-2], data[-2:]]
        elif self._transit == "joined" and command == "error":
            self._held = data
        else:
            self._write(self._held + data)
            self._held = b""

    def _write(self, data: bytes) -> None:
        self._connection.send(data)
        self._record("server", "bot", data)

    async def _write_pieces(self) -> None:
        while self._pieces:
            await trio.sleep(_PIECE_GAP)
            self._write(self._pieces.popleft())

    async def readable(self) -> None:
        await self._write_pieces()
        await self._connection.readable()

    def read_stamped(self) -> bytes | None:
        while data := self._read():
            if self._spoiling is None or self.exchanges[-1].question != "move":
                return data
            if (spoilt := self._spoil(self._spoiling, data)) is not None:
                self._spoiling = None
                return spoilt
        return data

    def _read(self) -> bytes | None:
        data = self._connection.read_stamped()
        self.arrival = self._connection.arrival
        if data:
            self._record("bot", "server", data)
            if (exchange := self._current) is not None:
                exchange.answer = (exchange.answer + data)[:_MAX_KEPT]
                exchange.size += len(data)
                exchange.reads += 1
        elif data is not None and not self._has_ended:
            self._has_ended = True
            self.note("bot", "closes the connection")
        return data

    def _spoil(self, framer: Framer, data: bytes) -> bytes | None:
        framer.feed(data)
        try:
            if framer.take() is None:
                return None
        except Unreadable:
            return bytes(framer.buffer)  # That is the bot's own doing.
        self.has_spoilt = True
        self.note("checker", "replaces that turn with an illegal one, to cause an error")
        return _SPOILT_TURN

    def _end_exchange(self) -> None:
        before, self._segments = self._segments, self._connection.segments_received()
        if self._current is not None:
            self._current.segments = self._segments - before
            self._current.transcript = list(self.transcript)[-6:]
            self._current = None

    async def finish(self) -> None:
        await self._write_pieces()
        await self._connection.finish()

    def close(self) -> None:
        self._connection.close()

    def _record(self, sender: str, receiver: str, data: bytes) -> None:
        self.transcript.append(entry(trio.current_time() - self._began, sender, receiver, data))
