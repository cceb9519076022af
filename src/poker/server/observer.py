"""What a server tells whoever mirrors it."""

from typing import Protocol

from poker.rules.results import GameRecord
from poker.rules.table import Table
from poker.server.player import Player


class RoomState(Protocol):
    """What an observer may look at. It changes nothing."""

    name: str
    table: Table[Player]
    started: float

    @property
    def time_left(self) -> float: ...


class Observer(Protocol):
    """Called in the order of events, from the game's own tasks: never wait and never raise.

    Cards and bets are handed over while they are secret. Keeping them so is the observer's job.
    """

    def room_created(self, room: RoomState) -> None: ...

    def room_removed(self, room: RoomState) -> None: ...

    def seated(self, room: RoomState, player: str) -> None: ...

    def left(self, room: RoomState, player: str) -> None: ...

    def presence(self, room: RoomState, player: str) -> None:
        """A player in a browser has gone away, or is back."""

    def dealt(self, room: RoomState) -> None:
        """Comes before the `GAME STARTED` lines. The hands are in `room.table.hands`."""

    def bet(self, room: RoomState, player: str, credits: int) -> None:
        """An accepted bet, after its line and its answer."""

    def settled(self, room: RoomState, game: GameRecord) -> None:
        """The game is on disk and secret no more. Comes before the lines with its results."""

    def received(self, room: RoomState, player: str, line: str) -> None:
        """One of the four original commands, refused or not, about a room that exists."""

    def sent(self, room: RoomState, player: str, line: str) -> None:
        """The answer to such a command, or one of the three original announcements."""
