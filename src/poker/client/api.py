"""A client that sits in many rooms at once, and gets an account's connection back by itself."""

import contextlib
from collections import deque
from collections.abc import AsyncIterator, Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

import trio

from gamehall.errors import GamehallError
from poker.client.events import Deal, Disconnected, Event, Reconnected
from poker.client.link import ConnectionLost, NoAnswer, ServerConnection, open_background, open_link
from poker.rules.refusal import Refused
from poker.rules.stakes import Rule
from poker.settings import PORT
from poker.wire.names import check_account_name, check_nickname
from poker.wire.protocol import ROOMS_PER_PAGE, STOPPING, check_room_name, is_word, parse_rule

MAX_UNREAD_EVENTS = 100_000  # Beyond this the oldest are dropped.
_HELLO_TIME = 2.0  # Some servers never answer a command that they do not know.
_LOGIN_TIME = 60.0  # A whole class may be queueing to have its passwords checked.
_HEARTBEAT = 15.0  # A network that has gone silent shows only when something is sent.
_FIRST_RETRY, _LONGEST_RETRY = 0.1, 2.0


class RoomInfo(NamedTuple):
    name: str
    seats: int
    min_bet: int


@dataclass(frozen=True)
class _Options:
    host: str
    port: int
    nickname: str
    name: str | None
    password: str = field(repr=False)
    plain: bool
    timeout: float
    reconnect_time: float


class Client:
    """Made by `connect`. Iterate over it for the events of all its rooms."""

    _link: ServerConnection

    def __init__(self, options: _Options) -> None:
        self._options = options
        self._rooms: dict[str, None] = {}  # A set in the order of joining.
        self._events: deque[Event] = deque(maxlen=MAX_UNREAD_EVENTS)
        self._arrived = trio.lowlevel.ParkingLot()
        self._failure: GamehallError | None = None
        self._online = False
        self._started = trio.Event()

    @property
    def extended(self) -> bool:
        """Whether the server speaks the extensions, and we use them."""
        return self._link.extended

    @property
    def name(self) -> str | None:
        """The account, or `None` for a guest."""
        return self._options.name

    async def create_room(self, room: str, min_bet: int, rule: Rule = "original") -> None:
        await self._about("CREATE_ROOM", room, min_bet, *[rule] * (rule != "original"))

    async def join(self, room: str) -> None:
        await self._about("JOIN_ROOM", room)
        self._rooms[room] = None

    async def leave(self, room: str) -> None:
        try:
            await self._about("LEAVE_ROOM", room)
        finally:
            self._rooms.pop(room, None)

    async def bet(self, room: str, credits: int) -> None:
        await self._about("BET", room, credits)

    async def balance(self) -> int:
        answer = await self._extension("BALANCE")
        with _readable("BALANCE"):
            return int(answer)

    async def rooms(self, prefix: str = "") -> list[RoomInfo]:
        """The rooms whose names begin with `prefix`, in order of name."""
        found: list[RoomInfo] = []
        after = prefix[:-1]
        while True:
            words = (await self._extension(f"ROOMS {after}".strip())).split()
            with _readable("ROOMS"):
                seats, min_bets = map(int, words[1::3]), map(int, words[2::3])
                page = [*map(RoomInfo._make, zip(words[::3], seats, min_bets, strict=True))]
            found += [room for room in page if room.name.startswith(prefix)]
            if len(page) < ROOMS_PER_PAGE or page[-1].name[: len(prefix)] > prefix:
                return found
            after = page[-1].name

    async def min_bet(self, room: str) -> int | None:
        """`None` if there is no such room, or the server cannot be asked."""
        listed = await self.rooms(room) if self.extended else []
        return listed[0].min_bet if listed and listed[0].name == room else None

    async def rule(self, room: str) -> Rule:
        """A server that cannot be asked is taken to have the original rule."""
        check_room_name(room)
        with contextlib.suppress(Refused):
            return parse_rule(await self._extension(f"RULE {room}"))
        return "original"

    async def command(self, line: str) -> str:
        """Send any one line, and return what follows `OK` in its answer."""
        if not line.strip() or "\n" in line or "\r" in line:
            raise Refused("a command is one line that is not blank")
        if not self._online:
            raise self._failure or ConnectionLost("The connection is down; trying to get it back.")
        match line.split():
            case [verb, name, password] if verb.upper() == "LOGIN":
                answer = await self._link.request(line, _LOGIN_TIME)
                self._options = replace(self._options, name=name, password=password)
                return answer
        return await self._link.request(line, self._options.timeout)

    async def next_event(self) -> Event:
        """Raises `ConnectionLost` after the last event of a connection that is gone for good."""
        await trio.lowlevel.checkpoint()
        while not self._events:
            if self._failure is not None:
                raise self._failure
            await self._arrived.park()
        return self._events.popleft()

    def take_events(self) -> list[Event]:
        """The events that have arrived already."""
        return [self._events.popleft() for _ in range(len(self._events))]

    def __aiter__(self) -> Self:
        return self

    __anext__ = next_event

    async def _about(self, verb: str, room: str, *more: object) -> None:
        check_room_name(room)
        await self.command(" ".join([verb, room, *map(str, more)]))

    async def _extension(self, line: str) -> str:
        if self._online and not self.extended:
            raise Refused(f"{line.split()[0]} is an extension, which this connection does not use")
        return await self.command(line)

    def _receive(self, event: Event) -> None:
        if isinstance(event, Deal):
            self._rooms[event.room] = None  # A login may have taken over the seat.
        self._events.append(event)
        self._arrived.unpark()

    async def _stay_connected(self) -> None:
        try:
            await self._use_connection()
            options = self._options  # By now a guest may have logged in.
            while options.name is not None and options.reconnect_time and not self._link.replaced:
                self._receive(Disconnected(self._link.lost or ""))
                await self._reconnect()
            raise ConnectionLost(self._link.lost)
        except GamehallError as error:
            self._failure = error
            self._arrived.unpark_all()
            self._started.set()

    async def _reconnect(self) -> None:
        """Returns when the new connection is lost in its turn."""
        give_up, pause = trio.current_time() + self._options.reconnect_time, _FIRST_RETRY
        while True:
            await trio.sleep(pause)
            try:
                return await self._use_connection()
            except GamehallError as error:
                final = isinstance(error, Refused) and str(error) != STOPPING
                if final or trio.current_time() > give_up:
                    raise ConnectionLost(f"Could not reconnect: {error}") from None
            pause = min(pause * 2, _LONGEST_RETRY)

    async def _use_connection(self) -> None:
        """Connect, and return when that connection is lost."""
        held: list[Event] = [Reconnected()] if self._started.is_set() else []
        async with open_link(self._options.host, self._options.port, held.append) as link:
            await self._greet(link)
            for room in list(self._rooms):
                with contextlib.suppress(Refused):  # Above all, where a game has kept our seat.
                    await link.request(f"JOIN_ROOM {room}", self._options.timeout)
            self._link, link.on_event, self._online = link, self._receive, True
            for event in held:
                self._receive(event)
            self._started.set()
            await self._wait_for_loss(link)
            self._online = False

    async def _greet(self, link: ServerConnection) -> None:
        options = self._options
        if options.plain:
            return
        patience = options.timeout if options.name else min(options.timeout, _HELLO_TIME)
        with contextlib.suppress(Refused, NoAnswer):
            await link.request(f"HELLO {options.nickname}".strip(), patience)
        if link.turned_away:
            raise ConnectionLost(link.turned_away)
        if options.name is not None:
            if not link.extended:
                raise GamehallError("This server has no accounts. Play as a guest, without a name.")
            await link.request(f"LOGIN {options.name} {options.password}", _LOGIN_TIME)

    async def _wait_for_loss(self, link: ServerConnection) -> None:
        with contextlib.suppress(ConnectionLost, NoAnswer):
            while link.lost is None:
                with trio.move_on_after(_HEARTBEAT) as quiet:
                    await link.ended.wait()
                if quiet.cancelled_caught and self._options.name:
                    await link.request("BALANCE", self._options.timeout)


