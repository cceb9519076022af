"""`gamehall new`"""

from pathlib import Path

import click

from gamehall.cli.kind import definition_of
from gamehall.cli.kits import BOT_KITS, as_argument, language_option, write_kit
from gamehall.cli.options import only
from gamehall.games.settings import OwnMatchSettings
from gamehall.outputs import write_text


@click.command()
@click.argument("name", metavar="DIR")
@only("match", OwnMatchSettings, ["game"])
@language_option("The bot's language.")
def command(name: str, match: OwnMatchSettings, lang: str) -> None:
    """Write a starter bot into the new folder DIR, with the game's rules.

    It plays legal moves at random and needs only its language's standard library.
    """
    from gamehall.games.exercise import STARTERS, task_text
    from gamehall.games.rules_process import describe

    description = describe(definition_of(match), match.max_moves)
    folder, source = Path(name), BOT_KITS[lang]
    argument = write_kit(STARTERS / lang, name)
    write_text(folder / "RULES.md", task_text(description))
    flag = f"--game {as_argument(match.game)}"
    click.echo(f"Wrote {folder / source}, bot.toml and RULES.md. Improve the bot, and then:")
    click.echo(f"  gamehall check {argument} {flag}\n  gamehall duel {argument} search {flag}")
