"""`poker serve`"""

import contextlib
from collections.abc import AsyncIterator

import click
import structlog
import trio

from poker.demo import run_demo
from poker.server import Server, open_server
from poker.settings import PORT, PokerSettings
from poker.spectate.settings import PokerWebSettings
from shared.cli.options import settings_options
from shared.lifecycle import serve_until_stopped
from shared.logs import logging_to_stderr
from shared.net.addresses import is_loopback, reachable_host
from shared.settings import LogSettings

log = structlog.get_logger()


@click.command()
@settings_options("settings", PokerSettings)
@settings_options("web", PokerWebSettings)
@settings_options("logs", LogSettings)
def command(settings: PokerSettings, web: PokerWebSettings, logs: LogSettings) -> None:
    """Host EASYPOKER rooms."""

    async def serve() -> None:
        await serve_until_stopped(
            _open(settings, web),
            drain_time=settings.drain_time,
            alongside=run_demo if settings.demo else None,
        )

    with logging_to_stderr(logs):
        trio.run(serve)


@contextlib.asynccontextmanager
async def _open(settings: PokerSettings, web: PokerWebSettings) -> AsyncIterator[Server]:
    async with open_server(settings) as server, _open_web(server, web):
        if not is_loopback(settings.host):
            port = "" if server.port == PORT else f" --port {server.port}"
            join = f"poker play --host {reachable_host(settings.host)}{port}"
            log.info("open to the network", hint=f"others join with `{join}`")
        yield server


def _open_web(
    server: Server, web: PokerWebSettings
) -> contextlib.AbstractAsyncContextManager[object]:
    if web.web is None:
        return contextlib.nullcontext()
    from poker.spectate.section import PokerSection
    from shared.spectate.web import open_web

    return open_web(web, server.settings.host, [PokerSection(server, web)])
