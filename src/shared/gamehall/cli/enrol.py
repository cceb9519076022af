"""`gamehall enrol`"""

import sqlite3
import time
from functools import partial
from pathlib import Path

import click

from gamehall.cli.courses import assignment_named, course_argument, open_course_store, read_course
from gamehall.cli.output import print_csv
from gamehall.cli.sources import read_file
from gamehall.text import printable


@click.command()
@course_argument
@click.argument("file", required=False)
@click.option(
    "--assignment",
    metavar="NAME",
    help="Set the teams of this assignment alone, also after its deadline.",
)
@click.option("--dry-run", is_flag=True, help="Print the moves between teams, and change nothing.")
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
    assignment: str | None,
    dry_run: bool,
    renew: tuple[str, ...],
    name_column: tuple[str, ...],
    email_column: str | None,
) -> None:
    """Add the people in FILE, and print a CSV with the link of each new one.

    FILE has the columns name and email, and optionally team and role (student, staff or left).
    An export of Canvas or Moodle works too. A link is shown once, so keep the output.

    Its teams are for the assignments that are neither past their deadline nor graded.
    """
    from gamehall.course import enrolment, links
    from gamehall.course.class_list import parse_class_list
    from gamehall.course.queries import people

    if file is None and not renew:
        raise click.UsageError("Give a class list, or --renew EMAIL.")
    course = read_course(folder)
    parse = partial(parse_class_list, name_columns=name_column, email_column=email_column)
    listed, remarks = read_file("Class list", file, parse) if file else ([], [])
    only = None if assignment is None else assignment_named(course, assignment)
    if assignment is not None and all(each.team is None for each in listed):
        raise click.UsageError("--assignment needs a class list with a column 'team'.")
    wanted = {each.casefold() for each in renew}

    def change(db: sqlite3.Connection) -> list[links.Invitation]:
        known = [each for each in people.everybody(db) if each.role != "left"]
        unknown = wanted - {"all"} - {each.email.casefold() for each in known}
        if unknown:
            raise click.UsageError(f"--renew: nobody has the address {printable(min(unknown))}.")
        new, moves = enrolment.enrol(db, course, listed, time.time(), only=only)
        remarks.extend(moves)
        if listed:
            remarks.append(f"{len(new):,} of the {len(listed):,} in the list are new.")
        if dry_run:
            db.rollback()
            remarks.append("Nothing was changed, since this is a dry run.")
            return []
        to_renew = [each for each in known if "all" in wanted or each.email.casefold() in wanted]
        return new + [links.renew(db, each) for each in to_renew]

    with open_course_store(folder) as opened:
        invited = opened.transact(change)
    if not dry_run:
        rows = [(each.name, each.email, course.link(each.token)) for each in invited]
        print_csv(("name", "email", "link"), rows)
    for remark in remarks:
        click.echo(remark, err=True)
