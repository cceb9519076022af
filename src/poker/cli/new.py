"""`poker new`"""

from pathlib import Path

import click

from gamehall.cli.kits import language_option, write_kit


@click.command()
@click.argument("name", metavar="DIR")
@language_option("Their language.")
def command(name: str, lang: str) -> None:
    """Write the beginnings of a server and a client into the new folder DIR."""
    argument = write_kit(Path(__file__).parents[1] / "starters" / lang, name)
    click.echo(f"Wrote a server, a client and poker.toml to {name}. These say what to build next:")
    click.echo(f"  poker check {argument}\n  poker check --client {argument}")
