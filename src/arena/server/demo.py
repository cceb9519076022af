"""Built-in bots that play each other slowly enough to watch."""

import itertools
from collections.abc import Sequence

import msgspec
import trio

from arena.bots.levels import Level
from arena.match.local import Chooser
from arena.rules.position import Cell, Position
from arena.server.server import ArenaServer

TURN_TIME = 0.7
REST = 2.0
PAIRINGS: Sequence[tuple[Level, Level]] = [("greedy", "search"), ("random", "greedy")]


async def run_demo(server: ArenaServer) -> None:
    """Keep one match of each pairing going, until cancelled."""
    async with trio.open_nursery() as nursery:
        for levels in PAIRINGS:
            nursery.start_soon(_keep_playing, server, levels)


async def _keep_playing(server: ArenaServer, levels: tuple[Level, Level]) -> None:
    settings = msgspec.structs.replace(server.match_settings, openings="random", seed=None)
    for order in itertools.cycle([levels, levels[::-1]]):
        first, second = [
            await server.built_in_seat(level, _paced(server.built_in.chooser(level)), bot_id)
            for bot_id, level in enumerate(order, start=1)
        ]
        if server.closing:
            await trio.sleep_forever()
        await server.host(server.open_match((first, second), settings))
        await trio.sleep(REST)


def _paced(choose: Chooser) -> Chooser:
    async def paced(position: Position) -> tuple[Cell, Cell]:
        due = trio.current_time() + TURN_TIME
        turn = await choose(position)
        await trio.sleep_until(due)
        return turn

    return paced
