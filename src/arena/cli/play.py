"""`arena play`"""

import click

from arena.bots.levels import LEVELS, Level, fallback_notice, make_strategy
from arena.cli.options import ClientSettings
from arena.client.api import ServerLink
from arena.client.terminal.matches import RemoteMatch, play_locally
from arena.client.terminal.prompt import HELP, Quit
from arena.server.built_in import THINK
from arena.settings import MatchSettings
from arena.wire.bot_side import BotSide
from gamehall.cli.options import settings_options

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
@settings_options("client", ClientSettings)
def command(opponent: Level | None, settings: MatchSettings, client: ClientSettings) -> None:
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
            with ServerLink(client.host, client.port) as server:
                click.echo(HELP)
                RemoteMatch(server, BotSide(name=client.name, table=client.table)).play()
    except (Quit, KeyboardInterrupt):
        click.echo("You left the match.")
