"""What a match counts for."""

from collections import Counter
from dataclasses import dataclass, field

from arena.results import Fault, FaultKind, RoundRecord

# The protocol has no fault for a bot that never came, so the stored `detail` tells these apart.
NOT_BUILT, NOT_STARTED = "the bot could not be built", "the bot did not start"
FAULT_COLUMNS = (
    *("not_built", "not_started", "not_confirmed", "disconnected", "time"),
    *("invalid_input", "invalid_move", "invalid_exclusion", "client_error"),
)


def absence(player: int, why: str, problem: str) -> Fault:
    """`why` is `NOT_BUILT` or `NOT_STARTED`."""
    return Fault(player=player, kind=FaultKind.NOT_CONFIRMED, detail=why, gone=True, hint=problem)


def is_absence(fault: Fault) -> bool:
    return fault.detail in (NOT_BUILT, NOT_STARTED)


def fault_column(fault: Fault) -> str:
    if is_absence(fault):
        return "not_built" if fault.detail == NOT_BUILT else "not_started"
    return fault.kind.name.lower()


@dataclass(slots=True)
class Outcome:
    """Sums up a match round by round. Sides are 0 and 1."""

    players: tuple[str, str]
    score: tuple[int, int] = (0, 0)
    turns: int = 0
    faults: Counter[tuple[int, str]] = field(default_factory=Counter)

    def add(self, record: RoundRecord) -> None:
        self.turns += len(record.turns)
        self.faults.update((fault.player - 1, fault_column(fault)) for fault in record.faults)

    @property
    def both_lose(self) -> bool:
        return self.score == (0, 0)

    @property
    def winner(self) -> str | None:
        first, second = self.score
        return None if first == second else self.players[second > first]

    @property
    def result(self) -> str:
        """In words: a spreadsheet would take 1-1 for a date."""
        if self.winner is None:
            return "both lose" if self.both_lose else "draw"
        walkover = not self.turns and any(kind.startswith("not_") for _, kind in self.faults)
        return "forfeit" if walkover else "win"

    def points(self, side: int) -> float:
        if self.winner is None:
            return 0.0 if self.both_lose else 0.5
        return float(self.winner == self.players[side])

    def faults_of(self, side: int) -> Counter[str]:
        return Counter({kind: n for (who, kind), n in self.faults.items() if who == side})
