"""`arena export`"""

import sys

import click

from arena import export, records
from arena.cli.options import db_option
from shared.cli.output import print_csv
from shared.storage.files import open_for_reading


@click.command()
@db_option
@click.option(
    "--format",
    "file_format",
    type=click.Choice(["jsonl", "csv"]),
    default="jsonl",
    show_default=True,
    help="JSON lines hold every turn; CSV has a row of results for each match.",
)
def command(db: str, file_format: str) -> None:
    """Write all stored matches to stdout, oldest first."""
    with open_for_reading(db, records.SCHEMA) as connection:
        matches = (
            (match, records.rounds_of(connection, match.id))
            for match in records.all_matches(connection)
        )
        if file_format == "csv":
            print_csv(export.CSV_HEADER, (export.csv_row(*each) for each in matches))
        else:
            for each in matches:
                sys.stdout.buffer.writelines(export.json_line(*each))
