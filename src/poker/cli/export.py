"""`poker export`"""

from collections.abc import Iterator
from datetime import UTC, datetime

import click

from gamehall.cli.output import print_csv, print_json_lines
from gamehall.cli.records import db_option, format_option
from gamehall.storage.files import open_for_reading
from poker.records.queries import all_games
from poker.records.schema import SCHEMA
from poker.rules.results import GameRecord
from poker.settings import DEFAULT_DB

_GAME_COLUMNS = ["game", "room", "min_bet", "started", "ended", "carried_in", "carried_out"]
_SEAT_COLUMNS = ["player", "cards", "stake", "payout", "net", "left", "rule"]


@click.command()
@db_option(DEFAULT_DB)
@format_option
def command(db: str, file_format: str) -> None:
    """Write all stored games to stdout, oldest first. CSV has a row for each hand."""
    with open_for_reading(db, SCHEMA) as connection:
        games = all_games(connection)
        if file_format == "csv":
            print_csv(_GAME_COLUMNS + _SEAT_COLUMNS, (row for game in games for row in _rows(game)))
        else:
            print_json_lines(games)


def _rows(game: GameRecord) -> Iterator[list[object]]:
    times = [
        datetime.fromtimestamp(moment, UTC).isoformat(timespec="milliseconds")
        for moment in (game.started, game.ended)
    ]
    head = [game.id, game.room, game.min_bet, *times, game.carried_in, game.carried_out]
    for seat in game.seats:
        credits = [seat.stake, seat.payout, seat.payout - seat.stake]
        yield [*head, seat.player, " ".join(seat.cards), *credits, int(seat.left), game.rule]
