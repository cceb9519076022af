"""Choosing the matches that tell most, for adaptive tournaments and for a large class.

`ranking.adaptive` does the arithmetic on numbered bots. This knows them by any key, remembers which
matches are in play, and keeps the arithmetic off the event loop, where clocks are running.
"""

from collections.abc import Hashable, Iterable, Sequence
from typing import Generic, TypeVar

import trio

from gamehall.ranking.adaptive import MatchChooser

Player = TypeVar("Player", bound=Hashable)


class Pairer(Generic[Player]):
    def __init__(self, players: Sequence[Player], *, fixed_openings: bool = False) -> None:
        self._chooser = MatchChooser(len(players), fixed_openings=fixed_openings)
        self._everybody = list(players)
        self._numbers = {player: number for number, player in enumerate(self._everybody)}
        self._newcomers: list[Player] = []
        self._in_play: list[tuple[int, int]] = []
        # Results wait here for the chooser's thread, so that none arrives in the middle of a fit.
        self._new_results: list[tuple[int, int, Sequence[float]]] = []
        self._lock = trio.Lock()

    @property
    def enough(self) -> int:
        """The number of matches that rank the field as well as a round robin would."""
        return self._chooser.enough

    def catch_up(self, newcomers: Iterable[Player], matches_each: int) -> None:
        """The next matches that `choose` gives are theirs."""
        self._newcomers = list(newcomers) * matches_each

    def note_result(self, first: Player, second: Player, points: Sequence[float]) -> None:
        self._new_results.append((self._numbers[first], self._numbers[second], points))
        pair = self._pair(first, second)
        if pair in self._in_play:
            self._in_play.remove(pair)

    async def choose(self) -> tuple[Player, Player]:
        """The best match. It counts as in play until its result is noted."""
        async with self._lock:
            in_play = list(self._in_play)
            results, self._new_results = self._new_results, []
            newcomer = self._numbers[self._newcomers.pop()] if self._newcomers else None

            def best_match() -> tuple[int, int]:
                for first, second, points in results:
                    self._chooser.note(first, second, points)
                if newcomer is None:
                    return self._chooser.choose(in_play)
                return self._chooser.choose_for(newcomer, in_play)

            one, other = await trio.to_thread.run_sync(best_match)
            first, second = self._everybody[one], self._everybody[other]
            self._in_play.append(self._pair(first, second))
            return first, second

    def _pair(self, first: Player, second: Player) -> tuple[int, int]:
        one, other = self._numbers[first], self._numbers[second]
        return min(one, other), max(one, other)
