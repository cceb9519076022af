"""What a match counts for."""

from collections import Counter
from dataclasses import dataclass, field


def round_points(score: tuple[int, int], draws: int) -> tuple[float, float]:
    """What ratings count for each side: its rounds won, and a half for each drawn one."""
    return score[0] + draws / 2, score[1] + draws / 2


@dataclass(slots=True)
class MatchScore:
    """Sides are 0 and 1. The kind of a fault begins with `not_` if the bot never took part."""

    players: tuple[str, str]
    score: tuple[int, int] = (0, 0)  # Rounds won.
    draws: int = 0  # Rounds. One in which both bots fault is lost by both, and is no draw.
    turns: int = 0
    faults: Counter[tuple[int, str]] = field(default_factory=Counter)

    @property
    def both_lose(self) -> bool:
        return self.score == (0, 0) and not self.draws

    @property
    def round_points(self) -> tuple[float, float]:
        return round_points(self.score, self.draws)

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
