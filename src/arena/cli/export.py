"""`arena export`"""

import sys

import click

from arena.records import export
from arena.records import matches as records
from arena.settings import DEFAULT_DB
from gamehall.cli.output import print_csv
from gamehall.cli.records import db_option, format_option


@click.command()
@db_option(DEFAULT_DB)
@format_option
def command(db: str, file_format: str) -> None:
    """Write all stored matches to stdout, oldest first. CSV has a row for each."""
    with records.open_records(db) as connection:
        matches = (
            (match, records.rounds_of(connection, match.id))
            for match in records.all_matches(connection)
        )
        if file_format == "csv":
            print_csv(export.CSV_HEADER, (export.csv_row(*each) for each in matches))
        else:
            for each in matches:
                sys.stdout.buffer.writelines(export.json_line(*each))
