"""Slowing those who guess a secret, however many connections they guess through."""

import contextlib
import weakref
from collections import OrderedDict
from collections.abc import AsyncIterator, Hashable

import trio

MAX_WAITING = 64  # Tries of one source, once it has been wrong.
_FIRST_DELAY = 0.25  # Doubles with each wrong guess.
_SOURCES_KEPT = 10_000


class TooManyGuesses(Exception):
    pass


class Guesses:
    """A source, such as an address and an account, takes its tries one after another."""

    def __init__(self, longest_delay: float) -> None:
        self._longest_delay = longest_delay
        self._delays: OrderedDict[Hashable, float] = OrderedDict()
        self._turns = weakref.WeakValueDictionary[Hashable, trio.Lock]()

    @contextlib.asynccontextmanager
    async def turn(self, source: Hashable) -> AsyncIterator[float]:
        """Gives the seconds to wait before judging: a guesser would take a slow answer for a no."""
        lock = self._turns.setdefault(source, trio.Lock())
        if self._delays.get(source) and lock.statistics().tasks_waiting >= MAX_WAITING:
            raise TooManyGuesses("too many wrong tries from your address are waiting; try later")
        async with lock:
            yield self._delays.get(source, 0)

    def note(self, source: Hashable, *, right: bool) -> None:
        longer = self._delays.pop(source, 0) * 2 or _FIRST_DELAY
        if not right:
            self._delays[source] = min(longer, self._longest_delay)
        if len(self._delays) > _SOURCES_KEPT:
            self._delays.popitem(last=False)
