import json
import random

import pytest
import trio
from wsproto.frame_protocol import FrameProtocol

from gamehall.web import feed as feed_module
from gamehall.web.feed import FRAME_SIZE, Feed


class Listener:
    def __init__(self):
        self.frames = []
        self.farewell = None

    def deliver(self, frame):
        assert self.farewell is None
        self.frames.append(frame)

    def dismiss(self, reason):
        self.farewell = reason

    @property
    def events(self):
        reader = FrameProtocol(client=True, extensions=[])
        reader.receive_bytes(b"".join(self.frames))
        return [event for frame in reader.received_frames() for event in json.loads(frame.payload)]


def join(feed, key, **snapshot):
    feed.join(key, listener := Listener(), snapshot)
    return listener


async def test_an_event_reaches_its_own_topic_and_everything_but_no_other():
    feed = Feed("news")
    everything, own, other = join(feed, None), join(feed, "a"), join(feed, "b")
    feed.publish("a", "post", {"text": "hi"})
    await feed.flush()
    for listener in (everything, own):
        (event,) = listener.events[1:]
        assert event.pop("time") > 0
        assert event == {"seq": 1, "topic": "news/a", "type": "post", "text": "hi"}
    assert [event["type"] for event in other.events] == ["snapshot"]


async def test_a_batch_is_one_frame_that_all_spectators_share():
    feed = Feed("news")
    first, second = join(feed, "a"), join(feed, "a")
    for _ in range(50):
        feed.publish("a", "post", {})
    await feed.flush()
    assert len(first.frames) == 2
    assert first.frames[1] is second.frames[1]
    assert feed.delivered == 100


async def test_a_large_batch_is_split_into_frames_that_clients_accept():
    feed = Feed("news")
    listener = join(feed, None)
    for _ in range(300):
        feed.publish("a", "post", {"text": "x" * 4000})
    await feed.flush()
    assert max(map(len, listener.frames)) < FRAME_SIZE + 8000
    assert [event["seq"] for event in listener.events] == list(range(301))


async def test_nothing_is_encoded_or_kept_once_the_last_spectator_has_left():
    feed = Feed("news")
    feed.leave("a", join(feed, "a"))
    feed.publish("a", "post", {"cannot be encoded": object()})
    assert not feed.channels and not feed.watched("a")


async def test_an_ended_topic_dismisses_its_spectators_after_its_last_event():
    feed = Feed("news")
    everything, own = join(feed, None), join(feed, "a")
    feed.publish("a", "last", {})
    feed.end("a", "over")
    feed.publish("a", "of a namesake", {})
    await feed.flush()
    assert (own.events[-1]["type"], own.farewell) == ("last", "over")
    assert (len(everything.events), everything.farewell) == (3, None)


@pytest.mark.parametrize("seed", range(5))
async def test_whoever_joins_at_any_moment_gets_just_what_follows_its_snapshot(
    seed, monkeypatch, nursery, autojump_clock
):
    monkeypatch.setattr(feed_module, "_LONGEST_RUN", -1)  # So that some join during a fan-out.
    feed, chance, listeners, posted = Feed("news"), random.Random(seed), [], 0
    nursery.start_soon(feed.run)
    for _ in range(600):
        if chance.random() < 0.1:
            listeners.append(join(feed, chance.choice([None, "a"]), number=posted))
        elif chance.random() < 0.6:
            feed.publish("a", "post", {"number": (posted := posted + 1)})
        else:
            await trio.sleep(chance.choice([0, 0, 0, feed_module.BATCH_TIME]))
    await feed.flush()
    for listener in listeners:
        events = listener.events
        assert [each["number"] for each in events] == list(range(events[0]["number"], posted + 1))
        assert {each["seq"] - index for index, each in enumerate(events)} == {events[0]["seq"]}
