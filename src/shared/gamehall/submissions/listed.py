"""The entrants that a roster lists."""

import os
import unicodedata
from collections.abc import Iterator
from pathlib import Path

from gamehall import tables
from gamehall.errors import GamehallError
from gamehall.submissions import roster
from gamehall.submissions.commands import Command, parse_command, with_slashes
from gamehall.submissions.entrants import Entrant, clean_name, entrant_at, examined
from gamehall.submissions.loose_commands import gather
from gamehall.text import printable


def listed_in(path: Path) -> tuple[list[Entrant], list[str]]:
    """The entrants, and remarks on how the roster was read."""
    with path.open("rb") as file:
        data = file.read(tables.MAX_SIZE + 1)
    try:
        rows, remarks = roster.parse_roster(data)
        _require_distinct(rows)
        entrants = list(_listed(rows, path.resolve().parent))
    except ValueError as error:
        raise GamehallError(printable(f"Roster {path}: {error}")) from None
    return entrants, [printable(f"{path.name}: {remark}") for remark in remarks]


def _require_distinct(rows: list[roster.Row]) -> None:
    lines: dict[str, int] = {}
    for row in rows:
        if (first := lines.setdefault(clean_name(row.name), row.line)) != row.line:
            raise ValueError(f"lines {first} and {row.line} both have the name '{row.name}'.")


def _listed(rows: list[roster.Row], base: Path) -> Iterator[Entrant]:
    folders = [_folder_of(row, base) for row in rows]
    commands = [_command_of(row, folder or base) for row, folder in zip(rows, folders, strict=True)]
    loose = gather(commands, folders, base)
    for row, command, folder, (run, parts) in zip(rows, commands, folders, loose, strict=True):
        if folder is None:
            yield examined(row.name, "", parts, run)
        else:
            yield entrant_at(folder, name=row.name, run=command)


def _command_of(row: roster.Row, start: Path) -> Command:
    try:
        return parse_command(with_slashes(row.command, lambda name: os.path.isdir(start / name)))  # noqa: PTH112
    except ValueError as error:
        raise ValueError(f"the command in line {row.line}: {str(error).lower()}.") from None


def _folder_of(row: roster.Row, base: Path) -> Path | None:
    if not row.folder:
        return None
    if "\0" in row.folder:
        raise ValueError(f"the folder in line {row.line} contains a NUL character.")
    written = row.folder.replace("\\", "/")
    written = str(Path.home()) + written[1:] if written.startswith("~/") else written
    # An accent has two spellings in Unicode, and macOS names files with the rarer one.
    forms = [base / unicodedata.normalize(form, written) for form in ("NFC", "NFD")]
    return next((path for path in forms if path.exists()), base / written).resolve()
