"""The submissions that a command is given, and a checker's sheet of them."""

import shutil
from collections.abc import Iterable, Sequence
from itertools import starmap
from pathlib import Path

import click

from gamehall.check.verdicts import Status, Verdict, has_faults
from gamehall.cli.output import print_csv
from gamehall.errors import os_reason
from gamehall.submissions.archives import is_archive
from gamehall.submissions.classes import ROSTERS, find_entrants, is_class, unpacked
from gamehall.submissions.commands import parse_command
from gamehall.submissions.entrants import (
    INTERPRETERS,
    Entrant,
    entrant_at,
    entrant_for_command,
    entrant_for_file,
)
from gamehall.text import printable


def submissions_at(
    path: Path, keyword: str, *, skip: Path | None = None
) -> tuple[list[Entrant], bool]:
    """The entrants, which can be read until the command ends, and whether they are a class."""
    if not is_class(path, keyword):
        return [entrant_at(path)], False
    folder = click.get_current_context().with_resource(unpacked(path))
    entrants, remarks = find_entrants(folder, skip=[skip] if skip else [])
    for remark in remarks:
        click.echo(remark, err=True)
    return entrants, True


def programs_named(words: Sequence[str], keyword: str, example: str) -> tuple[list[Entrant], bool]:
    """The programs that a checker is given, and whether they are a class."""

    if len(words) > 1:
        return [entrant_for_command(words)], False
    path = Path(words[0])
    try:
        if words[0] and (path.is_dir() or path.suffix.lower() in ROSTERS or is_archive(path.name)):
            entrants, is_a_class = submissions_at(path, keyword)
            return [each.unpinned() for each in entrants], is_a_class
        if path.suffix in INTERPRETERS and path.is_file():
            return [entrant_for_file(path)], False
        run = (words[0],) if path.is_file() else parse_command(words[0])
    except OSError as error:
        raise click.UsageError(
            f"Cannot read {printable(words[0], 80)}: {os_reason(error)}."
        ) from None
    except ValueError as error:
        raise click.UsageError(f"{printable(words[0])} is no command: {error}.") from None
    if not run or (len(run) == 1 and not shutil.which(run[0])):
        raise click.UsageError(
            f"'{printable(words[0])}' is neither a folder nor a program. Give its folder, "
            f"or its whole command, as in: {example}"
        )
    return [entrant_for_command(run)], False


def print_class(reports: Sequence[tuple[str, Sequence[Verdict]]], scenarios: Iterable[str]) -> None:
    def row(name: str, verdicts: Sequence[Verdict]) -> list[object]:
        statuses = [verdict.status for verdict in verdicts]
        worst_first = sorted(verdicts, key=lambda each: each.status is not Status.FAILED)
        found = next((each.finding for each in worst_first if each.finding is not None), None)
        return [
            name,
            "failed" if has_faults(verdicts) else "passed",
            *map(statuses.count, (Status.FAILED, Status.WARNING, Status.NOT_OBSERVED)),
            *map(str, statuses),
            *((printable(found.happened), found.cause) if found else ("", "")),
        ]

    counts = ["faults", "warnings", "not_observed"]
    print_csv(["name", "result", *counts, *scenarios, "happened", "cause"], starmap(row, reports))
