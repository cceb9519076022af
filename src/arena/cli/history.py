"""`arena history`"""

import itertools
import time

import click

from arena import records
from arena.cli.options import db_option
from arena.results import MatchRecord
from shared.cli.options import json_option
from shared.cli.output import print_json_array, print_table
from shared.storage.files import open_for_reading


@click.command()
@db_option
@click.option(
    "--limit",
    type=click.IntRange(0, records.MAX_ID),
    default=50,
    show_default=True,
    metavar="N",
    help="How many to list; 0 lists all.",
)
@click.option("--player", metavar="NAME", help="Only this bot's matches.")
@json_option
def command(db: str, limit: int, player: str | None, as_json: bool) -> None:
    """List stored matches, newest first."""
    with open_for_reading(db, records.SCHEMA) as connection:
        matches = records.recent_matches(connection, limit=limit or None, player=player)
        if as_json:
            print_json_array(matches)
        elif (newest := next(matches, None)) is None:
            click.echo("No matches.")
        else:
            header = ["match", "started", "player 1", "player 2", "score", "result"]
            print_table(header, map(_row, itertools.chain([newest], matches)))


def _row(match: MatchRecord) -> list[object]:
    started = time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(match.started))
    if match.status != "finished":
        result: str = match.status
    else:
        result = "draw" if match.winner is None else f"{match.players[match.winner - 1]} won"
    return [match.id, started, *match.players, "{}-{}".format(*match.score), result]
