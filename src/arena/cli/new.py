"""`arena new`"""

import shlex
from importlib import resources
from pathlib import Path

import click

from gamehall.errors import GamehallError, os_reason
from gamehall.system import PYTHON
from gamehall.text import printable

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
def command(name: str, lang: str) -> None:
    """Write a starter bot into the new folder NAME.

    It plays legal turns at random and needs only its language's standard library.
    """
    if not name.strip() or not name.isprintable():
        raise click.UsageError(f"'{printable(name)}' is no name for a folder. Try one like mybot.")
    folder, (source, function) = Path(name), _KITS[lang]
    try:
        _write_kit(folder, lang, source)
    except OSError as error:
        raise GamehallError(
            f"Cannot write {name}: {os_reason(error)}. Choose another name or folder."
        ) from None
    argument = shlex.quote(f"./{name}" if name.startswith("-") else name)
    click.echo(f"Wrote {folder / source} and {folder / 'bot.toml'}. Improve {function}, and then:")
    click.echo(f"  arena check {argument}\n  arena duel {argument} greedy")


def _write_kit(folder: Path, lang: str, source: str) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise GamehallError(f"{folder} exists already. Choose another name, or remove it first.")
    kit = resources.files("arena") / "starters" / lang
    # It gives no name, so that in a tournament the bot goes by its author's folder.
    recipe = (kit / "bot.toml").read_text(encoding="utf-8")
    recipe = recipe.replace('"python3 bot.py"', f'"{PYTHON} bot.py"')
    folder.mkdir(parents=True, exist_ok=True)
    (folder / source).write_bytes((kit / source).read_bytes())
    (folder / "bot.toml").write_text(recipe, encoding="utf-8")
