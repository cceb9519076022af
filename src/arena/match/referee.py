"""Whose turn it is, what a fault costs, and the score. It keeps only the current round."""

import math
import random
from typing import Literal

from arena.match.results import Fault, RoundRecord, other
from arena.rules.position import Cell, Outcome, Position, Turn
from arena.settings import MatchSettings
from gamehall.contest.clock import Clock


def opening(settings: MatchSettings, number: int) -> tuple[Cell, Cell]:
    """The start cells of players 1 and 2 in round `number`."""
    size = settings.size
    if settings.openings == "fixed":
        return (0, size // 2), (size - 1, size // 2)
    # Only `random()` is promised to give the same numbers in every Python version.
    draw = random.Random(f"{settings.seed}/{(number + 1) // 2}").random
    first = int(draw() * size**2)
    second = (first + 1 + int(draw() * (size**2 - 1))) % size**2
    if number % 2 == 0:
        first, second = second, first
    return divmod(first, size), divmod(second, size)


class Round:
    """A round in play."""

    __slots__ = ("clocks", "first", "mover", "number", "position", "starts", "think_times", "turns")

    def __init__(self, settings: MatchSettings, number: int, clocked: tuple[bool, bool]) -> None:
        self.number = number
        self.first = self.mover = 2 - number % 2
        self.starts = opening(settings, number)
        self.position = Position.of(
            settings.size, me=self.starts[self.first - 1], opponent=self.starts[2 - self.first]
        )
        self.clocks = [
            Clock(settings.move_time, settings.bank if on and not settings.no_clock else math.inf)
            for on in clocked
        ]
        self.turns: list[Turn] = []
        self.think_times: list[float] = []

    def play(self, turn: Turn, seconds: float) -> None:
        """Raises `IllegalTurn`, and then changes nothing."""
        self.position = self.position.play(turn)
        self.clocks[self.mover - 1].charge(seconds)
        self.turns.append(turn)
        self.think_times.append(int(seconds * 1e6) / 1e6)
        self.mover = 3 - self.mover


class Referee:
    __slots__ = ("_clocked", "decided", "round", "score", "settings")

    def __init__(self, settings: MatchSettings, clocked: tuple[bool, bool] = (True, True)) -> None:
        self.settings = settings
        self._clocked = clocked
        self.score = [0, 0]
        self.decided = 0  # Rounds played or forfeited.
        self.round: Round | None = None

    @property
    def rounds_left(self) -> int:
        return self.settings.rounds - self.decided

    @property
    def leader(self) -> int | None:
        return None if self.score[0] == self.score[1] else 1 + (self.score[1] > self.score[0])

    def begin_round(self) -> Round:
        self.round = Round(self.settings, self.decided + 1, self._clocked)
        return self.round

    def cancel_round(self) -> None:
        """Forget a round that did not get past its start."""
        self.round = None

    def end_round(self, *faults: Fault) -> RoundRecord:
        """Score the round: by `faults`, or without any by its final position."""
        assert self.round is not None
        if faults:
            winner = other(faults[0].player) if len(faults) == 1 else None
        else:
            outcome = self.round.position.outcome()
            assert outcome is not None
            winner = self.round.mover if outcome is Outcome.WIN else other(self.round.mover)
        self._award(winner, 1)
        gone = [fault.player for fault in faults if fault.gone]
        later = self.rounds_left if gone else 0
        self._award(other(gone[0]) if len(gone) == 1 else None, later)
        return self._record("fault" if faults else "stuck", winner, faults, later)

    def abort_round(self) -> RoundRecord | None:
        """What there is of the current round, which nobody wins."""
        return None if self.round is None else self._record("aborted", None, (), 0)

    def _award(self, winner: int | None, rounds: int) -> None:
        self.decided += rounds
        if winner is not None:
            self.score[winner - 1] += rounds

    def _record(
        self,
        ending: Literal["stuck", "fault", "aborted"],
        winner: int | None,
        faults: tuple[Fault, ...],
        later_forfeited: int,
    ) -> RoundRecord:
        played, self.round = self.round, None
        assert played is not None
        return RoundRecord(
            number=played.number,
            first=played.first,
            starts=played.starts,
            turns=played.turns,
            think_times=played.think_times,
            ending=ending,
            winner=winner,
            faults=faults,
            later_forfeited=later_forfeited,
        )
