"""`gamehall enrol`"""

import contextlib
import sqlite3
from functools import partial
from pathlib import Path

import click

from gamehall.cli.courses import course_argument, read_course
from gamehall.cli.output import print_csv
from gamehall.cli.sources import read_file
from gamehall.text import printable


@click.command()
@course_argument
@click.argument("file", required=False)
@click.option(
    "--renew",
    metavar="EMAIL",
    multiple=True,
    help="Replace this person's link; `all` replaces everybody's.",
)
@click.option(
    "--name-column",
    metavar="TITLE",
    multiple=True,
    help="The list's column with the names. Repeat it for each part of a name.",
)
@click.option("--email-column", metavar="TITLE", help="Its column with the email addresses.")
def command(
    folder: Path,
    file: str | None,
    renew: tuple[str, ...],
    name_column: tuple[str, ...],
    email_column: str | None,
) -> None:
    """Add the people in FILE, and print a CSV with the link of each new one.

    FILE has the columns name and email, and optionally team and role (student, staff or left).
    An export of Canvas or Moodle works too. A link is shown once, so keep the output.
    """
    from gamehall.course import enrolment, links, store
    from gamehall.course.class_list import parse_class_list
    from gamehall.course.queries import people
    from gamehall.storage.files import is_served, open_for_writing

    if file is None and not renew:
        raise click.UsageError("Give a class list, or --renew EMAIL.")
    course, path = read_course(folder), str(folder / store.FILE)
    parse = partial(parse_class_list, name_columns=name_column, email_column=email_column)
    listed, remarks = read_file("Class list", file, parse) if file else ([], [])
    wanted = {each.casefold() for each in renew}

    def change(db: sqlite3.Connection) -> list[links.Invitation]:
        known = [each for each in people.everybody(db) if each.role != "left"]
        if unknown := wanted - {"all", *(each.email.casefold() for each in known)}:
            raise click.UsageError(f"--renew: nobody has the address {printable(min(unknown))}.")
        new = enrolment.enrol(db, listed)
        if listed:
            remarks.append(f"{len(new):,} of the {len(listed):,} in the list are new.")
        renewed = (each for each in known if wanted & {"all", each.email.casefold()})
        return [*new, *(links.renew(db, each) for each in renewed)]

    with (
        contextlib.nullcontext() if is_served(path) else open_for_writing(path, store.SCHEMA),
        store.open_store(folder) as opened,
    ):
        invited = opened.transact(change)
    print_csv(
        ("name", "email", "link"),
        [(each.name, each.email, course.link(each.token)) for each in invited],
    )
    for remark in remarks:
        click.echo(remark, err=True)
