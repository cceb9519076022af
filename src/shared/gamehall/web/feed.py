"""Events on their way to spectators.

A feed has a channel for each key that someone watches, and one for everything, whose key is
`None`. An event is encoded once, and a batch is framed once for all who watch its channel.
`seq` counts a channel's events, so a snapshot carries that of the last event which it includes.
"""

import time
from collections.abc import Iterator, Mapping
from typing import Protocol

import msgspec
import trio
from wsproto.frame_protocol import FrameProtocol

Key = str | int | None

BATCH_TIME = 0.05  # The least time between two batches. An event after a lull goes out at once.
FRAME_SIZE = 128 * 1024  # Well under the 1 MiB at which common clients refuse a message.
_LONGEST_RUN = 0.0005  # Seconds of fan-out before the games get their turn.

_encode = msgspec.json.Encoder().encode
text_frame = FrameProtocol(client=False, extensions=[]).send_data


class Viewer(Protocol):
    def deliver(self, frame: bytes) -> None:
        """Take a whole websocket frame, without waiting."""

    def dismiss(self, reason: str) -> None:
        """Nothing more will come."""


class _Channel:
    __slots__ = ("ending", "pending", "seq", "viewers")

    def __init__(self) -> None:
        self.seq = 0
        self.pending: list[bytes] = []  # The last events, each without its opening brace.
        self.viewers: dict[Viewer, int] = {}  # With the `seq` of each one's snapshot.
        self.ending: str | None = None


class Feed:
    def __init__(self, name: str) -> None:
        self.name = name
        self.channels: dict[Key, _Channel] = {}  # Empty while nobody watches.
        self.delivered = 0  # Events, counted once for each spectator.
        self._due: dict[_Channel, None] = {}
        self._work = trio.Event()
        self._flushing = trio.Lock()

    def watched(self, key: Key) -> bool:
        """Ask before building an event."""
        return None in self.channels or key in self.channels

    def publish(self, key: Key, kind: str, fields: Mapping[str, object]) -> None:
        """Send to those who watch `key` or everything."""
        body = None
        for each in (None,) if key is None else (None, key):
            if (channel := self.channels.get(each)) is not None:
                body = body or self._body(key, kind, fields)
                channel.seq += 1
                channel.pending.append(body)
                if len(channel.pending) == 1:
                    self._schedule(channel)

    def end(self, key: Key, reason: str) -> None:
        """Dismiss those who watch `key`, once they have its last events."""
        if (channel := self.channels.pop(key, None)) is not None:
            channel.ending = reason
            self._schedule(channel)

    def join(self, key: Key, viewer: Viewer, snapshot: Mapping[str, object]) -> None:
        channel = self.channels.setdefault(key, _Channel())
        channel.viewers[viewer] = channel.seq
        for frame in _frames([self._body(key, "snapshot", snapshot)], channel.seq):
            viewer.deliver(frame)

    def leave(self, key: Key, viewer: Viewer) -> None:
        if (channel := self.channels.get(key)) is not None:
            channel.viewers.pop(viewer, None)
            if not channel.viewers:
                del self.channels[key]

    async def run(self) -> None:
        while True:
            await self._work.wait()
            self._work = trio.Event()
            await self.flush()
            await trio.sleep(BATCH_TIME)

    async def flush(self) -> None:
        async with self._flushing:
            due, self._due = self._due, {}
            pause_at = time.perf_counter() + _LONGEST_RUN
            for channel in due:
                for _ in self._fan_out(channel):
                    if time.perf_counter() > pause_at:
                        await trio.lowlevel.checkpoint()
                        pause_at = time.perf_counter() + _LONGEST_RUN

    def _fan_out(self, channel: _Channel) -> Iterator[None]:
        """Yields after each viewer, where it is safe to let other tasks run."""
        events, channel.pending, ending = channel.pending, [], channel.ending
        first = channel.seq - len(events) + 1
        shared = list(_frames(events, first))
        for viewer, joined_at in list(channel.viewers.items()):
            seen = max(0, joined_at - first + 1)
            for frame in _frames(events[seen:], first + seen) if seen else shared:
                viewer.deliver(frame)
            self.delivered += len(events) - seen
            if ending is not None:
                viewer.dismiss(ending)
            yield

    def _schedule(self, channel: _Channel) -> None:
        self._due[channel] = None
        self._work.set()

    def _body(self, key: Key, kind: str, fields: Mapping[str, object]) -> bytes:
        topic = self.name if key is None else f"{self.name}/{key}"
        return _encode({"time": time.time(), "topic": topic, "type": kind, **fields})[1:]


def _frames(events: list[bytes], first_seq: int) -> Iterator[bytes]:
    batch: list[bytes] = []
    size = 0
    for seq, body in enumerate(events, start=first_seq):
        batch.append(b'{"seq":%d,%b' % (seq, body))
        size += len(body)
        if size >= FRAME_SIZE:
            yield _frame(batch)
            batch, size = [], 0
    if batch:
        yield _frame(batch)


def _frame(batch: list[bytes]) -> bytes:
    return bytes(text_frame((b"[%b]" % b",".join(batch)).decode()))
