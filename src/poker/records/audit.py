"""Replaying the whole ledger from hands and stakes, and comparing it with what is stored.

Memory grows with the accounts and rooms that exist at one time, not with the history.
"""

import heapq
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import astuple, dataclass
from typing import Any

import msgspec

from poker.records import schema
from poker.records.queries import UnreadableGame, game_from_row
from poker.records.standings import score_game
from poker.rules.cards import HAND_SIZE, NUMBER_OF
from poker.rules.results import GameRecord
from poker.rules.stakes import HIGHEST_MULTIPLE, Rule, payouts
from poker.rules.table import MAX_PLAYERS, MIN_PLAYERS
from poker.wire.names import HOUSE, is_guest, ledger_account, pot_account

Row = Sequence[Any]

_GAMES = "SELECT {}, entries, checksum FROM games ORDER BY id"
_TRANSFERS = """
    SELECT CAST(after_game AS INTEGER), id, reason, source, target, credits
    FROM transfers ORDER BY id
"""


@dataclass
class _Room:
    min_bet: int
    rule: Rule
    guest_credits: int = 0


class Audit:
    def __init__(self, db: sqlite3.Connection) -> None:
        self.games = 0
        self.transfers = 0
        self._db = db
        self._last_game = 0
        self._last_transfer = 0
        self._balances: dict[str, int] = {}
        self._standings: dict[str, tuple[int, int, int]] = {}
        self._rooms: dict[str, _Room] = {}  # By the account of the pot.

    def differences(self) -> Iterator[str]:
        (verdict,) = self._db.execute("PRAGMA quick_check(1)").fetchone()
        if verdict != "ok":
            yield f"the file is damaged: {verdict}"
        games = (
            (row[0], 0, row)
            for row in self._db.execute(_GAMES.format(schema.game_columns(self._db)))
        )
        transfers = ((row[0], 1, row) for row in self._db.execute(_TRANSFERS))
        for _, is_transfer, row in heapq.merge(games, transfers, key=lambda each: each[:2]):
            if is_transfer:
                yield from (f"transfer {row[1]}: {each}" for each in self._replay_transfer(row))
            else:
                yield from (f"game {row[0]}: {each}" for each in self._replay_game(row))
        yield from self._compare_totals()

    def _replay_game(self, row: Row) -> Iterator[str]:
        self.games += 1
        if row[0] != self._last_game + 1:
            yield f"it follows game {self._last_game}, so games are missing"
        self._last_game = row[0]
        try:
            game = game_from_row(row)
            entries = msgspec.json.decode(row[-2])
        except (UnreadableGame, msgspec.DecodeError, TypeError):
            yield "it cannot be read"
            return
        if schema.checksum(msgspec.json.encode(game)) != row[-1]:
            yield "it was changed after it was stored"
        if flaw := _impossible(game):
            yield flaw
            return
        expected = self._recompute(game)
        yield from _compare_games(game, expected)
        if entries != schema.entries_of(expected):
            yield f"its entries are {entries}, but should be {schema.entries_of(expected)}"
        self._post(schema.entries_of(expected))
        self._score(expected)

    def _recompute(self, game: GameRecord) -> GameRecord:
        carried_in = self._balances.get(pot_account(game.room), 0)
        pot = carried_in + sum(seat.stake for seat in game.seats)
        shares = payouts(pot, game.seats, game.rule)
        seats = [
            msgspec.structs.replace(seat, payout=share)
            for seat, share in zip(game.seats, shares, strict=True)
        ]
        return msgspec.structs.replace(
            game, carried_in=carried_in, carried_out=pot - sum(shares), seats=seats
        )

    def _score(self, game: GameRecord) -> None:
        room = self._rooms.setdefault(pot_account(game.room), _Room(game.min_bet, game.rule))
        gains, room.guest_credits = score_game(game, room.guest_credits)
        for gain in gains:
            games, wins, net = self._standings.get(gain.player, (0, 0, 0))
            self._standings[gain.player] = (games + 1, wins + gain.wins, net + gain.net)

    def _replay_transfer(self, row: Row) -> Iterator[str]:
        _, number, reason, source, target, credits = row
        self.transfers += 1
        if number != self._last_transfer + 1:
            yield f"it follows transfer {self._last_transfer}, so transfers are missing"
        self._last_transfer = number
        if not (isinstance(credits, int) and isinstance(source, str) and isinstance(target, str)):
            yield "it cannot be read"
            return
        emptied = target == HOUSE and credits == self._balances.get(source, 0)
        allowed = {
            schema.STACK: source == HOUSE and credits > 0 and target not in self._balances,
            schema.GUEST_LEFT: emptied and is_guest(source),
            schema.ROOM_REMOVED: emptied and source.startswith(pot_account("")),
        }
        if not allowed.get(reason):
            yield f"'{reason}' cannot move {credits} from {source} to {target}"
        self._rooms.pop(source, None)
        self._post({source: -credits, target: credits})

    def _post(self, entries: Mapping[str, int]) -> None:
        for account, credits in entries.items():
            if balance := self._balances.pop(account, 0) + credits:
                self._balances[account] = balance

    def _compare_totals(self) -> Iterator[str]:
        query = self._db.execute
        stored = dict(query("SELECT account, balance FROM balances WHERE balance IS NOT 0"))
        yield from _compare("balance of", stored, self._balances, 0)
        stored = {row[0]: row[1:] for row in query("SELECT * FROM standings")}
        yield from _compare("games, wins and net of", stored, self._standings, None)
        rooms = query(
            f"SELECT name, min_bet, {schema.rule_column(self._db)}, guest_credits FROM rooms"
        )
        stored = {pot_account(row[0]): row[1:] for row in rooms}
        played = {pot: astuple(room) for pot, room in self._rooms.items()}
        stored = {pot: stored[pot] for pot in played if pot in stored}
        yield from _compare("minimum bet, rule and guests' credits of", stored, played, None)
        registered = {name for (name,) in query("SELECT name FROM accounts")}
        for name in sorted((self._balances.keys() | self._standings.keys()) - registered):
            if "#" not in name:
                yield f"{name} has played, but has no account"


