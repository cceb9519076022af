"""A running server's writes. They reach the disk in the order of the calls."""

import sqlite3
import time

import msgspec
import trio

from gamehall.storage.database import Database, Statement
from poker.records.schema import GUEST_LEFT, ROOM_REMOVED, STACK, checksum, entries_of
from poker.records.standings import score_game
from poker.rules.results import GameRecord, Settlement
from poker.rules.stakes import Rule
from poker.wire.names import HOUSE, guest_name, ledger_account, pot_account

StoredRoom = tuple[str, int, Rule, int]  # Name, minimum bet, rule and pot.
StoredAccount = tuple[str, str, int]  # Name, password hash and balance.

_ADD_GAME = "INSERT INTO games VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
_ADD_STANDINGS = """
    INSERT INTO standings
    SELECT json_extract(value, '$.player'), 1, json_extract(value, '$.wins'),
        json_extract(value, '$.net') FROM json_each(?) WHERE true
    ON CONFLICT (player) DO UPDATE
    SET games = games + 1, wins = wins + excluded.wins, net = net + excluded.net
"""
_ROOMS = """
    SELECT name, min_bet, rule, coalesce(balance, 0)
    FROM rooms LEFT JOIN balances ON account = 'pot#' || name ORDER BY created
"""
_ACCOUNTS = """
    SELECT name, password_hash, coalesce(balance, 0)
    FROM accounts LEFT JOIN balances ON account = name
"""
_GUESTS = "SELECT account, balance FROM balances WHERE account GLOB 'guest#*'"

_encode = msgspec.json.Encoder().encode


class Ledger:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._last_game = 0
        self._last_guest = 0
        self._guest_credits: dict[str, int] = {}

    async def restore(self) -> tuple[list[StoredRoom], list[StoredAccount]]:
        """Pick up where the last server stopped. Its guests are gone."""
        rooms, accounts, guests = await self._database.read(self._load)
        for guest, balance in guests:
            self.close_guest(guest, balance)
        await self.stored().wait()
        return rooms, accounts

    def _load(
        self, db: sqlite3.Connection
    ) -> tuple[list[StoredRoom], list[StoredAccount], list[tuple[str, int]]]:
        (self._last_game,) = db.execute("SELECT coalesce(max(id), 0) FROM games").fetchone()
        (self._last_guest,) = db.execute(
            "SELECT coalesce(max(number), 0) FROM last_guest"
        ).fetchone()
        self._guest_credits = dict(db.execute("SELECT name, guest_credits FROM rooms"))
        return list(db.execute(_ROOMS)), list(db.execute(_ACCOUNTS)), list(db.execute(_GUESTS))

    def stored(self) -> trio.Event:
        """Set once everything so far is on disk."""
        return self._database.write()

    async def keep_pace(self) -> None:
        await self._database.keep_pace()

    def record_game(
        self, room: str, min_bet: int, rule: Rule, started: float, ended: float, result: Settlement
    ) -> tuple[GameRecord, trio.Event]:
        self._last_game += 1
        carried = (result.carried_in, result.carried_out)
        head = (self._last_game, room, min_bet, round(started, 3), round(ended, 3), *carried)
        game = GameRecord(*head, result.seats, rule)
        seats, entries = _encode(game.seats).decode(), _encode(entries_of(game)).decode()
        row = (*head, seats, entries, checksum(_encode(game)), rule)
        return game, self._database.write((_ADD_GAME, row), *self._standings_after(game))

    def add_room(self, name: str, min_bet: int, rule: Rule) -> trio.Event:
        self._guest_credits[name] = 0
        return self._database.write(
            ("INSERT INTO rooms VALUES (?, ?, ?, 0, ?)", (name, min_bet, time.time(), rule))
        )

    def remove_room(self, name: str, pot: int) -> None:
        del self._guest_credits[name]
        self._database.write(
            ("DELETE FROM rooms WHERE name = ?", (name,)),
            self._transfer(ROOM_REMOVED, pot_account(name), HOUSE, pot),
        )

    def add_account(self, name: str, password_hash: str, stack: int) -> None:
        self._database.write(
            ("INSERT INTO accounts VALUES (?, ?, ?)", (name, password_hash, time.time())),
            *self._stack(name, stack),
        )

    def next_guest_number(self) -> int:
        self._last_guest += 1
        return self._last_guest

    def open_guest(self, number: int, stack: int) -> None:
        """A guest enters the records with its first seat. Its number is never given out again."""
        self._database.write(
            ("UPDATE last_guest SET number = max(number, ?)", (number,)),
            *self._stack(guest_name(number), stack),
        )

    def close_guest(self, name: str, balance: int) -> None:
        account = ledger_account(name)
        self._database.write(
            self._transfer(GUEST_LEFT, account, HOUSE, balance)
            if balance
            else ("DELETE FROM balances WHERE account = ? AND balance = 0", (account,))
        )

    def _standings_after(self, game: GameRecord) -> list[Statement]:
        before = self._guest_credits[game.room]
        gains, after = score_game(game, before)
        statements: list[Statement] = []
        if gains:
            statements.append((_ADD_STANDINGS, (_encode(gains).decode(),)))
        if after != before:
            self._guest_credits[game.room] = after
            statements.append(
                ("UPDATE rooms SET guest_credits = ? WHERE name = ?", (after, game.room))
            )
        return statements

    def _stack(self, account: str, credits: int) -> list[Statement]:
        return [self._transfer(STACK, HOUSE, account, credits)] if credits else []

    def _transfer(self, reason: str, source: str, target: str, credits: int) -> Statement:
        row = (self._last_game, time.time(), reason, source, target, credits)
        return "INSERT INTO transfers VALUES (NULL, ?, ?, ?, ?, ?, ?)", row
