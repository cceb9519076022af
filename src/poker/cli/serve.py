"""`poker serve`"""

import contextlib
from collections.abc import AsyncIterator

import click
import structlog
import trio

from gamehall.cli.options import GroupedCommand, settings_options
from gamehall.lifecycle import serve_until_stopped
from gamehall.logs import logging_to_stderr
from gamehall.net.addresses import is_loopback, reachable_host
from gamehall.settings import LogSettings
from poker.server.demo import run_demo
from poker.server.server import PokerServer, open_server
from poker.settings import PORT, PokerSettings
from poker.spectate.settings import PokerWebSettings

log = structlog.get_logger()


@click.command(
    cls=GroupedCommand, common="--host --port --web --play --bet-time --stack --db --trace"
)
@settings_options("settings", PokerSettings)
@settings_options("web", PokerWebSettings)
@settings_options("logs", LogSettings)
def command(settings: PokerSettings, web: PokerWebSettings, logs: LogSettings) -> None:
    """Host EASYPOKER rooms."""
    web.require_port()

    async def serve() -> None:
        await serve_until_stopped(
            _open(settings, web),
            drain_time=settings.drain_time,
            alongside=run_demo if settings.demo else None,
        )

    with logging_to_stderr(logs):
        trio.run(serve)


@contextlib.asynccontextmanager
async def _open(settings: PokerSettings, web: PokerWebSettings) -> AsyncIterator[PokerServer]:
    async with open_server(settings) as server, contextlib.AsyncExitStack() as stack:
        if web.web is not None:
            from gamehall.web.server import open_web
            from poker.spectate.section import PokerSection

            await stack.enter_async_context(
                open_web(web, settings.host, [PokerSection(server, web)])
            )
        if not is_loopback(settings.host):
            port = "" if server.port == PORT else f" --port {server.port}"
            join = f"poker play --host {reachable_host(settings.host)}{port}"
            log.info("open to the network", hint=f"others join with `{join}`")
        yield server
