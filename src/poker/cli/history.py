"""`poker history`"""

import itertools
import time

import click

from poker.cards import NUMBER_OF
from poker.cli.common import db_option, limit_option
from poker.hands import rank_hand
from poker.records.queries import recent_games, registered_spelling
from poker.records.schema import SCHEMA
from poker.results import GameRecord
from shared.cli.options import json_option
from shared.cli.output import print_json_array, print_table
from shared.storage.files import open_for_reading
from shared.text import printable


@click.command()
@db_option
@limit_option(50)
@click.option("--room", metavar="NAME", help="Only the games in this room.")
@click.option("--player", metavar="NAME", help="Only this player's games.")
@json_option
def command(db: str, limit: int, room: str | None, player: str | None, as_json: bool) -> None:
    """List stored games, newest first."""
    # Names are printable, so this changes only what could match nothing, or not even be encoded.
    room, player = room and printable(room), player and printable(player)
    with open_for_reading(db, SCHEMA) as connection:
        player = player and registered_spelling(connection, player)
        games = recent_games(connection, limit=limit, room=room, player=player)
        if as_json:
            print_json_array(games)
        elif (newest := next(games, None)) is None:
            click.echo("No games.")
        else:
            header = ["game", "ended", "room", "players", "pot", "result"]
            print_table(header, map(_row, itertools.chain([newest], games)))


def _row(game: GameRecord) -> list[object]:
    ended = time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(game.ended))
    result = "no winner"
    if best := next((seat for seat in game.seats if seat.payout), None):
        each = " each" if len(game.winners) > 1 else ""
        rank = rank_hand(NUMBER_OF.keys() & best.cards)
        result = f"{', '.join(game.winners)} won {best.payout}{each} ({rank})"
    return [game.id, ended, game.room, len(game.seats), game.pot, result]
