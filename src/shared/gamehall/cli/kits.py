"""Writing a starter kit."""

import shlex
import subprocess
from collections.abc import Callable
from pathlib import Path

import click

from gamehall.cli.options import Handler
from gamehall.errors import GamehallError, os_reason
from gamehall.system import PYTHON, WINDOWS
from gamehall.text import printable

# The source file of a bot's kit, by language.
BOT_KITS = {"python": "bot.py", "java": "Bot.java", "cpp": "bot.cpp", "js": "bot.js"}


def language_option(about: str) -> Callable[[Handler], Handler]:
    languages = click.Choice(list(BOT_KITS), case_sensitive=False)
    return click.option("--lang", type=languages, default="python", show_default=True, help=about)


def write_kit(kit: Path, name: str) -> str:
    """Into the new folder `name`. Returns that as it is typed in a command."""
    if not name.strip() or not name.isprintable():
        raise click.UsageError(f"'{printable(name)}' is no name for a folder. Try one like mybot.")
    folder = Path(name)
    try:
        if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
            raise GamehallError(
                f"{folder} exists already. Choose another name, or remove it first."
            )
        folder.mkdir(parents=True, exist_ok=True)
        for file in filter(Path.is_file, kit.iterdir()):
            (folder / file.name).write_bytes(
                file.read_bytes().replace(b'"python3 ', f'"{PYTHON} '.encode())
            )
    except OSError as error:
        raise GamehallError(
            f"Cannot write {name}: {os_reason(error)}. Choose another name or folder."
        ) from None
    return as_argument(name)


def as_argument(name: str) -> str:
    """As it is typed in a command."""
    argument = f"./{name}" if name.startswith("-") else name
    return subprocess.list2cmdline([argument]) if WINDOWS else shlex.quote(argument)
