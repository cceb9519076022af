"""A player that bets by a strategy, in any number of rooms."""

import contextlib
import math
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

import trio

from gamehall.errors import GamehallError
from poker.client.api import Client, connect
from poker.client.events import Deal, Disconnected, Event, GameOver, Left, Seated
from poker.client.link import ConnectionLost, NoAnswer, open_background
from poker.rules.refusal import Refused
from poker.rules.stakes import Rule
from poker.settings import MIN_BET, PORT

_QUIET_TIME = 5.0  # After this long without a deal, another server may have unseated us.


class Situation(NamedTuple):
    deal: Deal
    min_bet: int
    rule: Rule
    players: int


Bettor = Callable[[Situation], int]
Strategy = Callable[[Deal, int], int]  # From a deal and the room's minimum to a bet.
Report = Callable[[GameOver, float], None]  # A result, and what it gained.


@dataclass
class _Seat:
    min_bet: int
    rule: Rule
    is_sure: bool  # Otherwise `min_bet` is a guess, as in another's room on a plain server.
    players: set[str] = field(default_factory=set)
    unpriced_wins: int = 0  # Those whose stake was counted by that guess.
    deal: Deal | None = None  # `None` between games.
    stake: int | None = None  # Without a bet, the server takes the minimum.
    played: bool = False  # Since the last join.


class Bot:
    def __init__(
        self,
        client: Client,
        strategy: Bettor = lambda now: now.min_bet,
        *,
        games: int | None = None,
        delay: Callable[[], float] = lambda: 0.0,
        report: Report = lambda _result, _gain: None,
    ) -> None:
        self.games = 0
        self.net: float = 0
        self._client = client
        self._strategy = strategy
        self._wanted = math.inf if games is None else games
        self._delay = delay
        self._report = report
        self._seats: dict[str, _Seat] = {}

    async def sit_down(
        self, rooms: Iterable[str], min_bet: int = MIN_BET, rule: Rule = "original"
    ) -> None:
        """Join `rooms`, creating with `min_bet` and `rule` those that are missing."""
        for room in dict.fromkeys(rooms):
            created = await self._enter(room, min_bet, rule)
            told = await self._client.min_bet(room)
            own = await self._client.rule(room) if self._client.extended else rule
            self._seats[room] = _Seat(told or min_bet, own, is_sure=created or told is not None)

    async def play(self) -> None:
        """Returns when the wanted number of games has been played, over all rooms."""
        async with open_background() as nursery:
            while self.games < self._wanted:
                with trio.move_on_after(math.inf if self._client.extended else _QUIET_TIME) as wait:
                    event = await self._client.next_event()
                # An account that is cut off carries on when it is back.
                with contextlib.suppress(ConnectionLost, NoAnswer):
                    await (self._rejoin() if wait.cancelled_caught else self._react(event, nursery))

    async def _enter(self, room: str, min_bet: int, rule: Rule) -> bool:
        """Whether we have made the room."""
        not_created = None
        try:
            await self._client.create_room(room, min_bet, rule)
        except Refused as refusal:
            not_created = str(refusal)
        try:
            await self._client.join(room)
        except Refused as refusal:
            if "already" not in str(refusal):  # A login takes over the account's seats.
                reason = not_created if "no such room" in str(refusal) else None
                raise GamehallError(f"Cannot join {room}: {reason or refusal}.") from None
        return not_created is None

    async def _react(self, event: Event, nursery: trio.Nursery) -> None:
        if isinstance(event, Disconnected):
            for each in self._seats.values():
                each.deal, each.players = None, set()
        if isinstance(event, Seated | Left) and (seat := self._seats.get(event.room)):
            (seat.players.add if isinstance(event, Seated) else seat.players.discard)(event.player)
        if not isinstance(event, Deal | GameOver) or not (seat := self._seats.get(event.room)):
            return
        if isinstance(event, Deal):
            seat.deal, seat.stake, seat.played = event, None, True
            if delay := self._delay():
                nursery.start_soon(self._bet_later, event, seat, delay)
            else:
                await self._bet(event, seat)
        elif seat.deal is not None:  # Other servers send results to those they never dealt.
            gain = event.credits - (seat.stake or seat.min_bet) if event.won else -event.credits
            if seat.stake is None and not seat.is_sure:
                seat.unpriced_wins += event.won
                if not event.won and 1 <= event.credits < math.inf:
                    self._learn(seat, int(event.credits))
            seat.deal = None
            self.games += 1
            self.net += gain
            self._report(event, gain)
        await self._leave_spare_rooms()

    def _learn(self, seat: _Seat, min_bet: int) -> None:
        self.net += seat.unpriced_wins * (seat.min_bet - min_bet)
        seat.min_bet, seat.is_sure, seat.unpriced_wins = min_bet, True, 0

    async def _bet_later(self, deal: Deal, seat: _Seat, delay: float) -> None:
        await trio.sleep(delay)
        with contextlib.suppress(ConnectionLost, NoAnswer):
            if seat.deal is deal:
                await self._bet(deal, seat)

    async def _bet(self, deal: Deal, seat: _Seat) -> None:
        credits = self._strategy(Situation(deal, seat.min_bet, seat.rule, len(seat.players)))
        if not isinstance(credits, int) or isinstance(credits, bool):
            raise TypeError(f"a strategy must return a whole number of credits, not {credits!r}")
        if credits == seat.min_bet and not seat.is_sure:
            credits = 1  # Either that is the minimum, or it is refused and the minimum is staked.
        try:
            await self._client.bet(deal.room, credits)
            seat.stake = credits
        except Refused as refusal:
            # Without ROOMS, only a refusal can tell us the minimum.
            if told := re.search(r"minim\D*(\d{1,15})", str(refusal), re.IGNORECASE):
                self._learn(seat, int(told[1]))
            with contextlib.suppress(Refused):
                if credits != seat.min_bet and seat.is_sure:
                    await self._client.bet(deal.room, seat.min_bet)

    async def _leave_spare_rooms(self) -> None:
        """Take no deal beyond the last wanted one, since walking out on it costs the stake."""
        if self.games + len(self._seats) <= self._wanted:
            return
        idle = [room for room, seat in self._seats.items() if seat.deal is None]
        if self.games + len(self._seats) - len(idle) >= self._wanted:
            for room in idle:
                del self._seats[room]
                with contextlib.suppress(Refused):
                    await self._client.leave(room)

    async def _rejoin(self) -> None:
        for room, seat in self._seats.items():
            if seat.played and seat.deal is None:
                seat.played = False
                with contextlib.suppress(Refused):
                    await self._client.join(room)


def run_bot(
    strategy: Strategy,
    rooms: str | Iterable[str],
    *,
    host: str = "localhost",
    port: int = PORT,
    games: int | None = None,
    min_bet: int = MIN_BET,
    nickname: str = "",
    name: str | None = None,
    password: str = "",
    plain: bool = False,
) -> float:
    """Bet `strategy(deal, min_bet)` in `rooms` until `games` are played. Returns the net result."""

    async def play() -> float:
        async with connect(
            host, port, nickname=nickname, name=name, password=password, plain=plain
        ) as client:
            bot = Bot(client, lambda now: strategy(now.deal, now.min_bet), games=games)
            await bot.sit_down([rooms] if isinstance(rooms, str) else rooms, min_bet)
            await bot.play()
            return bot.net

    return trio.run(play)
