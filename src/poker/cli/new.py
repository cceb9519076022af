"""`poker new`"""

from pathlib import Path

import click

from gamehall.cli.kits import write_kit


@click.command()
@click.argument("name", metavar="DIR")
@click.option(
    "--lang",
    type=click.Choice(["python", "java", "cpp", "js"], case_sensitive=False),
    default="python",
    show_default=True,
    help="Their language.",
)
def command(name: str, lang: str) -> None:
    """Write the beginnings of a server and a client into the new folder DIR."""
    argument = write_kit(Path(__file__).parents[1] / "starters" / lang, name)
    click.echo(f"Wrote a server, a client and poker.toml to {name}. These say what to build next:")
    click.echo(f"  poker check {argument}\n  poker check --client {argument}")