@contextlib.asynccontextmanager
async def connect(
    host: str = "localhost",
    port: int = PORT,
    *,
    nickname: str = "",
    name: str | None = None,
    password: str = "",
    plain: bool = False,
    timeout: float = 10.0,
    reconnect_time: float = 300.0,
) -> AsyncIterator[Client]:
    """Play as a guest, or as the account `name`. `plain` sends no extension.

    Each command waits `timeout` seconds for its answer. An account that loses its connection
    tries for `reconnect_time` seconds to log in again and rejoin its rooms.
    """
    if nickname:
        check_nickname(nickname)
    if name is not None:
        _check_login(name, password, plain=plain)
    client = Client(_Options(host, port, nickname, name, password, plain, timeout, reconnect_time))
    async with open_background() as nursery:
        nursery.start_soon(client._stay_connected)
        await client._started.wait()
        if client._failure is not None and not hasattr(client, "_link"):
            raise client._failure
        try:
            yield client
        finally:
            client._online, client._failure = False, ConnectionLost("The client is closed.")


def _check_login(name: str, password: str, *, plain: bool) -> None:
    if plain:
        raise GamehallError("Logging in is an extension, so a plain client cannot have a name.")
    check_account_name(name)
    if not is_word(password):
        raise Refused("a password is one word: printable characters without whitespace")


@contextlib.contextmanager
def _readable(verb: str) -> Iterator[None]:
    try:
        yield
    except ValueError:
        raise GamehallError(f"The server's answer to {verb} cannot be read.") from None
