"""What the commands that take a course's folder share."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from gamehall.cli.sources import read_file
from gamehall.documents import read_text
from gamehall.errors import GamehallError

if TYPE_CHECKING:
    from gamehall.course.settings import Course

course_argument = click.argument("folder", metavar="COURSE", type=click.Path(path_type=Path))


def read_course(folder: Path, *, sandbox: str = "bwrap") -> "Course":
    from gamehall.course import settings, store

    if not (folder / settings.FILE).exists():
        raise click.UsageError(f"{folder} has no {settings.FILE}. `gamehall init` begins a course.")
    if not (folder / store.FILE).exists():
        raise GamehallError(
            f"{folder} has no {store.FILE}. Restore a backup, or run `gamehall init` on it to "
            "begin with nobody enrolled."
        )
    return read_file(
        "Course",
        str(folder / settings.FILE),
        lambda data: settings.parse_course(folder, read_text(data), sandbox=sandbox),
    )
