"""Obeying what the player types, and telling what the server announces.

Commands and events take turns, so that each is shown after what caused it.
"""

import contextlib
from collections import deque
from collections.abc import Callable
from typing import NamedTuple

import trio

from gamehall.errors import GamehallError
from gamehall.text import counted
from poker.client.api import Client
from poker.client.events import Deal, Event, GameOver
from poker.client.link import ConnectionLost, NoAnswer
from poker.client.terminal import wording
from poker.client.terminal.grammar import HELP, Mistake, Order, parse_order
from poker.client.terminal.view import RoomView, View, status
from poker.rules.refusal import Refused
from poker.settings import MIN_BET

_ROOMS_LISTED = 40
_OUR_CREATE = ("CREATE_ROOM name min_bet", "`create ROOM MIN_BET`")


class Glance(NamedTuple):
    """What the player saw when it began to type."""

    deals: dict[str, Deal | None]
    obvious_room: RoomView | None


class HandChanged(Exception):
    """The bet was typed for another hand than the one that would get it."""


class Console:
    def __init__(self, client: Client, say: Callable[[str], None]) -> None:
        self.view = View()
        self.known_rooms: list[str] = []
        self.done = trio.Event()
        self.refusals = 0
        self._client = client
        self._say = say
        self._turn = trio.Condition()
        self._inbox: deque[Event] = deque()
        self._finishing = False
        self._min_bets: dict[str, int] = {}  # Of our own rooms, for servers that cannot be asked.

    def glance(self) -> Glance:
        deals = {name: room.deal for name, room in self.view.rooms.items()}
        return Glance(deals, self.view.obvious_room())

    async def follow_events(self) -> None:
        async for event in self._client:
            self._inbox.append(event)
            async with self._turn:
                await self._catch_up()

    async def obey(self, line: str, seen: Glance | None = None) -> None:
        async with self._turn:
            await self._catch_up()
            try:
                if line.strip():
                    await self._carry_out(parse_order(line), seen)
            except Refused as refusal:
                self.refuse(f"ERROR {refusal}".replace(*_OUR_CREATE))
            except (Mistake, GamehallError) as error:
                self.refuse(str(error))
            await self._catch_up()

    def refuse(self, why: str) -> None:
        self.refusals += 1
        self._say(wording.problem(why))

    async def await_results(self) -> None:
        """Wait for the games in which the player has bet."""
        async with self._turn:
            for room in self.view.seated():
                room.leaving = True
            while any(room.bet is not None for room in self.view.rooms.values()):
                await self._turn.wait()

    def farewell(self) -> str:
        unsettled = sum(room.deal is not None for room in self.view.rooms.values())
        caveat = f", not counting {counted(unsettled, 'stake')} still in play" * bool(unsettled)
        return f"Bye. {wording.summary(self.view.games, self.view.net)}{caveat}."

    async def _carry_out(self, order: Order, seen: Glance | None) -> None:
        match order.verb:
            case "create":
                await self._create(order)
            case "join":
                await self._join(order.room)
            case "bet":
                await self._bet(order, seen)
            case "leave":
                await self._leave(self._named_room(order), at_once=order.literal)
            case "rooms":
                await self._list_rooms(order.room)
            case "status":
                lines = status(self.view.seated(), trio.current_time())
                self._say("\n".join([*lines, wording.summary(self.view.games, self.view.net)]))
            case "balance":
                self._say(f"Your balance is {await self._client.balance()}.")
            case "wait":
                await self._wait(order.room)
            case "send":
                await self._send(order.line)
            case "finish":
                await self._finish()
            case "quit":
                self.done.set()
            case "help":
                self._say(HELP)

    async def _create(self, order: Order) -> None:
        min_bet = order.credits or MIN_BET
        await self._client.create_room(order.room, min_bet, order.rule)
        self._say(f"{wording.label(order.room)} OK, created with a minimum bet of {min_bet}.")
        self._min_bets[order.room] = min_bet
        if not order.literal:
            await self._join(order.room)

    async def _join(self, name: str) -> None:
        await self._client.join(name)
        room = self.view.room(name)
        room.seated, room.leaving, self._finishing = True, False, False
        self._say(f"{wording.label(name)} OK, you have a seat.")
        room.min_bet = await self._client.min_bet(name) or self._min_bets.get(name)
        await self._learn_rule(room)

    async def _learn_rule(self, room: RoomView) -> None:
        room.rule = await self._client.rule(room.name)
        if room.rule == "high-stakes":
            self._say(wording.aside(room.name, wording.HIGH_STAKES))

    async def _bet(self, order: Order, seen: Glance | None) -> None:
        room = self._named_room(order)
        if seen is not None and room.deal is not None:
            redirected = not order.room and seen.obvious_room not in (None, room)
            if redirected or seen.deals.get(room.name) is not room.deal:
                raise HandChanged(wording.overtaken(room.deal))
        credits = order.credits or room.min_bet
        if not room.seated and (credits is None or self.view.seated()):
            names = ", ".join(each.name for each in self.view.seated())
            raise Refused(f"you are not in that room, but in {names or 'none'}")
        if credits is None:
            raise Mistake("The minimum is not known here. Give an amount, as in `bet 20`.")
        await self._client.bet(room.name, credits)
        await self._catch_up(until=lambda: self.view.room(room.name).deal is not None)
        self.view.room(room.name).bet = credits
        self._say(f"{wording.label(room.name)} OK, you bet {credits}.")

    async def _leave(self, room: RoomView, *, at_once: bool) -> None:
        if room.playing and not at_once:
            room.leaving = True
            self._say(f"{wording.label(room.name)} You will leave after this game.")
            return
        room.leaving = False
        try:
            await self._client.leave(room.name)
            await self._catch_up()  # A deal may have crossed our command.
        finally:  # Refused means that we were not seated, and offline that we will not rejoin.
            self.view.unseat(room.name)
        self._say(f"{wording.label(room.name)} OK, you have left.")

    async def _finish(self) -> None:
        self._finishing = True
        for room in self.view.seated():
            await self._leave(room, at_once=False)

    async def _wait(self, name: str) -> None:
        while not any(name in ("", room.name) for room in self.view.undecided()):
            if not any(name in ("", room.name) for room in self.view.seated()):
                raise Mistake("There is nothing to wait for. Join a room first.")
            await self._turn.wait()

    async def _send(self, line: str) -> None:
        if not self._client.extended:
            raise Mistake("That is an extension, which this connection does not use.")
        self._say(wording.answer(await self._client.command(line)))

    async def _list_rooms(self, prefix: str) -> None:
        rooms = await self._client.rooms(prefix)
        self.known_rooms = [room.name for room in rooms]
        self._say("\n".join(wording.room_list(rooms, _ROOMS_LISTED)))

    def _named_room(self, order: Order) -> RoomView:
        if order.room:
            return self.view.rooms.get(order.room) or RoomView(order.room, seated=False)
        seated = self.view.seated()
        if not seated:
            raise Mistake("You are in no room. Try `rooms`, `join NAME` or `create NAME`.")
        only = seated[0] if len(seated) == 1 else None
        if room := self.view.obvious_room() if order.verb == "bet" else only:
            return room
        playing = [room for room in seated if room.playing]
        if order.verb == "bet" and not playing:
            raise Mistake("You have no hand to bet on. Wait for the next deal.")
        likely = (self.view.undecided() or playing or seated)[0]
        example = f"{order.verb} {likely.name} {order.credits or ''}"
        raise Mistake(f"Say which room, as in `{example.strip()}`.")

    async def _catch_up(self, until: Callable[[], bool] = lambda: False) -> None:
        self._inbox += self._client.take_events()
        while self._inbox and not until():
            # What fails here for want of a connection is reported by the event that follows.
            with contextlib.suppress(ConnectionLost, NoAnswer, Refused):
                await self._take(self._inbox.popleft())
        if self._finishing and not self.view.rooms:
            self.done.set()
        self._turn.notify_all()

    async def _take(self, event: Event) -> None:
        for line in self.view.apply(event, trio.current_time()):
            self._say(line)
        if not isinstance(event, Deal | GameOver) or not (room := self.view.rooms.get(event.room)):
            return
        if isinstance(event, GameOver) and room.leaving:
            await self._leave(room, at_once=True)
        elif isinstance(event, Deal) and room.min_bet is None:
            room.min_bet = await self._client.min_bet(room.name)
            await self._learn_rule(room)
