"""`gamehall forget`"""

from pathlib import Path

import click

from gamehall.cli.courses import course_argument, read_course
from gamehall.errors import GamehallError
from gamehall.text import counted, printable


@click.command()
@course_argument
@click.argument("email")
@click.option("--yes", is_flag=True, help="Do not ask.")
def command(folder: Path, email: str, yes: bool) -> None:
    """Remove a person's name, address, grades and own uploads for good.

    What she handed in together with a teammate stays, as that one's work. Stop the site first.
    For somebody who has no address, give her id on the platform, or her number in /people/NUMBER.
    """
    from gamehall.course import forgetting, store
    from gamehall.storage.files import is_served, open_for_writing

    course = read_course(folder)
    path = str(folder / store.FILE)
    if is_served(path):
        raise GamehallError("Stop the site first, since its worker holds copies of uploads.")
    with open_for_writing(path, store.SCHEMA), store.open_store(folder) as opened:
        found = opened.read(forgetting.traces_of, email)
        if found is None:
            raise click.UsageError(f"Nobody in this course has the address {printable(email)}.")
        click.echo(
            printable(f"This removes {found.person.name} <{found.person.email}> from {folder}:")
            + f"\n  her name, address and link, {counted(len(found.own), 'upload')}, "
            "her marks and her grades;"
            "\n  the files of the last gradings, such as grades.csv. Grading again makes them anew."
        )
        if found.shared:
            click.echo(
                f"Her teammates keep {counted(found.shared, 'upload')} that she made with them."
            )
        click.echo("Where a shared upload or a comment for others names her, that stays.")
        if not yes:
            click.confirm("It cannot be undone. Go on?", abort=True)
        forgetting.forget(opened, course, found)
    click.echo(
        "She is forgotten. Backups, exports and a later course's folder 'earlier' are not changed."
    )
