"""`poker standings`"""

import click

from gamehall.cli.options import json_option
from gamehall.cli.output import print_json_array, print_table
from gamehall.cli.records import db_option, limit_option
from gamehall.storage.files import open_for_reading
from poker.records.queries import standings
from poker.records.schema import SCHEMA
from poker.settings import DEFAULT_DB


@click.command()
@db_option(DEFAULT_DB)
@limit_option(0)
@json_option
def command(db: str, limit: int, as_json: bool) -> None:
    """Rank the accounts by what they have won from each other.

    Games with a guest do not count, since a guest can give credits away.
    """
    with open_for_reading(db, SCHEMA) as connection:
        ranked = standings(connection, limit=limit)
        if as_json:
            print_json_array(ranked)
        else:
            rows = (
                [n, row.player, row.games, row.wins, row.net] for n, row in enumerate(ranked, 1)
            )
            empty = "No games between accounts. Play with `poker play --name NAME`."
            print_table(["place", "player", "games", "wins", "net"], rows, empty=empty)
