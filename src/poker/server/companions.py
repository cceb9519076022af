"""Built-in bots that a player has asked into a room. They play over TCP, like anybody else."""

import random

import structlog
import trio

from gamehall.errors import GamehallError, leaves
from gamehall.lifecycle import contained, first_of
from gamehall.net.addresses import own_host
from poker.bots.bot import Bot
from poker.bots.levels import LEVELS, Level, make_bettor
from poker.client.api import connect
from poker.rules.refusal import Refused
from poker.rules.table import MAX_PLAYERS
from poker.server.room import Room

log = structlog.get_logger()

MAX_COMPANIONS = 500
_THINK_TIMES = (0.5, 2.0)
_GLANCE = 1.0  # Seconds between a bot's looks at whether it still has company.


class Companions:
    def __init__(self, address: str, port: int, bet_time: float, nursery: trio.Nursery) -> None:
        self._host, self._port, self._nursery = own_host(address), port, nursery
        self._pace = min(1.0, bet_time / 2 / max(_THINK_TIMES))
        self._count = 0

    def add(self, room: Room, level: str) -> None:
        """The bot sits down a moment later, unless the last seat has gone by then."""
        if level not in LEVELS:
            raise Refused(f"the levels are {', '.join(LEVELS)}")
        if len(room.table.seats) >= MAX_PLAYERS:
            raise Refused(f"the room is full: it seats {MAX_PLAYERS}")
        if self._count >= MAX_COMPANIONS:
            raise Refused(f"too many bots on this server: the limit is {MAX_COMPANIONS}")
        self._count += 1
        self._nursery.start_soon(self._keep_company, room, level)

    async def _keep_company(self, room: Room, level: Level) -> None:
        with contained("bot", room=room.name):
            try:
                async with connect(self._host, self._port, nickname=f"bot-{level}") as client:
                    bot = Bot(client, make_bettor(level), delay=self._think_time)
                    await bot.sit_down([room.name], room.table.min_bet)
                    await first_of(bot.play, lambda: _deserted(room))
            except* GamehallError as errors:
                log.warning("bot left", room=room.name, reason=str(next(leaves(errors))))
        self._count -= 1

    def _think_time(self) -> float:
        return self._pace * random.uniform(*_THINK_TIMES)


async def _deserted(room: Room) -> None:
    while not all(":bot-" in player.name for player in room.table.seats):  # noqa: ASYNC110
        await trio.sleep(_GLANCE)
