"""`poker play`"""

import sys

import click

from poker.cli.common import ClientSettings, connection
from shared.cli.options import settings_options


@click.command()
@settings_options("settings", ClientSettings)
def command(settings: ClientSettings) -> None:
    """Play in the terminal, in any number of rooms. Commands may also come through a pipe."""
    connecting = connection(settings)
    if sys.stdin.isatty() and sys.stdout.isatty():
        from poker.terminal.screen import play_on_screen

        play_on_screen(connecting)
    else:
        from poker.terminal.pipe import play_through_pipe

        play_through_pipe(connecting)
