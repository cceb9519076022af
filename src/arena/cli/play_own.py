"""`arena play` with a server of its own: for one's own bot, or for the browser."""

import contextlib
import threading
from collections.abc import AsyncIterator, Callable, Iterator
from concurrent.futures import Future
from pathlib import Path

import click
import trio

from arena.bots.levels import Level
from arena.server.own_bot import BotReport, OwnBot
from arena.server.server import ArenaServer, open_server
from arena.settings import ArenaSettings, BotLaunchSettings, MatchSettings
from arena.spectate.people import Person, play_against
from arena.spectate.section import ArenaSection
from gamehall.errors import GamehallError, lone_errors_unwrapped
from gamehall.launch.launcher import open_launcher
from gamehall.storage.files import IN_MEMORY
from gamehall.text import printable
from gamehall.web.server import open_web
from gamehall.web.settings import VisitorSettings


async def host(
    opponent: Level | Path, match: MatchSettings, launch: BotLaunchSettings, web: int
) -> None:
    """Serve the page until this is cancelled."""
    level = None if isinstance(opponent, Path) else opponent
    with lone_errors_unwrapped():
        async with contextlib.AsyncExitStack() as stack:
            settings = ArenaSettings(port=0, db=IN_MEMORY, opponent=level)
            server = await stack.enter_async_context(open_server(settings, match))
            invite = None
            if isinstance(opponent, Path):
                invite = await stack.enter_async_context(_own_bots(server, opponent, launch))
            visitors = VisitorSettings(web=web, play=True)
            section = ArenaSection(server, play=True, invite=invite)
            page = await stack.enter_async_context(open_web(visitors, "localhost", [section]))
            click.echo(f"Play at {page.url}#/arena/play/anyone\nCtrl-C stops it.")
            await trio.sleep_forever()


@contextlib.asynccontextmanager
async def _own_bots(
    server: ArenaServer, path: Path, launch: BotLaunchSettings
) -> AsyncIterator[Callable[[Person], None]]:
    """Gives a function that starts the bot for one person."""
    async with open_launcher(launch) as launcher, trio.open_nursery() as nursery:
        own_bot = OwnBot(server, launcher, path, _show_report)
        yield lambda person: nursery.start_soon(play_against, own_bot, person)
        nursery.cancel_scope.cancel()


async def _host_one_match(
    path: Path, match: MatchSettings, launch: BotLaunchSettings, on_ready: Callable[[int], None]
) -> None:
    with lone_errors_unwrapped():
        async with (
            open_server(ArenaSettings(port=0, db=IN_MEMORY), match) as server,
            open_launcher(launch) as launcher,
        ):
            own_bot, report = OwnBot(server, launcher, path, _show_output), BotReport()
            if not await own_bot.play(
                report, table="", until=server.idle, on_ready=lambda: on_ready(server.port)
            ):
                raise GamehallError(report.problem)


@contextlib.contextmanager
def hosted(bot: Path, match: MatchSettings, launch: BotLaunchSettings) -> Iterator[int]:
    """The port at which `bot` waits. The server has a thread, since the prompt needs this one."""
    port, scope, tokens = Future[int](), trio.CancelScope(), list[trio.lowlevel.TrioToken]()

    def on_ready(number: int) -> None:
        if not port.done():
            port.set_result(number)

    async def serve() -> None:
        tokens.append(trio.lowlevel.current_trio_token())
        try:
            with scope:
                await _host_one_match(bot, match, launch, on_ready)
        except Exception as error:
            if not port.done():  # Later, the player is told by the closing connection.
                port.set_exception(error)

    (thread := threading.Thread(target=trio.run, args=[serve])).start()
    try:
        yield port.result()
    finally:
        with contextlib.suppress(trio.RunFinishedError):
            tokens[0].run_sync_soon(scope.cancel)
        thread.join()


def _show_output(report: BotReport) -> None:
    if report.output.strip():
        lines = map(printable, report.output.splitlines())
        click.echo("\nThe bot printed:\n" + "\n".join(lines), err=True)


def _show_report(report: BotReport) -> None:
    _show_output(report)
    if report.problem is not None:
        click.echo("\n".join(map(printable, report.problem.splitlines())), err=True)
