"""Keeping one's own bot waiting at a server, for a person to play against."""

from collections.abc import Callable
from pathlib import Path
from typing import NoReturn

from arena.server.server import ArenaServer, Arrival
from arena.settings import BotLaunchSettings
from gamehall.errors import GamehallError
from gamehall.launch.launcher import open_launcher
from gamehall.launch.meeting import StartedBot, meet
from gamehall.submissions.entrants import entrant_at


async def keep_seated(
    server: ArenaServer,
    path: Path,
    launch: BotLaunchSettings,
    *,
    on_ready: Callable[[], None],
    on_output: Callable[[str], None],
) -> NoReturn:
    """It is started afresh for each match. `on_output` gets what it printed there."""
    entrant = entrant_at(path).unpinned()
    arrival = Arrival(name=entrant.name, newline=entrant.recipe.newline)
    async with open_launcher(launch) as launcher:
        built = await launcher.build(entrant)
        while True:
            try:
                async with meet(launcher, built) as bot:
                    if bot.connection is not None:
                        on_ready()
                    if played := await _find_match(server, bot, arrival):
                        await server.idle()
            finally:
                on_output(built.output if built.problem else bot.output.text())
            if not played:
                problem = bot.problem or "It left before its match, or did not acknowledge init."
                raise GamehallError(f"{entrant.name}: {problem} `arena check` tells more.")


async def _find_match(server: ArenaServer, bot: StartedBot, arrival: Arrival) -> bool:
    connection = bot.connection
    while connection is not None and bot.arrivals is not None:
        if await server.welcome(connection, arrival):
            return True
        connection = await bot.arrivals.next()  # The first may only have probed the port.
    return False
