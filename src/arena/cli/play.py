"""`arena play`"""

from pathlib import Path

import click
from msgspec.structs import replace

from arena.bots.levels import LEVELS, Level, fallback_notice, make_strategy
from arena.cli.options import ClientSettings
from arena.client.api import ServerLink
from arena.client.terminal.matches import RemoteMatch, play_locally
from arena.client.terminal.prompt import HELP, Quit
from arena.server.built_in import THINK
from arena.settings import BotLaunchSettings, MatchSettings
from arena.wire.bot_side import BotSide
from gamehall.cli.options import LevelOrPath, only, settings_options
from gamehall.launch.settings import FOR_PLAY


@click.command()
@click.option(
    "--opponent",
    type=LevelOrPath(LEVELS),
    metavar="LEVEL|FOLDER",
    help=f"Play this, with no server and no clock: {', '.join(LEVELS)}, or your own bot.",
)
@click.option(
    "--web",
    type=click.IntRange(0, 65535),
    metavar="N",
    help="With --opponent: play in the browser.",
)
@only("settings", MatchSettings, ["size", "rounds", "openings", "seed"])
@only("launch", BotLaunchSettings, FOR_PLAY)
@settings_options("client", ClientSettings)
def command(
    opponent: Level | Path | None,
    web: int | None,
    settings: MatchSettings,
    launch: BotLaunchSettings,
    client: ClientSettings,
) -> None:
    """Play Kutyaszorító yourself, on a server or with --opponent against a bot.

    --size, --rounds, --openings and --seed are for --opponent. A server has its own.
    """
    if web is not None and opponent is None:
        raise click.UsageError("--web needs --opponent. A server has its own page.")
    try:
        if isinstance(opponent, Path) or (opponent and web is not None):
            _play_hosted(opponent, replace(settings, no_clock=True), launch, web)
        elif opponent is not None:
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


def _play_hosted(
    opponent: Level | Path, settings: MatchSettings, launch: BotLaunchSettings, web: int | None
) -> None:
    import trio

    from arena.cli.play_own import host, hosted
    from gamehall.lifecycle import until_signal
    from gamehall.logs import logging_to_stderr
    from gamehall.settings import LogSettings

    with logging_to_stderr(LogSettings(log_level="error")):
        if web is not None:
            trio.run(until_signal, lambda: host(opponent, settings, launch, web))
            return
        with (
            hosted(Path(opponent), settings, launch) as port,
            ServerLink("localhost", port) as link,
        ):
            click.echo(HELP)
            RemoteMatch(link, BotSide()).play()
