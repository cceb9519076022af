"""`poker play`"""

import sys

import click

from gamehall.cli.options import settings_options
from poker.cli.options import ClientSettings, connection


@click.command()
@settings_options("settings", ClientSettings)
@click.option("--strict", is_flag=True, help="Exit with 1 if a piped command was refused.")
def command(settings: ClientSettings, strict: bool) -> None:
    """Play in the terminal, in any number of rooms. Commands may also come through a pipe."""
    connecting = connection(settings)
    if sys.stdin.isatty() and sys.stdout.isatty():
        from poker.client.terminal.screen import play_on_screen

        play_on_screen(connecting)
    else:
        from poker.client.terminal.pipe import play_through_pipe

        if play_through_pipe(connecting) and strict:
            sys.exit(1)
