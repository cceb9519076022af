"""Browsers as clients of a game.

Each gets one end of a socket pair, and the game's own gate gets the other. So the game cannot tell
it from a TCP client. A line from the game is a text frame, and a frame is a line to the game.

With a `key`, the pair outlives the websocket for a while. A page that comes back with that key,
and with the count of the frames that it has `seen`, gets the rest.
"""

import contextlib
import socket
from collections import deque
from collections.abc import Iterator

import trio

from gamehall.lifecycle import contained
from gamehall.net.connection import Connection
from gamehall.web.feed import text_frame
from gamehall.web.http import HttpError, Request, whole_number
from gamehall.web.section import Door
from gamehall.web.spectator import Spectator

OVER, TAKEN_OVER = 4000, 4001  # Close codes. A page that will not come back sends OVER.
MAX_FRAME = 128 * 1024  # Above each game's own limit, so that the game gives the refusal.
_MAX_KEPT = 128 * 1024  # Bytes of the latest lines, for a page that has missed them.
_KEY_LENGTHS = range(20, 101)  # Whoever guesses a key sees that player's cards.


class _Visit:
    def __init__(self, game: Connection) -> None:
        self.game = game
        self.browser: Spectator | None = None
        self.patience = trio.CancelScope()
        self._frames: deque[bytes] = deque()
        self._count = self._size = 0

    async def relay(self) -> None:
        unread = b""
        with self.patience:
            while data := await self.game.read():
                *lines, unread = (unread + data).split(b"\n")
                for line in lines:
                    self._pass_on(line)
        if unread:
            self._pass_on(unread)
        if self.browser is not None:
            self.browser.dismiss("the game has closed the connection")

    def since(self, seen: int) -> list[bytes] | None:
        first = len(self._frames) - (self._count - seen)
        return list(self._frames)[first:] if 0 <= first <= len(self._frames) else None

    def _pass_on(self, line: bytes) -> None:
        self._frames.append(frame := bytes(text_frame(line.decode(errors="replace"))))
        self._count, self._size = self._count + 1, self._size + len(frame)
        while self._size > _MAX_KEPT:
            self._size -= len(self._frames.popleft())
        if self.browser is not None:
            self.browser.deliver(frame)


class Visits:
    def __init__(self, away_time: float) -> None:
        self._away_time = away_time
        self._kept: dict[tuple[str, str], _Visit] = {}

    async def serve(self, browser: Spectator, request: Request, opening: bytes, door: Door) -> None:
        key = request.segments[1], request.query.get("key", "")
        visit: _Visit | None = None

        @contextlib.contextmanager
        def attending() -> Iterator[None]:
            nonlocal visit
            if (visit := self._find(key, request, door, browser)) is None:
                browser.dismiss("that connection has ended", OVER)
                yield
                return
            if visit.browser is not None:
                visit.browser.dismiss("the connection goes on elsewhere", TAKEN_OVER)
            visit.browser, visit.patience.deadline = browser, float("inf")
            try:
                yield
            finally:
                if visit.browser is browser:
                    visit.browser = None
                    may_return = key[1] and browser.close_code != OVER
                    visit.patience.relative_deadline = self._away_time * bool(may_return)

        def hear(message: str | bytes) -> None:
            if visit is not None and visit.browser is browser:
                data = message.encode() if isinstance(message, str) else message
                visit.game.send(data + b"\n")

        await browser.attend(opening, attending, hear, MAX_FRAME)

    def _find(
        self, key: tuple[str, str], request: Request, door: Door, browser: Spectator
    ) -> _Visit | None:
        if (visit := self._kept.get(key)) is None:
            return None if "seen" in request.query else self._begin(key, request.address, door)
        if (missed := visit.since(whole_number(request.query.get("seen", "")) or 0)) is None:
            visit.patience.cancel()
            return None
        for frame in missed:
            browser.deliver(frame)
        return visit

    def _begin(self, key: tuple[str, str], address: str, door: Door) -> _Visit | None:
        try:
            ours, theirs = socket.socketpair()
        except OSError:
            return None
        visit = _Visit(Connection(ours, door.nursery))
        if key[1]:
            self._kept[key] = visit
        door.nursery.start_soon(self._keep, key, visit)
        door.admit(theirs, address)
        return visit

    async def _keep(self, key: tuple[str, str], visit: _Visit) -> None:
        with contextlib.closing(visit.game), contained("visit"):
            try:
                await visit.relay()
            finally:
                self._kept.pop(key, None)


def check_key(request: Request) -> None:
    if "key" in request.query and len(request.query["key"]) not in _KEY_LENGTHS:
        raise HttpError(400, "key must be 20 to 100 random characters")