def _impossible(game: GameRecord) -> str | None:
    cards = [card for seat in game.seats for card in seat.cards]
    players = {ledger_account(seat.player) for seat in game.seats}
    if not MIN_PLAYERS <= len(players) == len(game.seats) <= MAX_PLAYERS:
        return f"it does not have {MIN_PLAYERS} to {MAX_PLAYERS} different players"
    if any(len(seat.cards) != HAND_SIZE for seat in game.seats):
        return f"a hand does not have {HAND_SIZE} cards"
    if len(NUMBER_OF.keys() & cards) != len(cards):
        return "its cards cannot come from one deck"
    if any(seat.stake < game.min_bet for seat in game.seats):
        return f"a stake is below the minimum of {game.min_bet}"
    limit = HIGHEST_MULTIPLE * game.min_bet
    if game.rule == "high-stakes" and any(seat.stake > limit for seat in game.seats):
        return f"a stake is above the limit of {limit}"
    return None


def _compare_games(stored: GameRecord, expected: GameRecord) -> Iterator[str]:
    def figures(game: GameRecord) -> dict[str, int]:
        paid = {f"to {seat.player}": seat.payout for seat in game.seats}
        return paid | {"carried in": game.carried_in, "carried out": game.carried_out}

    return _compare("credits", figures(stored), figures(expected), None)


def _compare(
    what: str, stored: Mapping[str, object], expected: Mapping[str, object], absent: object
) -> Iterator[str]:
    for key in sorted(stored.keys() | expected.keys(), key=str):
        found, right = stored.get(key, absent), expected.get(key, absent)
        if found != right:
            yield f"{what} {key}: stored {found}, recomputed {right}"
