"""The format of the file. Every movement of credits is a row whose entries add up to zero.

Triggers keep `balances` in step, so a game costs the server one statement.
"""

import sqlite3
import zlib

from gamehall.storage.files import Schema
from poker.rules.results import GameRecord
from poker.wire.names import ledger_account, pot_account

_FIRST = """
CREATE TABLE rooms (
    name TEXT PRIMARY KEY,
    min_bet INTEGER NOT NULL,
    created REAL NOT NULL,
    guest_credits INTEGER NOT NULL DEFAULT 0
) WITHOUT ROWID;
CREATE TABLE accounts (
    name TEXT PRIMARY KEY,
    password_hash TEXT NOT NULL,
    created REAL NOT NULL
) WITHOUT ROWID;
CREATE TABLE last_guest (number INTEGER NOT NULL);
INSERT INTO last_guest VALUES (0);
CREATE TABLE games (
    id INTEGER PRIMARY KEY,
    room TEXT NOT NULL,
    min_bet INTEGER NOT NULL,
    started REAL NOT NULL,
    ended REAL NOT NULL,
    carried_in INTEGER NOT NULL,
    carried_out INTEGER NOT NULL,
    seats TEXT NOT NULL,
    entries TEXT NOT NULL,
    checksum INTEGER NOT NULL
);
CREATE TABLE transfers (
    id INTEGER PRIMARY KEY,
    after_game INTEGER NOT NULL,
    time REAL NOT NULL,
    reason TEXT NOT NULL,
    source TEXT NOT NULL,
    target TEXT NOT NULL,
    credits INTEGER NOT NULL
);
CREATE TABLE balances (
    account TEXT PRIMARY KEY,
    balance INTEGER NOT NULL CHECK (typeof(balance) = 'integer')
) WITHOUT ROWID;
CREATE TABLE standings (
    player TEXT PRIMARY KEY,
    games INTEGER NOT NULL,
    wins INTEGER NOT NULL,
    net INTEGER NOT NULL
) WITHOUT ROWID;
CREATE VIEW entries (game, transfer, account, credits) AS
    SELECT games.id, NULL, key, value FROM games, json_each(games.entries)
    UNION ALL SELECT NULL, id, source, -credits FROM transfers
    UNION ALL SELECT NULL, id, target, credits FROM transfers;
CREATE TRIGGER post_game AFTER INSERT ON games BEGIN
    INSERT INTO balances SELECT key, value FROM json_each(new.entries) WHERE true
    ON CONFLICT (account) DO UPDATE SET balance = balance + excluded.balance;
END;
CREATE TRIGGER post_transfer AFTER INSERT ON transfers BEGIN
    INSERT INTO balances VALUES (new.source, -new.credits), (new.target, new.credits)
    ON CONFLICT (account) DO UPDATE SET balance = balance + excluded.balance;
    DELETE FROM balances WHERE account = new.source AND balance = 0;
END
"""

INDEX_STEP = 1024  # Games that enter `appearances` at once, which costs far less than one by one.
_INDEX = """
    INSERT OR IGNORE INTO appearances
    SELECT key, games.id FROM games, json_each(entries) WHERE {0} AND key NOT GLOB 'pot#*'
    UNION ALL SELECT 'pot#' || room, games.id FROM games WHERE {0} ORDER BY 1, 2;
"""
# By their paths, the seats are parsed once for each game. `json_each` would parse each again.
_SEAT_PATHS = ", ".join(f"('$[{n}].player', '$[{n}].payout', '$[{n}].stake')" for n in range(6))
TALLY = f"""
    SELECT who, count(*) AS played, sum(payout > 0) AS won, total(payout - stake) AS gained FROM (
        SELECT json_extract(seats, column1) AS who, json_extract(seats, column2) AS payout,
            json_extract(seats, column3) AS stake
        FROM games CROSS JOIN (VALUES {_SEAT_PATHS}) WHERE {{0}} LIMIT -1
    ) WHERE who NOT NULL GROUP BY who
"""
_NEWEST_STEP = f"games.id > new.id - {INDEX_STEP}"
# Up to the last full step: the games of each player and each room, by their ledger accounts, and
# each player's totals.
_SECOND = f"""
ALTER TABLE rooms ADD COLUMN rule TEXT NOT NULL DEFAULT 'original';
ALTER TABLE games ADD COLUMN rule TEXT NOT NULL DEFAULT 'original';
CREATE TABLE tallies (player TEXT PRIMARY KEY, games INTEGER, wins INTEGER, net REAL) WITHOUT ROWID;
INSERT INTO tallies
{TALLY.format(f"games.id <= (SELECT max(id) / {INDEX_STEP} * {INDEX_STEP} FROM games)")};
CREATE TABLE appearances (account TEXT, game INTEGER, PRIMARY KEY (account, game)) WITHOUT ROWID;
{_INDEX.format("true")}
CREATE TRIGGER index_games AFTER INSERT ON games WHEN new.id % {INDEX_STEP} = 0 BEGIN
    {_INDEX.format(_NEWEST_STEP)}
    INSERT INTO tallies SELECT * FROM ({TALLY.format(_NEWEST_STEP)}) WHERE true
    ON CONFLICT (player) DO UPDATE
    SET games = games + excluded.games, wins = wins + excluded.wins, net = net + excluded.net;
END
"""

SCHEMA = Schema("EASYPOKER records", "P", (_FIRST, _SECOND), readable_from=1)


# The reasons for a transfer.
STACK = "stack"
GUEST_LEFT = "guest left"
ROOM_REMOVED = "room removed"


def is_first_format(db: sqlite3.Connection) -> bool:
    return bool(db.execute("PRAGMA user_version").fetchall()[0][0] == 1)


def rule_column(db: sqlite3.Connection) -> str:
    return "'original'" if is_first_format(db) else "rule"


def game_columns(db: sqlite3.Connection) -> str:
    return f"id, room, min_bet, started, ended, carried_in, carried_out, seats, {rule_column(db)}"


def entries_of(game: GameRecord) -> dict[str, int]:
    """What `game` adds to each ledger account."""
    entries = {ledger_account(seat.player): seat.payout - seat.stake for seat in game.seats}
    if game.carried_out != game.carried_in:
        entries[pot_account(game.room)] = game.carried_out - game.carried_in
    return entries


def checksum(encoded_game: bytes) -> int:
    """Shows up an edit that changes no credit, such as another losing card."""
    return zlib.crc32(encoded_game)
