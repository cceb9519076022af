"""One's own bot as a person's opponent. It is built and started afresh for each match."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from pathlib import Path

import trio

from arena.server.server import ArenaServer, Arrival
from gamehall.errors import GamehallError
from gamehall.launch.launcher import Built, Launcher
from gamehall.launch.meeting import StartedBot, meet
from gamehall.submissions.entrants import entrant_at

_PARTING_TIME = 1.0  # Seconds for the bot to print its last words and exit.


@dataclass
class BotReport:
    """What the bot's author wants to know of one match."""

    done: bool = False
    problem: str | None = None  # Why it did not play, or how it crashed.
    output: str = ""


@dataclass(frozen=True)
class OwnBot:
    server: ArenaServer
    launcher: Launcher
    path: Path
    on_report: Callable[[BotReport], None]

    async def play(
        self,
        report: BotReport,
        *,
        table: str,
        until: Callable[[], Awaitable[object]],
        on_ready: Callable[[], None] = lambda: None,
    ) -> bool:
        """Wait at `table`, and once paired stay `until` that returns. False if it did not play.

        `report` is filled in also if this is cancelled.
        """
        try:
            entrant = await trio.to_thread.run_sync(entrant_at, self.path)
            built = await self.launcher.build(entrant.unpinned())
            try:
                return await self._run(built, report, table, until, on_ready)
            finally:
                await self.launcher.discard(built)
        except GamehallError as error:
            report.problem = str(error)
            return False
        finally:
            report.done = True
            self.on_report(report)

    async def _run(
        self,
        built: Built,
        report: BotReport,
        table: str,
        until: Callable[[], Awaitable[object]],
        on_ready: Callable[[], None],
    ) -> bool:
        name, bot = built.entrant.name, StartedBot()
        arrival = Arrival(name=name, newline=built.entrant.recipe.newline, table=table)
        try:
            async with meet(self.launcher, built) as bot:
                if bot.connection is not None:
                    on_ready()
                if not await self._find_match(bot, arrival):
                    why = bot.problem or "It left before its match, or did not acknowledge init."
                    report.problem = f"{name}: {why} `arena check` tells more."
                    return False
                await until()
                assert bot.process is not None
                with trio.move_on_after(_PARTING_TIME):
                    await bot.process.ended()
                    if bot.process.status != 0:
                        report.problem = f"{name} {bot.process.ending}."
                return True
        finally:
            report.output = built.output if built.problem else bot.output.text()

    async def _find_match(self, bot: StartedBot, arrival: Arrival) -> bool:
        connection = bot.connection
        while connection is not None and bot.arrivals is not None:
            if await self.server.welcome(connection, arrival):
                return True
            connection = await bot.arrivals.next()  # The first may only have probed the port.
        return False
