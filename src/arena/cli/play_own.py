"""`arena play` with a server of its own: for one's own bot, or for the browser."""

import contextlib
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from pathlib import Path

import click
import trio

from arena.bots.levels import Level
from arena.server.own_bot import keep_seated
from arena.server.server import open_server
from arena.settings import ArenaSettings, BotLaunchSettings, MatchSettings
from arena.spectate.section import ArenaSection
from gamehall.errors import lone_errors_unwrapped
from gamehall.storage.files import IN_MEMORY
from gamehall.text import printable
from gamehall.web.server import open_web
from gamehall.web.settings import VisitorSettings


async def host(
    opponent: Level | Path,
    match: MatchSettings,
    launch: BotLaunchSettings,
    web: int | None,
    on_ready: Callable[[int], None] = lambda port: None,
) -> None:
    """Until it is cancelled."""
    level = None if isinstance(opponent, Path) else opponent
    with lone_errors_unwrapped():
        async with contextlib.AsyncExitStack() as stack:
            settings = ArenaSettings(port=0, db=IN_MEMORY, opponent=level)
            server = await stack.enter_async_context(open_server(settings, match))
            if web is not None:
                visitors = VisitorSettings(web=web, play=True)
                section = ArenaSection(server, play=True)
                page = await stack.enter_async_context(open_web(visitors, "localhost", [section]))
                click.echo(f"Play at {page.url}#/arena/play/anyone\nCtrl-C stops it.")
            if isinstance(opponent, Path):
                await keep_seated(
                    server,
                    opponent,
                    launch,
                    on_ready=lambda: on_ready(server.port),
                    on_output=_show_output,
                )
            await trio.sleep_forever()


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
                await host(bot, match, launch, None, on_ready)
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


def _show_output(text: str) -> None:
    if text.strip():
        click.echo("\n".join(["\nThe bot printed:", *map(printable, text.splitlines())]), err=True)
