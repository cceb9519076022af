"""Built-in bots that play each other slowly enough to watch, and leave seats for people."""

import contextlib
import random
from collections.abc import Mapping

import trio

from gamehall.errors import GamehallError
from gamehall.net.addresses import own_host
from poker.bots.bot import Bot, Situation
from poker.bots.levels import make_bettor
from poker.client.api import connect
from poker.server.server import PokerServer

ROOMS: Mapping[str, tuple[int, tuple[str, ...]]] = {
    "lobby": (10, ("ace", "deuce")),
    "high-rollers": (100, ("king", "queen", "jack", "joker")),
}
_THINK_TIMES = (1.5, 6.0)
_REST = 2.0


async def run_demo(server: PokerServer) -> None:
    """Keep the bots playing, over TCP like anybody else, until cancelled."""
    async with trio.open_nursery() as nursery:
        for room, (min_bet, nicknames) in ROOMS.items():
            affordable = min(min_bet, server.settings.max_bet, server.settings.stack or min_bet)
            for nickname in nicknames:
                nursery.start_soon(_keep_playing, server, f"bot-{nickname}", room, affordable)


async def _keep_playing(server: PokerServer, nickname: str, room: str, min_bet: int) -> None:
    while True:
        with contextlib.suppress(GamehallError):  # Such as a room that people have filled.
            await _play_as_new_guest(server, nickname, room, min_bet)
        await trio.sleep(_REST)


async def _play_as_new_guest(server: PokerServer, nickname: str, room: str, min_bet: int) -> None:
    """Returns when results stop coming, as they do for a bot that has lost its stack."""
    settings = server.settings
    pace = min(1.0, settings.bet_time / 2 / max(_THINK_TIMES))
    patience = 2 * (settings.bet_time + settings.pause) + _REST

    def think_time() -> float:
        return pace * random.uniform(*_THINK_TIMES)

    def stay(*_: object) -> None:
        visit.relative_deadline = patience

    with trio.move_on_after(patience) as visit:
        async with connect(own_host(server.address), server.port, nickname=nickname) as client:
            bot = Bot(client, _swagger, delay=think_time, report=stay)
            await bot.sit_down(
                [room], min_bet, "high-stakes" if room == "high-rollers" else "original"
            )
            await bot.play()


def _swagger(now: Situation) -> int:
    """Under the original rule raising gains nothing, but a table of equal bets is dull."""
    if now.rule == "high-stakes":
        return make_bettor("strong")(now)
    return now.min_bet * random.randint(1, max(1, now.deal.rank.size))
