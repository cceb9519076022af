"""`poker history`"""

import time

import click

from gamehall.cli.options import json_option
from gamehall.cli.output import print_json_array, print_table
from gamehall.cli.records import db_option, limit_option
from gamehall.storage.files import open_for_reading
from gamehall.text import printable
from poker.records.queries import recent_games, registered_spelling
from poker.records.schema import SCHEMA
from poker.rules.cards import NUMBER_OF
from poker.rules.hands import rank_hand
from poker.rules.results import GameRecord
from poker.settings import DEFAULT_DB


@click.command()
@db_option(DEFAULT_DB)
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
        else:
            header = ["game", "ended", "room", "players", "pot", "result"]
            print_table(header, map(_row, games), empty="No games.")


def _row(game: GameRecord) -> list[object]:
    ended = time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(game.ended))
    result = "no winner"
    if best := next((seat for seat in game.seats if seat.payout), None):
        each = " each" if len(game.winners) > 1 else ""
        rank = rank_hand(NUMBER_OF.keys() & best.cards)
        result = f"{', '.join(game.winners)} won {best.payout}{each} ({rank})"
    room = game.room + " (high-stakes)" * (game.rule == "high-stakes")
    return [game.id, ended, room, len(game.seats), game.pot, result]
