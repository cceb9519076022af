"""A `MatchChooser` for a field in play: by names, off the event loop, and with newcomers first."""

from collections.abc import Sequence

import trio

from gamehall.ranking.adaptive import MatchChooser


class Pairer:
    def __init__(self, names: Sequence[str], *, fixed_openings: bool = False) -> None:
        self.matchmaker = MatchChooser(len(names), fixed_openings=fixed_openings)
        self.newcomers: list[str] = []  # Once for each match that they are to get.
        self._names, self._index = names, {name: number for number, name in enumerate(names)}
        self._in_play: list[tuple[int, int]] = []
        self._ended: list[tuple[int, int, Sequence[int]]] = []  # No choice may see them come in.
        self._choosing = trio.Lock()

    def note(self, first: str, second: str, score: Sequence[int]) -> None:
        self._ended.append((self._index[first], self._index[second], score))

    async def choose(self) -> tuple[str, str]:
        async with self._choosing:
            ended, self._ended = self._ended, []
            # For a large field this takes a moment, in which other matches have clocks running.
            first, second = await trio.to_thread.run_sync(self._choose, ended)
        return self._names[first], self._names[second]

    def _choose(self, ended: list[tuple[int, int, Sequence[int]]]) -> tuple[int, int]:
        for first, second, score in ended:
            self.matchmaker.note(first, second, score)
            if (pair := (min(first, second), max(first, second))) in self._in_play:
                self._in_play.remove(pair)
        if self.newcomers:
            pair = self.matchmaker.choose_for(self._index[self.newcomers.pop()], self._in_play)
        else:
            pair = self.matchmaker.choose(self._in_play)
        self._in_play.append((min(pair), max(pair)))
        return pair
