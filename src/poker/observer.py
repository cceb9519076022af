"""What a server tells whoever mirrors it."""

from typing import TYPE_CHECKING, Protocol

from poker.results import GameRecord

if TYPE_CHECKING:
    from poker.room import Room


class Observer(Protocol):
    """Called in the order of events, from the game's own tasks: never wait and never raise.

    Cards and bets are handed over while they are secret. Keeping them so is the observer's job.
    """

    def room_created(self, room: "Room") -> None: ...

    def room_removed(self, room: "Room") -> None: ...

    def seated(self, room: "Room", player: str) -> None: ...

    def left(self, room: "Room", player: str) -> None: ...

    def dealt(self, room: "Room") -> None:
        """Comes before the `GAME STARTED` lines. The hands are in `room.table.hands`."""

    def bet(self, room: "Room", player: str, credits: int) -> None:
        """An accepted bet, after its line and its answer."""

    def settled(self, room: "Room", game: GameRecord) -> None:
        """The game is on disk and secret no more. Comes before the lines with its results."""

    def received(self, room: "Room", player: str, line: str) -> None:
        """One of the four original commands, refused or not, about a room that exists."""

    def sent(self, room: "Room", player: str, line: str) -> None:
        """The answer to such a command, or one of the three original announcements."""
