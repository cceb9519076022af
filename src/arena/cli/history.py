"""`arena history`"""

import time

import click

from arena.match.results import MatchRecord
from arena.records import matches as records
from arena.settings import DEFAULT_DB
from gamehall.cli.options import json_option
from gamehall.cli.output import print_json_array, print_table
from gamehall.cli.records import db_option, limit_option


@click.command()
@db_option(DEFAULT_DB)
@limit_option(50)
@click.option("--player", metavar="NAME", help="Only this bot's matches.")
@json_option
def command(db: str, limit: int, player: str | None, as_json: bool) -> None:
    """List stored matches, newest first."""
    with records.open_records(db) as connection:
        matches = records.recent_matches(connection, limit=limit, player=player)
        if as_json:
            print_json_array(matches)
        else:
            header = ["match", "started", "player 1", "player 2", "score", "result"]
            print_table(header, map(_row, matches), empty="No matches.")


def _row(match: MatchRecord) -> list[object]:
    started = time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(match.started))
    if match.status != "finished":
        result: str = match.status
    else:
        result = "draw" if match.winner is None else f"{match.players[match.winner - 1]} won"
    return [match.id, started, *match.players, "{}-{}".format(*match.score), result]
