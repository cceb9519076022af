"""The submissions that a command is given."""

from pathlib import Path

import click

from gamehall.submissions.classes import find_entrants, is_class, unpacked
from gamehall.submissions.entrants import Entrant, entrant_at


def submissions_at(
    path: Path, keyword: str, *, skip: Path | None = None
) -> tuple[list[Entrant], bool]:
    """The entrants, which can be read until the command ends, and whether they are a class."""
    if not is_class(path, keyword):
        return [entrant_at(path)], False
    folder = click.get_current_context().with_resource(unpacked(path))
    entrants, remarks = find_entrants(folder, skip=[skip] if skip else [])
    for remark in remarks:
        click.echo(remark, err=True)
    return entrants, True
