"""The connections of one scenario."""

from collections.abc import Awaitable, Callable
from typing import TypeVar

from gamehall.check.scoresheet import Failed, NotObserved
from gamehall.errors import GamehallError
from poker.check.client import CheckClient
from poker.check.conversation import Conversation
from poker.check.session import CheckSession

T = TypeVar("T")

_NEEDED_CONNECTIONS = 7  # A full room and one more. Any limit above that is the server's right.


class Crowded(NotObserved):
    pass


class Trial(Conversation):
    def __init__(self, session: CheckSession, *, audited: bool = True) -> None:
        super().__init__(session, audited=audited)
        self.session = session
        self.clients: list[CheckClient] = []
        self._ahead = 0  # Open connections when its last was made. Some may have closed since.

    async def connect(self) -> CheckClient:
        self._ahead = self.session.count_open()
        try:
            self.clients.append(await self.session.connect(self, self._no_answer))
        except GamehallError as error:
            if not self.session.clients:
                raise
            raise self._not_served(f"{error}") from None
        return self.clients[-1]

    async def connect_several(self, count: int) -> list[CheckClient]:
        return [await self.connect() for _ in range(count)]

    async def expect(self, condition: Callable[[], object], patience: float) -> bool:
        """Like `until`, for a trial all of whose connections must stay open."""
        await self.until(lambda: condition() or any(each.ended for each in self.clients), patience)
        if not condition() and (lost := next((c for c in self.clients if c.ended), None)):
            raise self._closed(lost, "while it waited")
        return bool(condition())

    async def _no_answer(self, client: CheckClient, line: str, unfinished: bytes) -> Exception:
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

    def _closed(self, client: CheckClient, when: str) -> Failed:
        return self.failure(
            "the connection stays open",
            f"the server closed {client.name}'s connection {when}",
            "an exception has ended this client's handler; see the server's own output",
        )

    def _not_served(self, happened: str) -> Exception:
        ahead = max(self._ahead, self.session.count_open() - 1)
        if min(ahead, most := self.session.most_served) >= _NEEDED_CONNECTIONS:
            return Crowded(f"the server serves no more than {most} connections at once")
        return self.failure(
            "every client is served, however many others are connected",
            happened,
            "the server serves one client at a time, or only a few; give each a thread",
        )


async def with_trial(session: CheckSession, scenario: Callable[[Trial], Awaitable[T]]) -> T:
    """Run `scenario`. If the server is full, close what is no longer needed and try again."""

    async def attempt() -> T:
        trial = Trial(session)
        try:
            return await scenario(trial)
        finally:
            trial.is_done = True

    try:
        return await attempt()
    except Crowded:
        await session.make_room()
        return await attempt()
