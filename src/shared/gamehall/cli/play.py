"""`gamehall play`"""

from pathlib import Path

import click
from msgspec.structs import replace

from gamehall.cli.kind import make_game
from gamehall.cli.options import LevelOrPath, only
from gamehall.games.settings import PLAYOUTS, OwnMatchSettings, PipedLaunchSettings
from gamehall.launch.settings import FOR_PLAY
from gamehall.logs import logging_to_stderr
from gamehall.settings import LogSettings


@click.command()
@only("match", OwnMatchSettings, ["game", "rounds", "openings", "seed"], openings="fixed")
@click.option(
    "--opponent",
    type=LevelOrPath(tuple(PLAYOUTS)),
    default="search",
    show_default=True,
    metavar="LEVEL|FOLDER",
    help=f"Play this, with no clock: {', '.join(PLAYOUTS)}, or your own bot.",
)
@only("launch", PipedLaunchSettings, FOR_PLAY)
def command(match: OwnMatchSettings, opponent: str | Path, launch: PipedLaunchSettings) -> None:
    """Play a game yourself, in the terminal."""
    import trio

    from gamehall.cli.terminal import play_in_terminal
    from gamehall.lifecycle import until_signal

    game = make_game(replace(match, no_clock=True), launch, None)
    with logging_to_stderr(LogSettings(log_level="error")):
        is_finished = trio.run(until_signal, lambda: play_in_terminal(game, opponent))
    if not is_finished:
        click.echo("You left the match.")
