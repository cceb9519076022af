"""The learning platform's gradebook that staff have given to the site, to be filled in."""

from pathlib import Path

from gamehall.course.settings import Assignment
from gamehall.grading.gradebook import Gradebook
from gamehall.outputs import replacing, write_text

_EXPORT = "export.csv"
_COLUMN = "export-column.txt"
# Advice that names a flag of the `grade` commands, with what takes its place on the site.
_ON_THE_SITE = {
    "--column": "a title in the field 'Column'",
    "--gradebook": "a file in the field 'Gradebook to fill'",
    "--redo": "'Check and play again' on the team's page",
    "--fetch": "'fetch = true' among the assignment's settings in course.toml",
    "a total in corrections.csv": "a total by a correction",
}


def for_the_site(advice: str) -> str:
    for flag, words in _ON_THE_SITE.items():
        advice = advice.replace(flag, words)
    return advice


def parse(assignment: Assignment, data: bytes, column: str) -> Gradebook:
    """Without a `column`, the assignment's title finds one. Raises ValueError."""
    titles = assignment.exercise.titles
    if assignment.title not in titles:
        titles = [assignment.title]
    try:
        return Gradebook(data, column or None, titles)
    except ValueError as error:
        raise ValueError(for_the_site(str(error))) from None


def has_export(out: Path) -> bool:
    return (out / _EXPORT).exists()


def kept_export(out: Path) -> bytes | None:
    return (out / _EXPORT).read_bytes() if has_export(out) else None


def kept_column(out: Path) -> str:
    return (out / _COLUMN).read_text("utf-8") if (out / _COLUMN).exists() else ""


def kept_gradebook(assignment: Assignment, out: Path) -> Gradebook | None:
    """Raises ValueError."""
    data = kept_export(out)
    return None if data is None else parse(assignment, data, kept_column(out))


def keep(out: Path, data: bytes, column: str) -> None:
    with replacing(out / _EXPORT) as path:
        path.write_bytes(data)
    write_text(out / _COLUMN, column)
