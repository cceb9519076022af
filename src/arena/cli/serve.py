"""`arena serve`"""

import contextlib
import sqlite3
from collections.abc import AsyncIterator

import click
import structlog
import trio

from arena.records import matches as records
from arena.records.narration import narrate
from arena.server.demo import run_demo
from arena.server.server import ArenaServer, open_server
from arena.settings import STANDARD_PORT, ArenaSettings, MatchSettings
from gamehall.cli.options import GroupedCommand, settings_options
from gamehall.lifecycle import serve_until_stopped
from gamehall.logs import logging_to_stderr
from gamehall.net.addresses import is_loopback, reachable_host
from gamehall.settings import LogSettings
from gamehall.web.settings import VisitorSettings

log = structlog.get_logger()


@click.command(
    cls=GroupedCommand,
    common="--host --port --web --play --opponent --once --no-clock --size --rounds --db",
)
@settings_options("match_settings", MatchSettings)
@settings_options("settings", ArenaSettings)
@settings_options("web", VisitorSettings)
@settings_options("logs", LogSettings)
def command(
    match_settings: MatchSettings, settings: ArenaSettings, web: VisitorSettings, logs: LogSettings
) -> None:
    """Host Kutyaszorító matches, pairing bots as they connect."""
    web.require_port()
    if settings.once and settings.demo:
        raise click.UsageError("--once plays one match and --demo never ends. Choose one.")

    async def serve() -> None:
        await serve_until_stopped(
            _open(settings, match_settings, web),
            drain_time=settings.drain_time,
            alongside=_print_only_match if settings.once else run_demo if settings.demo else None,
        )

    with logging_to_stderr(logs):
        trio.run(serve)


@contextlib.asynccontextmanager
async def _open(
    settings: ArenaSettings, match: MatchSettings, web: VisitorSettings
) -> AsyncIterator[ArenaServer]:
    async with open_server(settings, match) as server, contextlib.AsyncExitStack() as stack:
        if web.web is not None:
            from arena.spectate.section import ArenaSection
            from gamehall.web.server import open_web

            await stack.enter_async_context(
                open_web(web, settings.host, [ArenaSection(server, play=web.play)])
            )
        if not is_loopback(settings.host):
            port = "" if server.port == STANDARD_PORT else f" --port {server.port}"
            join = f"arena connect {reachable_host(settings.host)}{port} --name NAME"
            log.info("open to the network", hint=f"others run `{join}`, then start their bot")
        yield server


async def _print_only_match(server: ArenaServer) -> None:
    await server.idle()
    match = server.last_result
    assert match is not None

    def tell(connection: sqlite3.Connection) -> None:
        for paragraph in narrate(match, records.rounds_of(connection, match.id)):
            click.echo(paragraph + "\n")

    await server.database.commit()  # Whatever is still queued.
    await server.database.read(tell)
