"""`arena watch`"""

import click

from arena.spectate.commentary import Commentary
from gamehall.cli.watching import feed_address, watch, watch_options


@click.command()
@click.option(
    "--match", type=click.IntRange(1), metavar="N", help="Follow one match, with its boards."
)
@watch_options
def command(address: str, web: int, match: int | None, messages: bool, as_json: bool) -> None:
    """Follow the matches of a server that was started with --web.

    ADDRESS is its host, its web port, HOST:PORT or a URL. The default is this machine.
    """
    feed = feed_address(address, web, "arena", None if match is None else str(match))
    watch(feed, "arena", None if as_json else Commentary(messages=messages))
