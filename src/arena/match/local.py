"""A bot inside this process, seated like any other but needing no socket and no task."""

import json
import time
from collections.abc import Awaitable, Callable

import trio

from arena.match.observer import Observer
from arena.match.seat import Seat
from arena.rules.position import Cell, Position, Strategy
from arena.settings import MatchSettings
from arena.wire.bot_side import BotSide, failure
from gamehall.errors import GamehallError

Chooser = Callable[[Position], Awaitable[tuple[Cell, Cell]]]


def instant(strategy: Strategy) -> Chooser:
    """Only for a strategy that is quick enough to run on the event loop."""

    async def choose(position: Position) -> tuple[Cell, Cell]:
        return strategy(position)

    return choose


class LocalLink:
    """The bot does its thinking while the match waits for it to become readable."""

    def __init__(self, choose: Chooser | None, name: str) -> None:
        """Without `choose` it stands in for a bot that never came, and is only told the result."""
        self._choose = choose
        self._player = BotSide(name=name)
        self._due: bytes | Position | None = None
        self.arrival = 0.0

    def send(self, data: bytes) -> None:
        self._due = self._player.follow(json.loads(data))
        self.arrival = time.time()

    async def readable(self) -> None:
        await trio.lowlevel.checkpoint()
        if isinstance(self._due, Position) and self._choose is not None:
            try:
                self._due = self._player.answer(await self._choose(self._due))
            except GamehallError as error:
                self._due = failure(str(error))
            self.arrival = time.time()

    def read_stamped(self) -> bytes | None:
        if not isinstance(self._due, bytes):
            return None
        answer, self._due = self._due, None
        return answer

    async def finish(self) -> None:
        await trio.lowlevel.checkpoint()

    def close(self) -> None:
        pass


async def local_seat(
    choose: Chooser,
    bot_id: int,
    settings: MatchSettings,
    *,
    name: str,
    observer: Observer | None = None,
) -> Seat:
    """A greeted seat. It is off the clock, since it shares the server's cores."""
    seat = Seat(LocalLink(choose, name), bot_id, settings, observer=observer, clocked=False)
    await seat.greet()
    return seat
