"""The connections of one scenario, and their common transcript."""

import bisect
import math
from collections.abc import Callable
from typing import TYPE_CHECKING

import trio

from poker.check.client import Client
from poker.check.messages import Flaw
from shared.errors import GamehallError
from shared.verdicts import MAX_ENTRIES, Entry, Finding

if TYPE_CHECKING:
    from poker.check.session import Session

_NEEDED_CONNECTIONS = 7  # A full room and one more. Any limit above that is the server's right.


class Failed(Exception):
    def __init__(self, finding: Finding) -> None:
        super().__init__(finding.happened)
        self.finding = finding


class NotObserved(Exception):
    """The situation did not come about. The text says why."""


class Crowded(NotObserved):
    pass


class Party:
    def __init__(self, session: "Session", *, audited: bool = True) -> None:
        """Whatever a server replies to garbage is fine, so those parties are not `audited`."""
        self.session = session
        self.clients: list[Client] = []
        self.is_done = False  # Its connections may be closed.
        self._audited = audited
        self._news = trio.Event()

    async def connect(self) -> Client:
        try:
            stream = await self.session.dial()
        except GamehallError as error:
            if not self.session.clients:
                raise
            raise self._not_served(f"{error}") from None
        client = Client(self, chr(ord("A") + len(self.clients) % 26), stream)
        self.clients.append(client)
        self.session.adopt(client)
        return client

    async def connect_several(self, count: int) -> list[Client]:
        return [await self.connect() for _ in range(count)]

    def wake(self) -> None:
        self._news.set()
        self._news = trio.Event()

    async def until(self, condition: Callable[[], object], patience: float) -> bool:
        with trio.move_on_after(patience):
            while not condition():
                await self._news.wait()
        return bool(condition())

    async def expect(self, condition: Callable[[], object], patience: float) -> bool:
        """Like `until`, for a party all of whose connections must stay open."""
        await self.until(lambda: condition() or any(each.ended for each in self.clients), patience)
        if not condition() and (lost := next((c for c in self.clients if c.ended), None)):
            raise self._closed(lost, "while it waited")
        return bool(condition())

    def transcript(self, since: float = 0.0, until: float = math.inf) -> list[Entry]:
        entries: list[Entry] = []
        for client in self.clients:
            end = bisect.bisect_right(client.entries, until, key=_time)
            entries += client.entries[max(end - MAX_ENTRIES, 0) : end]
        return sorted((each for each in entries if each.time >= since), key=_time)[-MAX_ENTRIES:]

    def failure(self, expected: str, happened: str, cause: str) -> Failed:
        return Failed(
            Finding(expected=expected, happened=happened, cause=cause, transcript=self.transcript())
        )

    def audit(self, heard: Entry, flaw: Flaw | None, *, understood: bool) -> None:
        """Keep the first flawed message, and the first line that is no message at all."""
        if not self._audited:
            return
        session, happened = self.session, f"{heard.receiver} got: {heard.text}"
        session.lines_heard += 1
        if flaw is not None and session.flawed is None:
            session.flawed = self.failure(flaw.expected, happened, flaw.cause).finding
        elif flaw is None and not understood and session.foreign is None:
            expected = "only OK, ERROR, GAME STARTED, GAME_WON and GAME_LOST"
            cause = "a greeting or debugging text goes to the socket, where it may confuse clients"
            session.foreign = self.failure(expected, happened, cause).finding

    async def no_answer(self, client: Client, line: str, unfinished: bytes) -> Exception:
        session, seconds = self.session, self.session.settings.answer_time
        ignored = not client.has_been_answered and session.clients[0].has_been_answered
        # A server that is full answers late, once other connections have closed.
        if ignored and (not await session.serves_newcomers() or client.has_been_answered):
            return self._not_served(f"a further client got no answer to {line}")
        if client.ended:
            return self._closed(client, f"after {line}")
        last = client.entries[-1]
        if unfinished:
            cause = f"it wrote {unfinished[:60]!r} without the newline that its other lines have"
        elif last.sender == "server" and not last.text.startswith("GAME"):
            cause = f"it wrote '{last.text}', but an answer begins with OK or ERROR"
        else:
            cause = (
                "this case writes no answer, the output is not flushed, "
                "or the handler waits for the game to end"
            )
        happened = f"{client.name} got no answer within {seconds:g} s"
        return self.failure(f"OK or ERROR in answer to {line}", happened, cause)

    def _closed(self, client: Client, when: str) -> Failed:
        return self.failure(
            "the connection stays open",
            f"the server closed {client.name}'s connection {when}",
            "an exception has ended this client's handler; see the server's own output",
        )

    def _not_served(self, happened: str) -> Exception:
        served = sum(each.has_been_answered and not each.ended for each in self.session.clients)
        if served >= _NEEDED_CONNECTIONS:
            return Crowded(f"the server serves no more than {served} connections at once")
        return self.failure(
            "every client is served, however many others are connected",
            happened,
            "the server serves one client at a time, or only a few; give each a thread",
        )


def _time(each: Entry) -> float:
    return each.time
