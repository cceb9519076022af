"""One connection to a server: a command at a time, each matched with its answer."""

import contextlib
from collections import deque
from collections.abc import AsyncIterator, Callable

import trio

from gamehall.errors import GamehallError, lone_errors_unwrapped
from gamehall.net.dial import dial
from gamehall.text import printable
from poker.client.events import Event, UnknownLine, parse_event
from poker.rules.refusal import Refused
from poker.wire.framing import LineReader
from poker.wire.protocol import GREETING, REPLACED

_MAX_LINE = 64 * 1024  # A page of ROOMS can take 14 KiB.
_DRAIN_TIME = 1.0
_TURNED_AWAY = ("ERROR server full", "ERROR too many from one address")
_BROKEN = (trio.BrokenResourceError, trio.ClosedResourceError)


class ConnectionLost(GamehallError):
    """The server has gone, or has closed the connection."""


class NoAnswer(GamehallError):
    """A command was not answered in time. It may still have been obeyed."""


class _Request:
    def __init__(self, verb: str) -> None:
        self.verb = verb
        self.answer: str | None = None
        self.done = trio.Event()


class ServerConnection:
    def __init__(self, stream: trio.SocketStream, on_event: Callable[[Event], None]) -> None:
        self.extended = False  # The server has answered HELLO, so it answers every line.
        self.replaced = False  # Our account has logged in somewhere else.
        self.turned_away: str | None = None  # Why the server has no place for us.
        self.lost: str | None = None  # Why the connection has ended.
        self.ended = trio.Event()
        self.on_event = on_event
        self._stream = stream
        self._turn = trio.Lock()
        self._unanswered: deque[_Request] = deque()

    async def request(self, line: str, timeout: float) -> str:
        """Send `line`, and return what follows `OK` in its answer."""
        async with self._turn:
            request = _Request(line.split()[0].upper())
            with trio.move_on_after(timeout) as wait:
                if self.lost is None:
                    self._unanswered.append(request)
                    await self._send(line, wait.deadline)
                    await request.done.wait()
            if request.answer is None:
                raise self._failure(request, timeout)
        verdict, *rest = request.answer.split(maxsplit=1)
        if verdict != "OK":
            raise Refused(printable("".join(rest)) or "refused without a reason")
        return "".join(rest)

    async def _read_all(self) -> None:
        """Hand out answers and events until the connection ends."""
        reader = LineReader(_MAX_LINE)
        try:
            with contextlib.suppress(*_BROKEN):
                while True:
                    data = await self._stream.receive_some()
                    for line in reader.feed(data):
                        self._take(line.decode(errors="replace").strip() if line else "(too long)")
                    if not data:
                        return
        finally:
            self.lost = self._why_closed()
            self.ended.set()
            while self._unanswered:
                self._unanswered.popleft().done.set()

    async def _close(self) -> None:
        """Drain first: closing with unread data sends a reset, which kills some servers."""
        with trio.move_on_after(_DRAIN_TIME, shield=True), contextlib.suppress(*_BROKEN):
            with contextlib.suppress(trio.BusyResourceError):  # A command is stuck half sent.
                await self._stream.send_eof()
            while await self._stream.receive_some():
                pass
        await trio.aclose_forcefully(self._stream)

    async def _send(self, line: str, deadline: float) -> None:
        # Shielded, because a command that is waited for must have gone out, and in one piece.
        with trio.CancelScope(deadline=deadline, shield=True), contextlib.suppress(*_BROKEN):
            await self._stream.send_all(f"{line}\n".encode(errors="replace"))

    def _failure(self, request: _Request, timeout: float) -> GamehallError:
        if self.lost is not None:
            return ConnectionLost(self.lost)
        if not self.extended:  # Such a server may ignore a command for good.
            self._unanswered.clear()
        return NoAnswer(f"The server did not answer {request.verb} within {timeout:g} s.")

    def _take(self, line: str) -> None:
        if line.startswith(_TURNED_AWAY):
            self.turned_away = f"The server turned us away ({printable(line[6:], 200)})."
        if line == GREETING:
            self.extended = True
            if not self._unanswered or self._unanswered[0].verb != "HELLO":
                return  # We had given up waiting for it.
        if line == REPLACED:
            self.replaced = True
        elif line.split()[:1] not in (["OK"], ["ERROR"]):
            self.on_event(parse_event(line))
        elif self._unanswered:
            request = self._unanswered.popleft()
            request.answer = line
            request.done.set()
        else:
            self.on_event(UnknownLine(line))

    def _why_closed(self) -> str:
        if self.replaced:
            return "This account has logged in somewhere else."
        return self.turned_away or "The server closed the connection."


@contextlib.asynccontextmanager
async def open_link(
    host: str, port: int, on_event: Callable[[Event], None]
) -> AsyncIterator[ServerConnection]:
    link = ServerConnection(await dial(host, port, start_with="poker serve"), on_event)
    try:
        async with open_background() as nursery:
            nursery.start_soon(link._read_all)
            yield link
    finally:
        await link._close()


@contextlib.asynccontextmanager
async def open_background() -> AsyncIterator[trio.Nursery]:
    """A nursery whose tasks end with the block, and that leaves a single error unwrapped."""
    with lone_errors_unwrapped():
        async with trio.open_nursery() as nursery:
            yield nursery
            nursery.cancel_scope.cancel()
