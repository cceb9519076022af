"""`gamehall init`"""

import time
from datetime import date
from pathlib import Path

import click

from gamehall.cli.courses import course_argument, read_course
from gamehall.errors import GamehallError
from gamehall.text import printable


@click.command()
@course_argument
@click.option(
    "--from",
    "old",
    metavar="OLD",
    type=click.Path(path_type=Path),
    help="Begin the next year of this course: its settings, texts and handouts, and no people.",
)
def command(folder: Path, old: Path | None) -> None:
    """Begin a course in the folder COURSE. A course.toml that is there already is kept."""
    if old is None:
        _begin(folder)
        what = "Set the url, the time zone and the deadlines"
    else:
        from gamehall.course.next_year import begin_next_year

        for remark in begin_next_year(read_course(old), folder, time.time()):
            click.echo(printable(remark))
        what = "Look at the title, the url and the dates"
    click.echo(
        f"{what} in {folder / 'course.toml'}. Then:\n"
        f"  gamehall enrol {folder} class.csv > links.csv\n  gamehall serve {folder}"
    )


def _begin(folder: Path) -> None:
    from gamehall.course import settings, store
    from gamehall.outputs import write_text

    if (folder / store.FILE).exists():
        raise GamehallError(f"{folder} holds a course already, and nothing is overwritten.")
    store.create(folder)
    path = folder / settings.FILE
    if not path.exists():
        write_text(path, settings.first_text(printable(folder.resolve().name), date.today()))
