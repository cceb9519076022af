"""`arena connect`"""

import click
import structlog
import trio

from arena.cli.options import port_option, table_option
from arena.relay import Relay
from arena.settings import STANDARD_PORT
from shared.cli.options import settings_options
from shared.lifecycle import until_signal
from shared.logs import logging_to_stderr
from shared.net.addresses import host_and_port, is_loopback
from shared.net.listener import Listener
from shared.settings import LogSettings

log = structlog.get_logger()


@click.command()
@click.argument("host")
@click.option("--name", required=True, help="The name under which the bot plays.")
@table_option
@port_option
@click.option(
    "--local-port",
    type=click.IntRange(0, 65535),
    default=STANDARD_PORT,
    show_default=True,
    metavar="N",
    help="Where the bot connects.",
)
@click.option(
    "--newline", is_flag=True, help="End messages with a newline, for a bot that reads lines."
)
@settings_options("logs", LogSettings)
def command(
    host: str,
    name: str,
    table: str | None,
    port: int,
    local_port: int,
    newline: bool,
    logs: LogSettings,
) -> None:
    """Let an unchanged bot on this machine play on the server at HOST, or HOST:PORT.

    Leave this running, and start the bot as often as you like.
    """
    if host.count(":") == 1:
        host, written_port = host.split(":")
        port = click.IntRange(1, 65535)(written_port)
    if is_loopback(host) and port == local_port:
        raise click.UsageError(
            f"The relay would connect to itself on port {port}. Give the server's --port, "
            "or let the bot connect to a server on this machine directly."
        )
    relay = Relay(host, port, name=name, table=table, newline=newline)

    async def serve() -> None:
        with Listener("localhost", local_port, port_flag="--local-port") as listener:
            listener.announce("arena")
            log.info("relaying", to=host_and_port(host, port), hint="now start your bot")
            await relay.serve(listener)

    with logging_to_stderr(logs):
        trio.run(until_signal, serve)
