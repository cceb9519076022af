"""What passes between the server and the connections of one scenario."""

import bisect
import math
from collections.abc import Callable
from operator import attrgetter

import trio

from gamehall.check.scoresheet import Failed
from gamehall.check.verdicts import MAX_ENTRIES, Entry, Finding
from poker.check.messages import Flaw
from poker.check.observations import Observations

_time = attrgetter("time")


class Conversation:
    def __init__(self, observations: Observations, *, audited: bool = True) -> None:
        """Whatever a server replies to garbage is fine, so that is not `audited`."""
        self.observations = observations
        self.logs: list[list[Entry]] = []  # One for each connection.
        self.is_done = False  # Its connections may be closed.
        self._audited = audited
        self._news = trio.Event()

    def wake(self) -> None:
        self._news.set()
        self._news = trio.Event()

    async def until(self, condition: Callable[[], object], patience: float) -> bool:
        with trio.move_on_after(patience):
            while not condition():
                await self._news.wait()
        return bool(condition())

    def transcript(self, since: float = 0.0, until: float = math.inf) -> list[Entry]:
        entries: list[Entry] = []
        for log in self.logs:
            end = bisect.bisect_right(log, until, key=_time)
            entries += log[max(end - MAX_ENTRIES, 0) : end]
        return sorted((each for each in entries if each.time >= since), key=_time)[-MAX_ENTRIES:]

    def failure(self, expected: str, happened: str, cause: str, title: str = "") -> Failed:
        return Failed(
            Finding(
                expected=expected, happened=happened, cause=cause, transcript=self.transcript()
            ),
            title,
        )

    def audit(self, heard: Entry, flaw: Flaw | None, *, understood: bool) -> None:
        """Keep the first flawed message, and the first line that is no message at all."""
        if not self._audited:
            return
        seen, happened = self.observations, f"{heard.receiver} got: {heard.text}"
        seen.lines_heard += 1
        if flaw is not None and seen.flawed is None:
            seen.flawed = self.failure(flaw.expected, happened, flaw.cause).finding
        elif flaw is None and not understood and seen.foreign is None:
            expected = "only OK, ERROR, GAME STARTED, GAME_WON and GAME_LOST"
            cause = "a greeting or debugging text goes to the socket, where it may confuse clients"
            seen.foreign = self.failure(expected, happened, cause).finding
