"""Reading games and standings. Generators must be used up before their connection closes."""

import sqlite3
from collections.abc import Iterator, Sequence
from typing import Any

import msgspec

from gamehall.errors import GamehallError
from poker.records.schema import GAME_COLUMNS
from poker.records.standings import AccountStanding
from poker.rules.results import GameRecord
from poker.wire.names import account_key

_LARGEST = 2**63 - 1
_RECENT = f"""
    SELECT {GAME_COLUMNS} FROM games
    WHERE id < :before AND id >= :oldest
        AND (:room IS NULL OR room = :room) AND (:player IS NULL OR EXISTS (
        SELECT 1 FROM json_each(seats)  -- A guest is found without its nickname too.
        WHERE instr(json_extract(value, '$.player') || ':', :player || ':') = 1))
    ORDER BY id DESC LIMIT :limit
"""


class UnreadableGame(GamehallError):
    """A stored game does not have the shape of one."""


def game_from_row(row: Sequence[Any]) -> GameRecord:
    try:
        fields = dict(zip(GameRecord.__struct_fields__, row, strict=False))
        return msgspec.convert(fields | {"seats": msgspec.json.decode(fields["seats"])}, GameRecord)
    except (msgspec.DecodeError, TypeError) as error:
        raise UnreadableGame(f"Game {row[0]} is damaged ({error}). Restore a backup.") from None


def recent_games(
    db: sqlite3.Connection,
    *,
    limit: int,
    before: int | None = None,
    oldest: int = 0,
    room: str | None = None,
    player: str | None = None,
) -> Iterator[GameRecord]:
    """Newest first, with ids below `before`. A filter may have to read the whole history."""
    before = _LARGEST if before is None else _storable(before)
    values = {"limit": _storable(limit), "before": before, "room": room, "player": player}
    return map(game_from_row, db.execute(_RECENT, values | {"oldest": oldest}))


def registered_spelling(db: sqlite3.Connection, name: str) -> str:
    """As `LOGIN` would read `name`. Without such an account, `name` itself."""
    key, accounts = account_key(name), db.execute("SELECT name FROM accounts")
    return next((str(each) for (each,) in accounts if account_key(each) == key), name)


def all_games(db: sqlite3.Connection) -> Iterator[GameRecord]:
    return map(game_from_row, db.execute(f"SELECT {GAME_COLUMNS} FROM games ORDER BY id"))


def find_game(db: sqlite3.Connection, game_id: int) -> GameRecord | None:
    query = f"SELECT {GAME_COLUMNS} FROM games WHERE id = ?"
    row = db.execute(query, (_storable(game_id),)).fetchone()
    return None if row is None else game_from_row(row)


def standings(db: sqlite3.Connection, *, limit: int, offset: int = 0) -> Iterator[AccountStanding]:
    """The accounts that have played each other, best first."""
    query = "SELECT * FROM standings ORDER BY net DESC, wins DESC, player LIMIT ? OFFSET ?"
    return (
        AccountStanding(*row) for row in db.execute(query, (_storable(limit), _storable(offset)))
    )


def _storable(number: int) -> int:
    return max(0, min(number, _LARGEST))
