"""Choosing the matches that tell most, for adaptive tournaments, the class and the ladder.

`ranking.adaptive` does the arithmetic on numbered bots. This knows them by any key, remembers which
matches are in play, and keeps the arithmetic off the event loop, where clocks are running.
"""

from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from typing import Generic, TypeVar

import trio

from gamehall.ranking.adaptive import MatchChooser
from gamehall.ranking.ratings import Rating

Player = TypeVar("Player", bound=Hashable)
T = TypeVar("T")


class Pairer(Generic[Player]):
    def __init__(
        self,
        players: Sequence[Player],
        *,
        anchors: Mapping[Player, float] = {},
        retired: Mapping[Player, float] = {},
        fixed_openings: bool = False,
    ) -> None:
        """`anchors` and `retired` have fixed ratings. Only the anchors can still be met."""
        self._chooser = MatchChooser(
            len(players),
            anchors=list(anchors.values()),
            retired=list(retired.values()),
            fixed_openings=fixed_openings,
        )
        self._everybody = [*players, *anchors, *retired]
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

    def note_start(self, first: Player, second: Player) -> None:
        """For a match in play that this pairer has not chosen itself."""
        self._in_play.append(self._pair(first, second))

    def note_result(self, first: Player, second: Player, points: Sequence[float]) -> None:
        self._new_results.append((self._numbers[first], self._numbers[second], points))
        pair = self._pair(first, second)
        if pair in self._in_play:
            self._in_play.remove(pair)

    async def choose(self) -> tuple[Player, Player]:
        """The best match. It counts as in play until its result is noted."""
        if self._newcomers:
            return await self.choose_for(self._newcomers.pop())
        async with self._lock:
            in_play = list(self._in_play)
            return self._start(await self._in_thread(lambda: self._chooser.choose(in_play)))

    async def choose_for(
        self, player: Player, avoid: Collection[Player] = ()
    ) -> tuple[Player, Player]:
        """The best match of `player`. It meets one of `avoid` only if there is nobody else."""
        async with self._lock:
            number, in_play = self._numbers[player], list(self._in_play)
            avoided = [self._numbers[each] for each in avoid]
            return self._start(
                await self._in_thread(lambda: self._chooser.choose_for(number, in_play, avoided))
            )

    async def ratings(self) -> list[Rating]:
        """In the order of the players."""
        async with self._lock:
            return await self._in_thread(self._chooser.ratings)

    async def _in_thread(self, question: Callable[[], T]) -> T:
        results, self._new_results = self._new_results, []

        def answer() -> T:
            for first, second, points in results:
                self._chooser.note(first, second, points)
            return question()

        return await trio.to_thread.run_sync(answer)

    def _start(self, numbers: tuple[int, int]) -> tuple[Player, Player]:
        first, second = self._everybody[numbers[0]], self._everybody[numbers[1]]
        self.note_start(first, second)
        return first, second

    def _pair(self, first: Player, second: Player) -> tuple[int, int]:
        one, other = self._numbers[first], self._numbers[second]
        return min(one, other), max(one, other)
