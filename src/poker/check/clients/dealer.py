"""The server's end of a checked client's connection."""

from collections import deque

import trio

from gamehall.check.scoresheet import Failed
from gamehall.check.verdicts import MAX_ENTRIES, Entry, Finding, entry
from gamehall.net.connection import Connection
from poker.wire.protocol import EXTENSIONS, ROOM_COMMANDS

_MAX_UNFINISHED = 4096


class Silence(Exception):
    """The client has sent nothing at all."""


class Dealer:
    def __init__(self, connection: Connection, patience: float) -> None:
        self.connection = connection
        self.transcript: deque[Entry] = deque(maxlen=MAX_ENTRIES)
        self.has_sent = False  # The client has sent anything at all.
        self._patience = patience
        self._unread = b""
        self._joining_own_room: list[str] = []  # Many a client does that unasked.
        self._began = trio.current_time()

    def note(self, sender: str, receiver: str, text: str) -> None:
        self.transcript.append(
            entry(trio.current_time() - self._began, sender, receiver, text.encode())
        )

    def send(self, text: str) -> None:
        self.connection.send(text.encode())
        self.note("server", "client", text.removesuffix("\n"))

    def failure(self, expected: str, happened: str, cause: str) -> Failed:
        return Failed(
            Finding(
                expected=expected, happened=happened, cause=cause, transcript=list(self.transcript)
            )
        )

    async def expect(self, line: str) -> None:
        """Wait for `line`, and leave it unanswered. Other well-formed commands get an answer."""
        expected = f"the line {line}"
        with trio.move_on_after(self._patience):
            while (words := (await self._next_line(expected)).split()) != line.split():
                verb = words[0] if words else "HELLO"
                is_wrong = verb == line.split()[0] and words != self._joining_own_room
                if is_wrong or verb not in (*ROOM_COMMANDS, *EXTENSIONS):
                    cause = "the command's word, its fields or their order are wrong"
                    raise self.failure(expected, f"it sent: {' '.join(words)[:200]}", cause)
                if words:
                    self.send("OK\n" if verb in ROOM_COMMANDS else "ERROR unknown command\n")
            if words[0] == "CREATE_ROOM":
                self._joining_own_room = ["JOIN_ROOM", words[1]]
            return
        if self._unread:
            raise self.failure(
                expected,
                f"it sent {self._unread[:80]!r} and no newline",
                "every command must end with \\n",
            )
        raise Silence(expected)

    async def _next_line(self, expected: str) -> str:
        while b"\n" not in self._unread and len(self._unread) < _MAX_UNFINISHED:
            if not (data := await self.connection.read()):
                self.note("client", "", "closes the connection")
                raise self.failure(
                    expected,
                    "it closed the connection",
                    "it has crashed or given up; see its output",
                )
            self.has_sent = True
            self._unread += data
        line, _, self._unread = self._unread.partition(b"\n")
        self.note("client", "server", text := line.decode(errors="replace"))
        return text
