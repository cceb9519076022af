"""How a submission is built and run: by its `bot.toml`, or as the one program that it holds."""

import difflib
from pathlib import PurePosixPath
from typing import Any

from msgspec import Struct

from gamehall.documents import parse_toml, read_text
from gamehall.submissions.commands import Command, parse_command, with_slashes
from gamehall.submissions.files import File, Unusable
from gamehall.text import printable

_KEYS = ("run", "name", "build", "newline")


class Recipe(Struct, frozen=True, kw_only=True):
    run: Command = ()
    build: Command = ()
    newline: bool = False
    folder: str = ""  # Where in the submission both commands run.
    name: str = ""
    language: str = ""  # Only of a program that was recognised.
    made: tuple[tuple[str, str], ...] = ()  # Files of ours for the build, with their texts.
    names_its_output: bool = False  # The build calls its program what it likes. We then rename it.
    output_hint: str = ""  # A word in that name, where the build makes several programs.
    fallback: "Recipe | None" = None  # For a project whose own build fails here.


def find_description(files: list[File], name: str = "bot.toml") -> File | None:
    """The one nearest to the top. Notepad likes to add `.txt`."""
    found = [file for file in files if file.path.name.lower() in (name, f"{name}.txt")]
    depth = min((len(file.path.parts) for file in found), default=0)
    nearest = [file for file in found if len(file.path.parts) == depth]
    if len(nearest) > 1:
        raise Unusable(f"It is ambiguous: there are {listed([f.path for f in nearest])}. Keep one.")
    return nearest[0] if nearest else None


def read_description(file: File, files: list[File]) -> dict[str, Any]:
    """A TOML file among `files`. Raises ValueError."""
    folders = {part for each in files for part in each.path.parts[:-1]}
    return parse_toml(with_slashes(read_text(file.head()), folders.__contains__))


def read_bot_toml(file: File, files: list[File], run: Command = ()) -> Recipe:
    """`run` overrides the file's own. Without either, the program is still to be recognised."""
    try:
        table = read_description(file, files)
        _require_known_keys(table)
        recipe = Recipe(
            run=run or command_in(table, "run"),
            build=command_in(table, "build"),
            newline=_typed(table, "newline", "true or false, without quotes", default=False),
            name=_typed(table, "name", "a text in quotes"),
            folder=folder_of(file.path),
        )
        if not recipe.run and (others := sorted(table.keys() - {"name", "newline"})):
            raise ValueError(
                f"there is '{others[0]}', but 'run' is missing. "
                'Add a line such as run = "python3 bot.py".'
            )
    except ValueError as error:
        raise Unusable(printable(f"{file.path}: {error}", 400)) from None
    return recipe


def folder_of(path: PurePosixPath) -> str:
    return "/".join(path.parts[:-1])


def listed(paths: list[PurePosixPath]) -> str:
    names = [printable(str(path), 80) for path in paths[:6]]
    if len(paths) > len(names):
        names.append(f"{len(paths) - len(names)} more")
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def _require_known_keys(table: dict[str, Any]) -> None:
    for key, value in table.items():
        if isinstance(value, dict):
            raise ValueError(f"[{key}] is a table. Write the keys without a heading.")
        # Other keys, such as `author`, do no harm. A misspelt one would be ignored in silence.
        if key not in _KEYS and (close := difflib.get_close_matches(key.lower(), _KEYS, 1, 0.7)):
            raise ValueError(f"there is no key '{key}'. Did you mean '{close[0]}'?")


def _typed(table: dict[str, Any], key: str, wanted: str, *, default: Any = "") -> Any:
    value = table.get(key, default)
    if type(value) is not type(default):
        raise ValueError(f"'{key}' must be {wanted}.")
    return value


def command_in(table: dict[str, Any], key: str) -> Command:
    value = table.get(key, "")
    if isinstance(value, list) and all(isinstance(w, str) and "\0" not in w for w in value):
        return tuple(value)
    line = _typed(table, key, "a command in quotes, or a list of its words")
    try:
        return parse_command(line)
    except ValueError as error:
        raise ValueError(f"'{key}' is no command: {str(error).lower()}.") from None
