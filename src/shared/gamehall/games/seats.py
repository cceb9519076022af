"""Whoever sits at one side of the board: what she is asked, and what she may answer."""

import json
import math
from collections.abc import Sequence
from typing import NamedTuple, Protocol

from gamehall.contest.results import RoundFault
from gamehall.games.rules_process import RulesProcess
from gamehall.ranking.pairing import derived_number

_MOVES_SHOWN = 12


class Question(NamedTuple):
    round: int
    you: int  # The side.
    view: bytes  # As JSON.
    history: Sequence[str]
    legal: Sequence[str]
    moves_again: bool  # The last move was this side's too.

    def as_line(self, seconds: float, bank: float) -> bytes:
        """What a bot reads."""
        fields = {
            "round": self.round,
            "you": self.you,
            "view": json.loads(self.view),
            "history": self.history,
            "legal": self.legal,
            "seconds": seconds,
            "bank": math.floor(bank * 1000) / 1000,
        }
        return json.dumps(fields, ensure_ascii=False).encode() + b"\n"


class Answer(NamedTuple):
    move: str
    seconds: float


class Faulted(Exception):
    """A bot's mistake. It ends the round, and becomes a part of its result."""

    def __init__(self, fault: RoundFault) -> None:
        super().__init__(fault.message)
        self.fault = fault


class Seat(Protocol):
    async def answer(self, question: Question) -> Answer:
        """One of the legal moves. Raises `Faulted`."""


class LevelSeat:
    """It is off the clock and counts playouts, so it is the same opponent on any machine."""

    def __init__(self, rules: RulesProcess, playouts: int | None, seed: int) -> None:
        self._rules = rules
        self._playouts = playouts
        self._seed = seed

    async def answer(self, question: Question) -> Answer:
        seed = derived_number(self._seed, question.round, len(question.history))
        return Answer(await self._rules.choose(self._playouts, seed), 0.0)


def some_moves(moves: Sequence[str]) -> str:
    shown = ", ".join(moves[:_MOVES_SHOWN])
    if len(moves) > _MOVES_SHOWN:
        shown += f" and {len(moves) - _MOVES_SHOWN} more"
    return shown
