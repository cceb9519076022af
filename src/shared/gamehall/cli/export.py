"""`gamehall export`"""

from pathlib import Path

import click

from gamehall.cli.courses import assignment_named, course_argument, open_course_store, read_course
from gamehall.cli.output import print_table
from gamehall.errors import GamehallError
from gamehall.text import counted


@click.command()
@course_argument
@click.argument("name")
@click.option(
    "--out", metavar="DIR", type=click.Path(path_type=Path), required=True, help="A new folder."
)
@click.option("--all", "every_version", is_flag=True, help="Every version, each in its own folder.")
def command(folder: Path, name: str, out: Path, every_version: bool) -> None:
    """Write the versions that count in the assignment NAME, as a folder for each team.

    A game's `grade` and `tournament` take DIR as it is. This works while the site runs.
    """
    from gamehall.course import exporting

    course = read_course(folder)
    assignment = assignment_named(course, name)
    with open_course_store(folder) as store:
        chosen = store.read_apart(exporting.to_export, assignment, every_version=every_version)
        if not chosen:
            raise GamehallError(
                f"No student has a checked upload in '{name}', so nothing was written."
            )
        exporting.write_folders(store, chosen, out)
    print_table(
        ("Folder", "Version", "Arrived", "Late", "Status"),
        [
            (
                str(each.folder),
                each.version.number,
                course.moment(each.version.arrived),
                "late" if each.version.late else "",
                each.version.status,
            )
            for each in chosen
        ],
    )
    click.echo(f"\n{out} has {counted(len(chosen), 'version')}.")
