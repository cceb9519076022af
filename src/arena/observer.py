"""Hooks for following matches. They run on the move path, so they must be quick."""

from typing import TYPE_CHECKING

from arena.results import RoundRecord

if TYPE_CHECKING:
    from arena.match import Match
    from arena.seat import Seat


class Observer:
    """Override what you need."""

    def sent(self, seat: "Seat", message: bytes) -> None:
        """The server wrote `message`. `seat.match` is `None` until the bot is paired."""

    def received(self, seat: "Seat", message: bytes) -> None:
        """The server took `message` from a bot, or the start of something unreadable."""

    def match_started(self, match: "Match") -> None:
        pass

    def round_started(self, match: "Match") -> None:
        """`start` is about to go out for `match.referee.round`."""

    def turn_started(self, match: "Match") -> None:
        """`move` is about to go out, and the mover's clock to start."""

    def turn_played(self, match: "Match") -> None:
        pass

    def round_ended(self, match: "Match", record: RoundRecord) -> None:
        pass

    def match_ended(self, match: "Match") -> None:
        """`over` has gone out, or `match.status` is "aborted"."""
