"""`arena play`"""

import click

from arena.bots.levels import LEVELS, Level, fallback_notice, make_strategy
from arena.cli.options import port_option, table_option
from arena.client import ServerLink
from arena.house import THINK
from arena.person.matches import RemoteMatch, play_locally
from arena.person.prompt import HELP, Quit
from arena.player import Player
from arena.settings import MatchSettings
from shared.cli.options import settings_options

_LOCAL_SETTINGS = {"size", "rounds", "openings", "seed"}


@click.command()
@click.option(
    "--opponent",
    type=click.Choice(LEVELS),
    help="Play this built-in bot, with no server and no clock.",
)
@settings_options(
    "settings", MatchSettings, without=set(MatchSettings.__struct_fields__) - _LOCAL_SETTINGS
)
@click.option("--host", default="localhost", show_default=True, help="The server's address.")
@port_option
@click.option("--name", help="The name that spectators see.")
@table_option
def command(
    opponent: Level | None,
    settings: MatchSettings,
    host: str,
    port: int,
    name: str | None,
    table: str | None,
) -> None:
    """Play Kutyaszorító yourself, on a server or with --opponent against a built-in bot.

    --size, --rounds, --openings and --seed are for --opponent. A server has its own.
    """
    try:
        if opponent is not None:
            strategy = make_strategy(opponent, think=THINK, seed=settings.seed)
            if opponent == "strong" and (notice := fallback_notice(settings.size)):
                click.echo(notice, err=True)
            click.echo(HELP)
            play_locally(strategy, settings.seeded())
        else:
            with ServerLink(host, port) as server:
                click.echo(HELP)
                RemoteMatch(server, Player(name=name, table=table)).play()
    except (Quit, KeyboardInterrupt):
        click.echo("You left the match.")
