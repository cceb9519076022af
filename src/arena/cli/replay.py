"""`arena replay`"""

import sys
import time
from typing import Annotated

import click
from msgspec import Struct

from arena.records import export
from arena.records import matches as records
from arena.records.narration import narrate
from arena.settings import DEFAULT_DB
from gamehall.cli.options import json_option, settings_options
from gamehall.cli.records import db_option
from gamehall.errors import GamehallError
from gamehall.settings import Count, Seconds, about


class ReplaySettings(Struct, frozen=True, kw_only=True):
    round: Annotated[Count | None, about("Only this round.")] = None
    delay: Annotated[Seconds, about("Pause after each turn.")] = 0.0


@click.command()
@click.argument("match_id", metavar="MATCH", type=int)
@db_option(DEFAULT_DB)
@settings_options("settings", ReplaySettings)
@json_option
def command(match_id: int, db: str, settings: ReplaySettings, as_json: bool) -> None:
    """Show the stored match number MATCH, turn by turn."""
    with records.open_records(db) as connection:
        match = records.require_match(connection, match_id)
        if (number := settings.round) is None:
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
            time.sleep(settings.delay)
