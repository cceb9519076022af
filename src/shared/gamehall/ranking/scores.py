"""What a match counts for."""

from collections import Counter
from dataclasses import dataclass, field


@dataclass(slots=True)
class MatchScore:
    """Sides are 0 and 1. The kind of a fault begins with `not_` if the bot never took part."""

    players: tuple[str, str]
    score: tuple[int, int] = (0, 0)
    turns: int = 0
    faults: Counter[tuple[int, str]] = field(default_factory=Counter)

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
