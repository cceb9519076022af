"""One run of the checker: its connections, its room names, and whether the server still lives.

Connections stay open for as long as the server has room, because many servers die when one closes.
"""

import contextlib
import itertools
import secrets
from collections import deque
from collections.abc import Awaitable, Callable, Iterable
from typing import TypeVar

import trio

from poker.check.client import Client
from poker.check.party import Crowded, Failed, NotObserved, Party
from poker.check.settings import CheckSettings
from shared.text import counted
from shared.verdicts import Entry, Finding

Dialler = Callable[[], Awaitable[trio.abc.HalfCloseableStream]]
T = TypeVar("T")

_INPUTS_KEPT = 500  # More than can be on their way at once.
_LONG_AFTER = 2.0  # Seconds after the last input, from which a death points to a timer.


class ServerDied(Exception):
    def __init__(self, finding: Finding) -> None:
        super().__init__(finding.happened)
        self.finding = finding


class Session:
    def __init__(self, settings: CheckSettings, dial: Dialler, nursery: trio.Nursery) -> None:
        self.settings = settings
        self.clients: list[Client] = []  # The first stays to the end, to probe the server.
        self.readings: dict[str, str] = {}  # What the server made of each open point.
        self.has_newlines: bool | None = None
        self.creator_is_seated = False
        self.lines_heard = 0
        self.flawed: Finding | None = None
        self.foreign: Finding | None = None
        self._dial = dial
        self._dialling = trio.Lock()
        self._examining = trio.Lock()
        self._nursery = nursery
        self._began = trio.current_time()
        self._room_numbers = itertools.count(1)
        self._room_prefix = "check" + secrets.token_hex(3)  # Earlier runs have left their rooms.
        self._probe_lines: set[str] = set()
        self._inputs: deque[tuple[Client, Entry]] = deque(maxlen=_INPUTS_KEPT)
        self._alive_at = 0.0

    def now(self) -> float:
        return round(trio.current_time() - self._began, 4)

    def new_room_name(self) -> str:
        return f"{self._room_prefix}r{next(self._room_numbers)}"

    async def dial(self) -> trio.abc.HalfCloseableStream:
        async with self._dialling:  # Many servers have room for only five waiting connections.
            return await self._dial()

    def adopt(self, client: Client) -> None:
        self.clients.append(client)
        self._nursery.start_soon(client.read)

    def note_input(self, client: Client, sent: Entry) -> None:
        if sent.text not in self._probe_lines:
            self._inputs.append((client, sent))

    async def with_party(self, scenario: Callable[[Party], Awaitable[T]]) -> T:
        """Run `scenario`. If the server is full, close what is no longer needed and try again."""
        try:
            return await self._with_new_party(scenario)
        except Crowded:
            await self.close([each for each in self.clients[1:] if each.party.is_done])
            return await self._with_new_party(scenario)

    async def _with_new_party(self, scenario: Callable[[Party], Awaitable[T]]) -> T:
        party = Party(self)
        try:
            return await scenario(party)
        finally:
            party.is_done = True

    async def close(self, clients: Iterable[Client]) -> None:
        async with trio.open_nursery() as nursery:
            for client in clients:
                nursery.start_soon(client.close)

    async def serves_newcomers(self) -> bool:
        party = Party(self, audited=False)
        try:
            with contextlib.suppress(Failed, NotObserved):
                return await self._answers(await party.connect())
        finally:
            party.is_done = True
        return False

    async def _answers(self, client: Client) -> bool:
        room = self.new_room_name()
        self._probe_lines.add(line := f"CREATE_ROOM {room} 1")
        client.rooms.add(room)
        return await client.attempt(f"{line}\n".encode(), self.settings.answer_time) is not None

    async def require_alive(self) -> None:
        """Raises `ServerDied` unless the oldest connection or a new one gets an answer."""
        async with self._examining:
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
        earlier = [pair for pair in self._inputs if pair[1].time <= noticed] or [self._inputs[0]]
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
        return ServerDied(client.party.failure(expected, happened, cause).finding)


def _closing_time(client: Client) -> float:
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
