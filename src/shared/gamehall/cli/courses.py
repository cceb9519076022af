"""What the commands that take a course's folder share."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from gamehall.cli.sources import read_file
from gamehall.documents import read_text
from gamehall.errors import GamehallError
from gamehall.text import printable

if TYPE_CHECKING:
    from gamehall.course.settings import Assignment, Course
    from gamehall.course.store import CourseStore

course_argument = click.argument("folder", metavar="COURSE", type=click.Path(path_type=Path))


def read_course(folder: Path, *, sandbox: str = "bwrap", with_files: bool = False) -> "Course":
    """`with_files` also asks that the texts and handouts are there."""
    from gamehall.course import settings, store

    if not (folder / settings.FILE).exists():
        raise click.UsageError(f"{folder} has no {settings.FILE}. `gamehall init` begins a course.")
    if not (folder / store.FILE).exists():
        raise GamehallError(
            f"{folder} has no {store.FILE}. Restore a backup, or run `gamehall init` on it to "
            "begin with nobody enrolled."
        )

    def parse(data: bytes) -> "Course":
        course = settings.parse_course(folder, read_text(data), sandbox=sandbox)
        if with_files:
            settings.require_files(course)
        return course

    return read_file("Course", str(folder / settings.FILE), parse)


def assignment_named(course: "Course", name: str) -> "Assignment":
    if name not in course.assignments:
        there = ", ".join(course.assignments)
        raise click.UsageError(
            f"There is no assignment '{printable(name)}'. This course has: {there}."
        )
    return course.assignments[name]


@contextlib.contextmanager
def open_course_store(folder: Path) -> Iterator["CourseStore"]:
    """Beside a site that runs, or else with the file brought up to date."""
    from gamehall.course import store
    from gamehall.storage.files import is_served, open_for_writing

    path = str(folder / store.FILE)
    with (
        contextlib.nullcontext() if is_served(path) else open_for_writing(path, store.SCHEMA),
        store.open_store(folder) as opened,
    ):
        yield opened
