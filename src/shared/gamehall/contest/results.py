"""What is known of a round and a match in any game. The players are numbered 1 and 2."""

from collections.abc import Sequence
from typing import Any, Literal

from msgspec import Struct

Outputs = tuple[str, str]  # What each bot printed.

# Every game has these two columns of faults, for a bot that never came to the match.
NOT_BUILT, NOT_STARTED = "not_built", "not_started"


class RoundFault(Struct, frozen=True, kw_only=True):
    """A bot's mistake. It is stored as evidence, so a new field needs a default."""

    player: int
    kind: str  # In words, such as "time limit exceeded". The opponent may know this much.
    column: str = ""  # The column of the standings that counts it.
    rounds_lost: int = 1  # More than one if the bot was gone for the rest of the match.
    # These three may quote the bot, and so are for its author and for staff.
    detail: str
    hint: str | None = None
    received: str | None = None

    @property
    def is_absence(self) -> bool:
        return self.column in (NOT_BUILT, NOT_STARTED)

    @property
    def message(self) -> str:
        return f"{self.kind}: {self.detail}"


class RoundResult(Struct, frozen=True, kw_only=True):
    """A round has a winner, or is drawn, or is lost by both bots through their faults."""

    number: int
    winner: int | None
    drawn: bool = False
    faults: tuple[RoundFault, ...] = ()
    # The opening and the turns are any JSON data. They are only counted and compared.
    opening: Any = None
    turns: Sequence[Any] = ()
    think_times: tuple[Sequence[float], Sequence[float]] = ((), ())  # Seconds, for each player.
    payload: str  # The game's own record of the round, as JSON. Only the game reads it.


class MatchSummary(Struct, frozen=True, kw_only=True):
    """A match without its rounds. It is stored as JSON, so a new field needs a default."""

    id: int
    players: tuple[str, str]
    settings: Any  # The game's own, with the seed that the openings had.
    started: float  # Unix time.
    ended: float | None
    status: Literal["running", "finished", "aborted"]
    score: tuple[int, int]  # Rounds won.
    winner: int | None  # None for a draw, and unless finished.
    unplayed: int = 0  # Rounds left out because a bot closed on its opponent's fault.


class MatchResult(Struct, frozen=True):
    """A whole match that has been played."""

    summary: MatchSummary
    rounds: list[RoundResult]
    outputs: Outputs

    @property
    def score(self) -> tuple[int, int]:
        return self.summary.score

    @property
    def draws(self) -> int:
        return sum(each.drawn for each in self.rounds)

    @property
    def faults(self) -> list[RoundFault]:
        return [fault for each in self.rounds for fault in each.faults]
