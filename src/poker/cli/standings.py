"""`poker standings`"""

import itertools

import click

from poker.cli.common import db_option, limit_option
from poker.records.queries import standings
from poker.records.schema import SCHEMA
from shared.cli.options import json_option
from shared.cli.output import print_json_array, print_table
from shared.storage.files import open_for_reading


@click.command()
@db_option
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
        elif (best := next(ranked, None)) is None:
            click.echo("No games between accounts. Play with `poker play --name NAME`.")
        else:
            places = enumerate(itertools.chain([best], ranked), start=1)
            rows = ([place, each.player, each.games, each.wins, each.net] for place, each in places)
            print_table(["place", "player", "games", "wins", "net"], rows)
