"""`arena new`"""

from pathlib import Path

import click

from gamehall.cli.kits import write_kit

# Each kit's source file, and the function to improve in it.
_KITS = {
    "python": ("bot.py", "choose_turn"),
    "java": ("Bot.java", "chooseTurn"),
    "cpp": ("bot.cpp", "choose_turn"),
    "js": ("bot.js", "chooseTurn"),
}


@click.command()
@click.argument("name")
@click.option(
    "--lang",
    type=click.Choice(list(_KITS), case_sensitive=False),
    default="python",
    show_default=True,
    help="The bot's language.",
)
@click.option("--bare", is_flag=True, help="Only connect and print, and leave the protocol to you.")
def command(name: str, lang: str, bare: bool) -> None:
    """Write a starter bot into the new folder NAME.

    It plays legal turns at random and needs only its language's standard library.
    """
    folder, (source, function) = Path(name), _KITS[lang]
    kits = Path(__file__).parents[1] / "starters"
    if bare:
        argument = write_kit(kits / "bare" / lang, name)
        task = "Write the protocol"
    else:
        argument = write_kit(kits / lang, name)
        task = f"Improve {function}"
    click.echo(f"Wrote {folder / source} and {folder / 'bot.toml'}. {task}, and then:")
    click.echo(f"  arena check {argument}\n  arena duel {argument} greedy")
