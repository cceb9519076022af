"""`arena new`"""

from pathlib import Path

import click

from gamehall.cli.kits import BOT_KITS, language_option, write_kit

# The function to improve in each kit.
_FUNCTIONS = {
    "python": "choose_turn",
    "java": "chooseTurn",
    "cpp": "choose_turn",
    "js": "chooseTurn",
}


@click.command()
@click.argument("name")
@language_option("The bot's language.")
@click.option("--bare", is_flag=True, help="Only connect and print, and leave the protocol to you.")
def command(name: str, lang: str, bare: bool) -> None:
    """Write a starter bot into the new folder NAME.

    It plays legal turns at random and needs only its language's standard library.
    """
    folder, source = Path(name), BOT_KITS[lang]
    kits = Path(__file__).parents[1] / "starters"
    if bare:
        argument = write_kit(kits / "bare" / lang, name)
        task = "Write the protocol"
    else:
        argument = write_kit(kits / lang, name)
        task = f"Improve {_FUNCTIONS[lang]}"
    click.echo(f"Wrote {folder / source} and {folder / 'bot.toml'}. {task}, and then:")
    click.echo(f"  arena check {argument}\n  arena duel {argument} greedy")
