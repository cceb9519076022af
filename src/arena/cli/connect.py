"""`arena connect`"""

from typing import Annotated

import click
import structlog
import trio

from arena.cli.options import ClientSettings
from arena.client.relay import Relay
from arena.settings import STANDARD_PORT
from gamehall.cli.options import settings_options
from gamehall.lifecycle import until_signal
from gamehall.logs import logging_to_stderr
from gamehall.net.addresses import host_and_port, is_loopback
from gamehall.net.listener import Listener
from gamehall.settings import LogSettings, Port, about

log = structlog.get_logger()


class RelaySettings(ClientSettings, frozen=True, kw_only=True):
    local_port: Annotated[Port, about("Where the bot connects.")] = STANDARD_PORT
    newline: Annotated[bool, about("End messages with a newline, for a line reader.")] = False


@click.command()
@click.argument("host")
@click.option("--name", required=True, help="The name under which the bot plays.")
@settings_options("settings", RelaySettings, without=["host", "name"])
@settings_options("logs", LogSettings)
def command(host: str, name: str, settings: RelaySettings, logs: LogSettings) -> None:
    """Let an unchanged bot on this machine play on the server at HOST, or HOST:PORT.

    Leave this running, and start the bot as often as you like.
    """
    port, local_port = settings.port, settings.local_port
    if host.count(":") == 1:
        host, written_port = host.split(":")
        port = click.IntRange(1, 65535)(written_port)
    if is_loopback(host) and port == local_port:
        raise click.UsageError(
            f"The relay would connect to itself on port {port}. Give the server's --port, "
            "or let the bot connect to a server on this machine directly."
        )
    relay = Relay(host, port, name=name, table=settings.table, newline=settings.newline)

    async def serve() -> None:
        with Listener("localhost", local_port, port_flag="--local-port") as listener:
            listener.announce("arena")
            log.info("relaying", to=host_and_port(host, port), hint="now start your bot")
            await relay.serve(listener)

    with logging_to_stderr(logs):
        trio.run(until_signal, serve)
