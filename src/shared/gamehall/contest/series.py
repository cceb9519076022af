"""Pairs of rounds between two programs, until a sequential test says whether one is stronger.

A duel is one series, and so is a bot's meeting with a level.
"""

from collections.abc import Awaitable, Callable, Sequence
from typing import Generic, Protocol, TypeVar

import trio

from gamehall.ranking.sprt import Decision

_LEAD_PER_JOB = 16  # So many later pairs may end while an earlier one is still being played.


class Scored(Protocol):
    @property
    def score(self) -> tuple[int, int]: ...
    @property
    def draws(self) -> int: ...


class StoppingRule(Protocol):
    def decision(self, counts: Sequence[int]) -> Decision: ...


Pair = TypeVar("Pair", bound=Scored)


class Series(Generic[Pair]):
    """All figures are from the first program's side."""

    def __init__(self, test: StoppingRule, *, has_draws: bool) -> None:
        self._test = test
        # The pairs by their result, from the worst to the best. Without draws a pair is lost, split
        # or won. With them it can also be lost or won by half, through one drawn round.
        self.counts = [0] * (5 if has_draws else 3)
        self.won = self.drawn = self.lost = 0  # Rounds.
        self.decision: Decision = None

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
        only_needed: bool = False,
    ) -> None:
        """`play_pair` takes the pair's number, from 0.

        Pairs count in the order of their numbers. Counting quick ones first would bias the test,
        since a quick pair is often one that a bot has lost by a fault. With `only_needed`, a pair
        begins only when those before it cannot decide the test, however they end.
        """
        begun = 0
        finished: dict[int, Pair] = {}
        counted = trio.Event()

        def may_begin() -> bool:
            uncounted = begun - self.pairs
            if only_needed:
                return not self._could_decide_within(uncounted)
            return uncounted < at_once * _LEAD_PER_JOB

        async def play_pairs() -> None:
            nonlocal begun, counted
            while begun < most_pairs:
                if not may_begin():
                    await counted.wait()
                    continue
                number = begun
                begun += 1
                finished[number] = await play_pair(number)
                while self.decision is None and self.pairs in finished:
                    pair = finished.pop(self.pairs)
                    self._count(pair)
                    on_counted(pair)
                if self.decision is not None:
                    nursery.cancel_scope.cancel()
                    return
                counted.set()
                counted = trio.Event()

        async with trio.open_nursery() as nursery:
            for _ in range(at_once):
                nursery.start_soon(play_pairs)

    def _could_decide_within(self, pairs: int) -> bool:
        """Nothing decides sooner than losing all pairs, or winning all."""
        all_lost = [self.counts[0] + pairs, *self.counts[1:]]
        all_won = [*self.counts[:-1], self.counts[-1] + pairs]
        return any(self._test.decision(counts) for counts in (all_lost, all_won))

    def _count(self, pair: Pair) -> None:
        won, lost = pair.score
        self.won += won
        self.lost += lost
        self.drawn += pair.draws
        middle = len(self.counts) // 2
        margin = max(-middle, min(middle, won - lost))
        self.counts[middle + margin] += 1
        self.decision = self._test.decision(self.counts)
