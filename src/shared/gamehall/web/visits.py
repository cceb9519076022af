"""Browsers as clients of a game.

Each gets one end of a socket pair, and the game's own gate gets the other. So the game cannot tell
it from a TCP client. A line from the game is a text frame, and a frame is a line to the game.

With a `key`, the pair outlives the websocket for a while. A page that comes back with that key,
and with the count of the frames that it has `seen`, gets the rest. Meanwhile the game's `Presence`
knows that the player is away.
"""

import contextlib
import math
import socket
import time
from collections import deque
from collections.abc import Iterator

import trio

from gamehall.lifecycle import contained
from gamehall.net.connection import Connection
from gamehall.web.feed import text_frame
from gamehall.web.http import HttpError, Request, whole_number
from gamehall.web.section import Door, Ending, Presence
from gamehall.web.spectator import Spectator

OVER, TAKEN_OVER = 4000, 4001  # Close codes. A page that will not come back sends OVER.
MAX_FRAME = 128 * 1024  # Above each game's own limit, so that the game gives the refusal.
_MAX_KEPT = 128 * 1024  # Bytes of the latest lines, for a page that has missed them.
_KEY_LENGTHS = range(20, 101)  # Whoever guesses a key sees that player's cards.


class _Visit:
    def __init__(self, game: Connection, presence: Presence) -> None:
        self.game = game
        self.presence = presence
        self.ending: Ending = "closed"  # What it means if `patience` runs out.
        self._is_away = False
        self.browser: Spectator | None = None
        self.patience = trio.CancelScope()
        self._frames: deque[bytes] = deque()
        self._count = self._size = 0

    def be_present(self) -> None:
        self.patience.deadline = math.inf
        if self._is_away:
            self._is_away = False
            self.presence.back()

    def look_elsewhere(self) -> None:
        """The page is open and answers, so the connection is kept."""
        if not self._is_away or self.patience.deadline < math.inf:
            self._is_away, self.patience.deadline = True, math.inf
            self.presence.away(None)

    def await_return(self, seconds: float) -> None:
        """A wait that has begun is never made longer, since others have been told its end."""
        deadline = trio.current_time() + seconds
        if deadline < self.patience.deadline:
            self._is_away, self.patience.deadline = True, deadline
            self.ending = "stayed away"
            self.presence.away(time.time() + seconds)

    def end(self, ending: Ending) -> None:
        self.ending = ending
        self.patience.cancel()

    async def relay(self) -> None:
        unread = b""
        with self.patience:
            while data := await self.game.read():
                *lines, unread = (unread + data).split(b"\n")
                for line in lines:
                    self._pass_on(line)
        self.presence.ended(self.ending if self.patience.cancelled_caught else "closed")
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
    def __init__(self, away_time: float, ping_time: float) -> None:
        self._away_time = away_time
        # However short the time away is, a slow network keeps the time to answer a ping.
        self._silent_time = max(away_time, ping_time)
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
            visit.browser = browser
            note_presence(True)
            try:
                yield
            finally:
                if visit.browser is browser:
                    visit.browser = None
                    if not key[1]:
                        visit.end("closed")
                    elif browser.close_code == OVER:
                        visit.end("gave up")
                    else:
                        visit.await_return(self._away_time)

        def note_presence(answers: bool) -> None:
            if visit is None or visit.browser is not browser:
                return
            if not answers:
                visit.await_return(self._silent_time)
            elif "away" in request.query:
                visit.look_elsewhere()
            else:
                visit.be_present()

        def hear(message: str | bytes) -> None:
            if visit is not None and visit.browser is browser:
                data = message.encode() if isinstance(message, str) else message
                visit.game.send(data + b"\n")

        await browser.attend(opening, attending, hear, MAX_FRAME, note_presence if key[1] else None)

    def _find(
        self, key: tuple[str, str], request: Request, door: Door, browser: Spectator
    ) -> _Visit | None:
        if (visit := self._kept.get(key)) is None:
            return None if "seen" in request.query else self._begin(key, request.address, door)
        if (missed := visit.since(whole_number(request.query.get("seen", "")) or 0)) is None:
            visit.end("closed")
            return None
        for frame in missed:
            browser.deliver(frame)
        return visit

    def _begin(self, key: tuple[str, str], address: str, door: Door) -> _Visit | None:
        try:
            ours, theirs = socket.socketpair()
        except OSError:
            return None
        visit = _Visit(Connection(ours, door.nursery), door.presence)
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
