"""One run of the checker: its connections, its room names, and whether the server still lives.

Connections stay open for as long as the server has room, because many servers die when one closes.
"""

from collections import deque
from collections.abc import Awaitable, Callable, Sequence

import trio

from gamehall.check.verdicts import Entry, Finding
from gamehall.errors import GamehallError
from gamehall.lifecycle import map_concurrently
from gamehall.text import counted
from poker.check.client import CheckClient, Explainer
from poker.check.conversation import Conversation
from poker.check.observations import Observations
from poker.check.settings import CheckSettings

Dialler = Callable[[], Awaitable[trio.abc.HalfCloseableStream]]

_INPUTS_KEPT = 500  # More than can be on their way at once.
_LONG_AFTER = 2.0  # Seconds after the last input, from which a death points to a timer.


class ServerDied(Exception):
    def __init__(self, finding: Finding) -> None:
        super().__init__(finding.happened)
        self.finding = finding


class CheckSession(Observations):
    def __init__(self, settings: CheckSettings, dial: Dialler, nursery: trio.Nursery) -> None:
        super().__init__(settings)
        self.clients: list[CheckClient] = []  # The first stays to the end, to probe the server.
        self.most_served = 0  # Connections at once.
        self.has_been_full = False
        self._dial = dial
        self._dialling = trio.Lock()
        self._examining = trio.Lock()
        self._nursery = nursery
        self._probe_lines: set[str] = set()
        self._inputs: deque[tuple[CheckClient, Entry]] = deque(maxlen=_INPUTS_KEPT)
        self._alive_at = 0.0

    async def connect(self, talk: Conversation, explain: Explainer | None = None) -> CheckClient:
        async with self._dialling:  # Many servers have room for only five waiting connections.
            self.clients.append(CheckClient(talk, await self._dial(), explain, self._note_input))
        self._nursery.start_soon(self.clients[-1].read)
        return self.clients[-1]

    def _note_input(self, client: CheckClient, sent: Entry) -> None:
        if sent.text not in self._probe_lines:
            self._inputs.append((client, sent))

    async def close(self, clients: Sequence[CheckClient]) -> None:
        await map_concurrently(CheckClient.close, clients)

    async def make_room(self) -> None:
        """For a server that is full: close what is no longer needed."""
        await self.require_alive()  # Or its end would be put down to our closing.
        self.has_been_full = True
        await self.close([each for each in self.clients[1:] if each.conversation.is_done])

    def count_open(self) -> int:
        still_open = [each for each in self.clients if not each.ended]
        self.most_served = max(self.most_served, sum(each.has_been_answered for each in still_open))
        return len(still_open)

    async def begin_again(self) -> bool:
        """With a server that was started anew. False if that answers nothing."""
        for client in self.clients:
            await client.drop()
        self.clients.clear()
        self._inputs.clear()
        return await self.serves_newcomers()

    async def serves_newcomers(self) -> bool:
        conversation = Conversation(self, audited=False)
        try:
            return await self._answers(await self.connect(conversation))
        except GamehallError:
            return False
        finally:
            conversation.is_done = True

    async def _answers(self, client: CheckClient) -> bool:
        room = self.new_room_name()
        self._probe_lines.add(line := f"CREATE_ROOM {room} 1")
        client.rooms.add(room)
        return await client.attempt(f"{line}\n".encode(), self.settings.answer_time) is not None

    async def require_alive(self) -> None:
        """Raises `ServerDied` unless the oldest connection or a new one gets an answer."""
        async with self._examining:
            if not self.clients:
                return
            witness, noticed = self.clients[0], self.now()
            if not (witness.has_been_answered or witness.ended):
                return  # It has never answered, which is another fault.
            if (witness.ended or not await self._answers(witness)) and (
                not await self.serves_newcomers()
            ):
                raise self.death(noticed)
            self._alive_at = noticed

    def death(self, noticed: float) -> ServerDied:
        """Blames the first input that got no answer, or else the last input of all."""
        witness = self.clients[0]
        if witness.ended:
            noticed = min(noticed, _closing_time(witness))
        pending = [
            (client, sent)
            for client, sent in self._inputs
            if client.unanswered is sent and self._alive_at <= sent.time <= noticed
        ]
        earlier = [pair for pair in self._inputs if pair[1].time <= noticed]
        earlier = earlier or [self._inputs[0] if self._inputs else (witness, witness.entries[0])]
        client, sent = pending[0] if pending else earlier[-1]
        what = f"the line '{sent.text}'" if sent.receiver else f"a client {sent.text}"
        happened = f"the server {'died' if witness.ended else 'stopped answering'} after {what}"
        if len(pending) > 1:
            happened += f"; {counted(len(pending) - 1, 'other line')} had no answer yet either"
        if witness.ended and noticed - sent.time > _LONG_AFTER and not pending:
            happened += f", but only {noticed - sent.time:.1f} s later"
            cause = "the code that ends a game at the timeout fails; see the server's own output"
        else:
            cause = _cause_of_death(sent, crashed=witness.ended)
        expected = "the server goes on serving, whatever a client does"
        return ServerDied(client.conversation.failure(expected, happened, cause).finding)


def _closing_time(client: CheckClient) -> float:
    notes = (each for each in client.entries if each.sender == "server" and not each.receiver)
    return next(notes, client.entries[-1]).time


def _cause_of_death(sent: Entry, *, crashed: bool) -> str:
    if not sent.receiver:
        return (
            "the end of input (a read that returns nothing) or a failed write is not handled; "
            "catch errors on each socket, and in C or C++ ignore SIGPIPE"
        )
    if crashed:
        return "an uncaught exception ends the process; check each field before you use it"
    return "the server loops, sleeps or waits for a lock while it handles this"
