"""`gamehall init`"""

from datetime import date
from pathlib import Path

import click

from gamehall.cli.courses import course_argument
from gamehall.errors import GamehallError, os_reason
from gamehall.text import printable


@click.command()
@course_argument
def command(folder: Path) -> None:
    """Begin a course in the folder COURSE. A course.toml that is there already is kept."""
    from gamehall.course import settings, store
    from gamehall.outputs import write_text
    from gamehall.storage.files import open_for_writing

    if (folder / store.FILE).exists():
        raise GamehallError(f"{folder} holds a course already, and nothing is overwritten.")
    try:
        # The course's folder may exist and be open to all, so the results are closed on their own.
        for each in (folder, folder / "results"):
            each.mkdir(0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise GamehallError(f"Cannot make {folder}: {os_reason(error)}.") from None
    path = folder / settings.FILE
    if not path.exists():
        write_text(path, settings.first_text(printable(folder.resolve().name), date.today()))
    with open_for_writing(str(folder / store.FILE), store.SCHEMA):
        (folder / store.FILE).chmod(0o600)
    click.echo(
        f"Set the url, the time zone and the deadlines in {path}. Then:\n"
        f"  gamehall enrol {folder} class.csv > links.csv\n  gamehall serve {folder}"
    )
