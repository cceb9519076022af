"""The options of the commands that read stored records."""

import sys
from collections.abc import Callable

import click

from gamehall.cli.options import Handler

format_option = click.option(
    "--format",
    "file_format",
    type=click.Choice(["jsonl", "csv"]),
    default="jsonl",
    show_default=True,
    help="JSON lines hold everything; CSV suits a spreadsheet.",
)


def db_option(default: str) -> Callable[[Handler], Handler]:
    return click.option("--db", default=default, metavar="PATH", help=f"The records ({default}).")


def limit_option(default: int) -> Callable[[Handler], Handler]:
    """`--limit`, whose 0 reaches the command as a number that no history exceeds."""
    return click.option(
        "--limit",
        type=click.IntRange(min=0),
        default=default,
        show_default=True,
        metavar="N",
        callback=lambda _context, _option, value: value or sys.maxsize,
        help="How many to list; 0 lists all.",
    )
