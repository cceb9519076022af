"""What is known of a round and a match afterwards. Players are numbered 1 and 2.

These are stored as JSON, so a field keeps its name, and a new one needs a default.
"""

import enum
from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

from arena.rules.position import Cell, Position, Turn
from arena.settings import MatchSettings
from gamehall.contest import faults
from gamehall.contest.results import MatchSummary


def other(player: int) -> int:
    return 3 - player


class FaultKind(enum.StrEnum):
    """Each value is the phrase with which the `error` message begins."""

    INVALID_INPUT = faults.INVALID_INPUT
    INVALID_MOVE = faults.INVALID_MOVE
    INVALID_EXCLUSION = "cell can not be excluded"
    CLIENT_ERROR = "client error"
    TIME = faults.TIME
    NOT_CONFIRMED = "initialization of the game not confirmed"
    DISCONNECTED = faults.DISCONNECTED


class Fault(Struct, frozen=True, kw_only=True):
    player: int
    kind: FaultKind
    detail: str
    gone: bool = False  # It costs all later rounds too.
    received: str | None = None  # The offending message, or its beginning.
    turn: Turn | None = None  # The illegal turn, if it was one.
    hint: str | None = None
    departure: Literal["resigned", "stayed away"] | None = None  # Why a person is disconnected.

    @property
    def message(self) -> str:
        return f"{self.kind}: {self.detail}"


class RoundRecord(Struct, frozen=True, kw_only=True):
    number: int
    first: int  # The player who moved first.
    starts: tuple[Cell, Cell]  # Of players 1 and 2.
    turns: list[Turn]
    think_times: list[float]  # Seconds, one for each turn.
    ending: Literal["stuck", "fault", "aborted"]
    winner: int | None  # None when both faulted, or when aborted.
    faults: tuple[Fault, ...] = ()
    later_forfeited: int = 0  # Later rounds that a gone bot loses with this one.

    def mover(self, turns_played: int) -> int:
        return other(self.first) if turns_played % 2 else self.first

    def positions(self, size: int) -> Iterator[Position]:
        """The position before each turn and after the last, as its `mover` sees it."""
        me, opponent = self.starts if self.first == 1 else self.starts[::-1]
        position = Position.of(size, me=me, opponent=opponent)
        yield position
        for turn in self.turns:
            position = position.play(turn)
            yield position


class MatchRecord(MatchSummary, frozen=True, kw_only=True):
    settings: MatchSettings
