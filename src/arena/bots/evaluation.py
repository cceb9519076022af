"""What a search has found out about a position, for the player to move."""

from typing import NamedTuple

from arena.rules.position import Outcome, Turn


class Proof(NamedTuple):
    outcome: Outcome
    turns: int  # The round ends within this many, counting both players'.


class Evaluation(NamedTuple):
    best: Turn
    chance: float  # Of winning. Only an estimate, even at 0 or 1.
    nodes: int
    proof: Proof | None = None
