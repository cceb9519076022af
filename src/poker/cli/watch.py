"""`poker watch`"""

import functools

import click

from gamehall.cli.watching import feed_address, watch, watch_options
from poker.spectate.commentary import commentary


@click.command()
@click.option("--room", metavar="NAME", help="Follow one room.")
@click.option(
    "--referee-token", metavar="SECRET", help="See hands and bets live. Set it as a variable."
)
@watch_options
def command(
    address: str,
    web: int,
    room: str | None,
    referee_token: str | None,
    messages: bool,
    as_json: bool,
) -> None:
    """Follow the rooms of a server that was started with --web.

    ADDRESS is its host, its web port, HOST:PORT or a URL. The default is this machine.
    """
    narrate = None if as_json else functools.partial(commentary, messages=messages)
    watch(feed_address(address, web, "poker", room), "poker", narrate, referee_token)
