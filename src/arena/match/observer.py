"""Hooks for following matches. They run on the move path, so they must be quick."""

from typing import Protocol

from arena.match.referee import Referee
from arena.match.results import MatchRecord, RoundRecord


class SeatView(Protocol):
    match_id: int | None  # `None` until the bot is paired.
    player: int
    asked: float


class MatchView(Protocol):
    """What an observer may look at. It changes nothing."""

    id: int
    players: tuple[str, str]
    referee: Referee

    @property
    def seats(self) -> tuple[SeatView, SeatView]: ...
    def record(self) -> MatchRecord: ...


class Observer:
    """Override what you need."""

    def sent(self, seat: SeatView, message: bytes) -> None:
        """The server wrote `message`."""

    def received(self, seat: SeatView, message: bytes) -> None:
        """The server took `message` from a bot, or the start of something unreadable."""

    def match_started(self, match: MatchView) -> None:
        pass

    def round_started(self, match: MatchView) -> None:
        """`start` is about to go out for `match.referee.round`."""

    def turn_started(self, match: MatchView) -> None:
        """`move` is about to go out, and the mover's clock to start."""

    def turn_played(self, match: MatchView) -> None:
        pass

    def round_ended(self, match: MatchView, record: RoundRecord) -> None:
        pass

    def match_ended(self, match: MatchView) -> None:
        """`over` has gone out, or the match is aborted."""
