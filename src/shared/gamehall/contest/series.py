"""Pairs of rounds between two programs, until a sequential test says whether one is stronger.

A duel is one series, and so is a bot's meeting with a level.
"""

import itertools
from collections.abc import Awaitable, Callable
from typing import Generic, Protocol, TypeVar

import trio

from gamehall.ranking.sprt import SequentialTest

_LEAD_PER_JOB = 16  # So many later pairs may end while an earlier one is still being played.


class Scored(Protocol):
    @property
    def score(self) -> tuple[int, int]: ...
    @property
    def draws(self) -> int: ...


Pair = TypeVar("Pair", bound=Scored)


class Series(Generic[Pair]):
    """All figures are from the first program's side."""

    def __init__(self, test: SequentialTest, *, has_draws: bool) -> None:
        self.test = test
        # The pairs by their result, from the worst to the best. Without draws a pair is lost, split
        # or won. With them it can also be lost or won by half, through one drawn round.
        self.counts = [0] * (5 if has_draws else 3)
        self.won = self.drawn = self.lost = 0  # Rounds.
        self.decision: str | None = None

    @property
    def pairs(self) -> int:
        return sum(self.counts)

    async def play(
        self,
        play_pair: Callable[[int], Awaitable[Pair]],
        on_counted: Callable[[Pair], None],
        *,
        most_pairs: int,
        at_once: int = 1,
    ) -> None:
        """`play_pair` takes the pair's number, from 0.

        Pairs count in the order of their numbers. Counting quick ones first would bias the test,
        since a quick pair is often one that a bot has lost by a fault.
        """
        numbers = itertools.count()
        finished: dict[int, Pair] = {}
        lead = trio.Semaphore(at_once * _LEAD_PER_JOB)

        async def play_pairs() -> None:
            while self.decision is None:
                await lead.acquire()
                number = next(numbers)
                if number >= most_pairs:
                    lead.release()
                    return
                finished[number] = await play_pair(number)
                while self.decision is None and self.pairs in finished:
                    pair = finished.pop(self.pairs)
                    self._count(pair)
                    on_counted(pair)
                    lead.release()
            nursery.cancel_scope.cancel()

        async with trio.open_nursery() as nursery:
            for _ in range(at_once):
                nursery.start_soon(play_pairs)

    def _count(self, pair: Pair) -> None:
        won, lost = pair.score
        self.won += won
        self.lost += lost
        self.drawn += pair.draws
        middle = len(self.counts) // 2
        margin = max(-middle, min(middle, won - lost))
        self.counts[middle + margin] += 1
        self.decision = self.test.decision(self.counts)
