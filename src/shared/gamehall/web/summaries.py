"""`/ws/lobby`: each section's summary, sent again when it has changed.

Asking at a fixed pace, rather than being told, costs the same however busy the games are.
"""

from collections.abc import Mapping, Sequence

import msgspec
import trio

from gamehall.web.feed import Feed
from gamehall.web.section import Section, Subscription

INTERVAL = 0.5


class Summaries:
    def __init__(self, sections: Sequence[Section]) -> None:
        self.feed = Feed("lobby")
        self._sections = sections
        self._sent: dict[str, msgspec.Raw] = {}

    def subscribe(self) -> Subscription:
        return Subscription(self.feed, None, self._refresh)

    async def run(self) -> None:
        while True:
            await trio.sleep(INTERVAL)
            if self.feed.channels:
                self._refresh()

    def _refresh(self) -> Mapping[str, object]:
        now = {
            each.name: msgspec.Raw(msgspec.json.encode(each.summary())) for each in self._sections
        }
        if changed := {name: raw for name, raw in now.items() if raw != self._sent.get(name)}:
            self.feed.publish(None, "summary", changed)
        self._sent = now
        return now
