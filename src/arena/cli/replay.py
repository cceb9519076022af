"""`arena replay`"""

import sys
import time

import click

from arena import export, records
from arena.cli.options import db_option
from arena.narration import narrate
from shared.cli.options import SecondsRange, json_option
from shared.errors import GamehallError
from shared.settings import MAX_SECONDS
from shared.storage.files import open_for_reading


@click.command()
@click.argument("match_id", metavar="MATCH", type=int)
@db_option
@click.option(
    "--round",
    "number",
    type=click.IntRange(1, records.MAX_ID),
    metavar="N",
    help="Only this round.",
)
@click.option(
    "--delay",
    type=SecondsRange(0, MAX_SECONDS),
    default=0,
    metavar="SECONDS",
    help="Pause after each turn.",
)
@json_option
def command(match_id: int, db: str, number: int | None, delay: float, as_json: bool) -> None:
    """Show the stored match number MATCH, turn by turn."""
    with open_for_reading(db, records.SCHEMA) as connection:
        match = records.require_match(connection, match_id)
        if number is None:
            rounds = records.rounds_of(connection, match_id)
        elif only := list(records.rounds_of(connection, match_id, first=number, limit=1)):
            rounds = iter(only)
        else:
            raise GamehallError(f"Round {number} of match {match_id} was not played.")
        if as_json:
            sys.stdout.buffer.writelines(export.json_line(match, rounds))
            return
        for paragraph in narrate(match, rounds):
            click.echo(paragraph + "\n")
            time.sleep(delay)
