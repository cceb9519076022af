"""Reading games and standings. Generators must be used up before their connection closes."""

import itertools
import sqlite3
from collections.abc import Iterator, Mapping, Sequence, Set
from typing import Any

import msgspec

from gamehall.errors import GamehallError
from gamehall.storage.files import in_pages
from gamehall.storage.search import find_names
from poker.records.schema import INDEX_STEP, TALLY, game_columns, is_first_format
from poker.records.standings import AccountStanding
from poker.rules.results import GameRecord
from poker.wire.names import account_key, ledger_account, pot_account

_LARGEST = 2**63 - 1
_FILTER = """(:room IS NULL OR room = :room) AND (:player IS NULL OR EXISTS (
    SELECT 1 FROM json_each(seats)  -- A guest is found without its nickname too.
    WHERE instr(json_extract(value, '$.player') || ':', :player || ':') = 1))
"""
_SCANNED = f"""
    SELECT {{}} FROM games
    WHERE id < :past AND id > :indexed AND {_FILTER} ORDER BY id DESC
"""
_INDEXED = f"""
    SELECT {{}} FROM appearances CROSS JOIN games ON id = game
    WHERE account = :account AND game < :past AND {_FILTER} ORDER BY game DESC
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
    room: str | None = None,
    player: str | None = None,
) -> Iterator[GameRecord]:
    """Newest first, with ids below `before`. In a file of format 1 a filter reads all games."""
    before, limit = _LARGEST if before is None else _storable(before), _storable(limit)
    account = ledger_account(player) if player else room and pot_account(room)
    indexed = _last_indexed(db) if account and not is_first_format(db) else 0
    columns = game_columns(db)
    values = {"room": room, "player": player, "account": account, "indexed": indexed}
    rows = itertools.chain(
        in_pages(db, _SCANNED.format(columns), values, start=before, limit=limit),
        in_pages(db, _INDEXED.format(columns), values, start=min(before, indexed + 1), limit=limit)
        if indexed
        else (),
    )
    return map(game_from_row, itertools.islice(rows, limit))


def _last_game(db: sqlite3.Connection) -> int:
    return int(db.execute("SELECT coalesce(max(id), 0) FROM games").fetchall()[0][0])


def _last_indexed(db: sqlite3.Connection) -> int:
    return _last_game(db) // INDEX_STEP * INDEX_STEP


def find_players(
    db: sqlite3.Connection, wanted: Mapping[str, str], limit: int, seated: Set[str] = frozenset()
) -> list[AccountStanding]:
    """Totals over all games, with guests too: of the one `name`, those that fit `search`, or all.

    A search also finds who is `seated` and has not finished a game yet.
    """
    after = wanted.get("after", "")
    recent = {
        name: totals
        for name, *totals in db.execute(TALLY.format("games.id > ?"), (_last_indexed(db),))
    }
    if "name" in wanted:
        rows = db.execute("SELECT player FROM tallies WHERE player = ?", (wanted["name"],))
        known = {name for (name,) in rows} | recent.keys()
        names = [name for name in known if name == wanted["name"] and name > after]
    elif "search" in wanted:
        latest = recent.keys() | seated
        rows = db.execute("SELECT player FROM tallies")
        everybody = itertools.chain(latest, (name for (name,) in rows if name not in latest))
        names = find_names(everybody, wanted["search"], after=after, limit=limit)
    else:
        query = "SELECT player FROM tallies WHERE player > ? ORDER BY player LIMIT ?"
        known = {name for (name,) in db.execute(query, (after, limit))} | recent.keys()
        names = sorted(name for name in known if name > after)[:limit]
    return [_totals(db, name, recent.get(name, [0, 0, 0])) for name in names]


def _totals(db: sqlite3.Connection, name: str, recent: Sequence[float]) -> AccountStanding:
    query = "SELECT games, wins, net FROM tallies WHERE player = ?"
    tallied = db.execute(query, (name,)).fetchone() or (0, 0, 0)
    games, wins, net = (int(old + new) for old, new in zip(tallied, recent, strict=True))
    return AccountStanding(name, games, wins, net)


def registered_spelling(db: sqlite3.Connection, name: str) -> str:
    """As `LOGIN` would read `name`. Without such an account, `name` itself."""
    key, accounts = account_key(name), db.execute("SELECT name FROM accounts").fetchall()
    return next((str(each) for (each,) in accounts if account_key(each) == key), name)


def all_games(db: sqlite3.Connection) -> Iterator[GameRecord]:
    query = f"SELECT {game_columns(db)} FROM games WHERE id > :past AND id <= :last ORDER BY id"
    return map(game_from_row, in_pages(db, query, {"last": _last_game(db)}, start=-_LARGEST))


def find_game(db: sqlite3.Connection, game_id: int) -> GameRecord | None:
    query = f"SELECT {game_columns(db)} FROM games WHERE id = ?"
    row = db.execute(query, (_storable(game_id),)).fetchone()
    return None if row is None else game_from_row(row)


def standings(db: sqlite3.Connection, *, limit: int, offset: int = 0) -> Iterator[AccountStanding]:
    """The accounts that have played each other, best first."""
    query = "SELECT * FROM standings ORDER BY net DESC, wins DESC, player LIMIT ? OFFSET ?"
    return (
        AccountStanding(*row)
        for row in db.execute(query, (_storable(limit), _storable(offset))).fetchall()
    )


def _storable(number: int) -> int:
    return max(0, min(number, _LARGEST))
