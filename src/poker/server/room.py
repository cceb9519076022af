"""A room: one table, and the task that times, stores and announces its games.

Commands change the table at once, in their connection's task, and then call an `after_*` method
here, so that the answer goes out before anything that it causes.
"""

import time
from random import Random
from typing import Protocol

import trio

from gamehall.lifecycle import contained
from poker.records.ledger import Ledger
from poker.rules.results import GameRecord
from poker.rules.table import Table
from poker.server.observer import Observer
from poker.server.player import Player
from poker.settings import PokerSettings


class RoomHost(Protocol):
    """What a room needs from the lobby."""

    settings: PokerSettings
    ledger: Ledger
    observer: Observer | None
    rooms: dict[str, "Room"]
    stopping: bool

    def note_use(self, room: "Room") -> None: ...
    def log_game(self, game: GameRecord) -> None: ...
    def release(self, player: Player) -> None: ...


class Room:
    def __init__(self, name: str, table: Table[Player], host: RoomHost, random: Random) -> None:
        self.name = name
        self.table = table
        self.started = 0.0  # Unix time of the last deal.
        self._host = host
        self._settings = host.settings
        self._random = random
        self._clock = trio.lowlevel.current_clock()  # Quicker than `trio.current_time`.
        self._dealt_at = 0.0
        self._pausing = False
        self._removed = False
        self._leaving: set[Player] = set()  # Those who leave when the open game is settled.
        self._changed = trio.lowlevel.ParkingLot()

    @property
    def time_left(self) -> float:
        """Seconds until betting closes by itself."""
        return max(0.0, self._dealt_at + self._settings.bet_time - trio.current_time())

    def bet(self, player: Player, credits: int) -> None:
        self.table.bet(player, credits, int((self._clock.current_time() - self._dealt_at) * 1000))

    def after_bet(self, player: Player, credits: int) -> None:
        if observer := self._host.observer:
            observer.bet(self, player.name, credits)
        if not self.table.betting:
            self._changed.unpark()
        if player.limited:  # A lowered bet frees credits.
            self._deal_elsewhere(player)

    def after_join(self, player: Player) -> None:
        player.rooms[self.name] = None
        self._host.note_use(self)
        if observer := self._host.observer:
            observer.seated(self, player.name)
        for other in self.table.seats:
            if other.extended and other is not player:
                other.send(f"SEATED {self.name} {player.name}\n")
        player.send(self._seating(player))
        self.deal_if_ready()

    def after_leave(self, player: Player) -> None:
        del player.rooms[self.name]
        self._leaving.discard(player)
        self._host.note_use(self)
        if observer := self._host.observer:
            observer.left(self, player.name)
        for other in self.table.seats:
            if other.extended:
                other.send(f"LEFT {self.name} {player.name}\n")
        if not self.table.betting:
            self._changed.unpark()

    def leave_after_game(self, player: Player) -> None:
        """Unlike a client, the room can act between one game and the next deal."""
        self._leaving.add(player)

    def unseat(self, player: Player) -> None:
        self.table.leave(player)
        self.after_leave(player)

    def catch_up(self, player: Player) -> None:
        """Tell a player who has logged in again where it stands."""
        player.send(self._seating(player))
        if self.table.betting and self.table.plays(player):
            self._show_hand(player, self.time_left)

    def deal_if_ready(self) -> None:
        if self._pausing or self._host.stopping or not self.table.deal(self._random):
            return
        self.started, self._dealt_at = time.time(), self._clock.current_time()
        self._changed.unpark()
        if observer := self._host.observer:
            observer.dealt(self)
        for player in self.table.hands:
            self._show_hand(player, self._settings.bet_time)

    def close(self) -> None:
        """End the task of a room that is empty."""
        self._removed = True
        self._changed.unpark()

    async def run(self) -> None:
        while not self._removed:
            if not self.table.hands:
                await self._changed.park()
                continue
            with contained("game", room=self.name):
                await self._play()
                continue
            self._clear()

    async def _play(self) -> None:
        with trio.move_on_at(self._dealt_at + self._settings.bet_time):
            while self.table.betting:
                await self._changed.park()
        result = self.table.showdown()
        game, stored = self._host.ledger.record_game(
            self.name, self.table.min_bet, self.table.rule, self.started, time.time(), result
        )
        await stored.wait()
        players = self.table.settle(result)
        self._pausing = self._settings.pause > 0
        self._announce(game, players)
        self._move_on(players)
        self._host.log_game(game)
        if self._pausing:
            await trio.sleep(self._settings.pause)
            self._pausing = False
            self.deal_if_ready()

    def _announce(self, game: GameRecord, players: list[Player]) -> None:
        if observer := self._host.observer:
            observer.settled(self, game)
        shown = ""
        for player, seat in zip(players, game.seats, strict=True):
            if player.extended:
                shown = shown or _showdown_lines(game)
                player.unsent += shown
            verb = "GAME_WON" if seat.payout else "GAME_LOST"
            line = f"{verb} {self.name} {seat.payout or seat.stake}"
            player.unsent += line + "\n"
            if observer and player.connection:
                observer.sent(self, player.name, line)

    def _move_on(self, players: list[Player]) -> None:
        """Free the seats that only the game held, and deal wherever that is now possible."""
        for player in players:
            if player in self._leaving:
                self.unseat(player)
            if player.connection is None:
                if self.name in player.rooms:
                    self.unseat(player)
                self._host.release(player)
        for player in players:  # Rooms that were waiting for these credits come first.
            if player.limited:
                self._deal_elsewhere(player)
        self.deal_if_ready()
        for player in players:
            if player.unsent:
                player.send()
        self._host.note_use(self)

    def _deal_elsewhere(self, player: Player) -> None:
        for room in map(self._host.rooms.__getitem__, player.rooms):
            if room is not self and not room.table.hands:
                room.deal_if_ready()

    def _clear(self) -> None:
        """After a bug: void the game and start again with an empty room."""
        self._pausing = False
        players = self.table.void()
        for player in list(self.table.seats):
            self.unseat(player)
        self._move_on(players)

    def _seating(self, player: Player) -> str:
        if not player.extended:
            return ""
        return "".join([f"SEATED {self.name} {each.name}\n" for each in self.table.seats])

    def _show_hand(self, player: Player, seconds: float) -> None:
        total = self.table.pot if self._settings.total_credits == "pot" else player.balance
        line = f"GAME STARTED {self.name} {total} {' '.join(self.table.hands[player].cards)}"
        if player.extended:
            player.send(f"{line}\nTIME {self.name} {round(seconds, 3):.12g}\n")
        else:
            player.send(line + "\n")
        if observer := self._host.observer:
            observer.sent(self, player.name, line)


def _showdown_lines(game: GameRecord) -> str:
    return "".join(
        f"SHOWDOWN {game.room} {seat.player} {seat.stake} {' '.join(seat.cards)}\n"
        for seat in game.seats
        if not seat.left
    )
