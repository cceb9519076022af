"""`gamehall backup`"""

import time
from pathlib import Path

import click

from gamehall.cli.courses import course_argument
from gamehall.text import counted


@click.command()
@course_argument
@click.argument("target", type=click.Path(path_type=Path), required=False)
def command(folder: Path, target: Path | None) -> None:
    """Copy COURSE to the new folder TARGET, which can be served as it is.

    By default TARGET lies beside COURSE, and has the date and the time in its name.
    """
    from gamehall.course import store
    from gamehall.course.backup import back_up

    if not (folder / store.FILE).exists():
        raise click.UsageError(f"{folder} is no course: it has no {store.FILE}.")
    target = target or Path(f"{folder.resolve()}-{time.strftime('%Y%m%d-%H%M%S')}")
    click.echo(f"{target} has the course, with {counted(back_up(folder, target), 'upload')}.")
