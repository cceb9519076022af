"""Writing a starter kit."""

import shlex
import subprocess
from pathlib import Path

import click

from gamehall.errors import GamehallError, os_reason
from gamehall.system import PYTHON, WINDOWS
from gamehall.text import printable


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
    argument = f"./{name}" if name.startswith("-") else name
    return subprocess.list2cmdline([argument]) if WINDOWS else shlex.quote(argument)
