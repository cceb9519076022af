import trio
from wsproto import events

from gamehall.web import summaries as lobby
from gamehall.web.spectator import MAX_MESSAGE
from tests.support.bulletin import Bulletin
from tests.support.isola import until
from tests.support.spectators import UPGRADE, after, open_gallery


async def post_a_lot(news, posts=20):
    for _ in range(posts):
        news.post(text="x" * 4000)
    await news.feed.flush()


async def test_a_spectator_that_never_reads_is_dropped_with_a_reason_and_others_lose_nothing():
    async with open_gallery(news := Bulletin(), spectator_queue=200_000) as gallery:
        stalled = await gallery.watch("/ws/news", receive_buffer=4096)
        reader = await gallery.watch("/ws/news")
        while not gallery.server.gate.dropped:
            assert news.posted < 500, "the queue and the kernel's buffer are not bounded"
            await post_a_lot(news)
            await reader.next("post", number=news.posted)
        assert await stalled.until_closed() == (1008, "too slow: over 200000 bytes behind")
        assert len(stalled.events) < len(reader.events) == news.posted + 1
        assert (await gallery.metrics())["gamehall_web_dropped_clients_total too slow"] == 1


async def test_a_spectator_that_pauses_within_the_limit_catches_up_before_the_end():
    async with open_gallery(news := Bulletin()) as gallery:
        viewer = await gallery.watch("/ws/news", receive_buffer=65536)
        for _ in range(20):
            await post_a_lot(news)
        news.feed.end(None, "that was all")
        assert await viewer.until_closed() == (1000, "that was all")
        assert len(viewer.of_type("post")) == news.posted


async def test_a_spectator_that_answers_no_ping_is_dropped_and_one_that_does_stays(mock_clock):
    mock_clock.rate = 1
    async with open_gallery(Bulletin(), ping_time=200) as gallery:
        awake, silent = await gallery.watch("/ws/news"), await gallery.watch("/ws/news")
        for count in (1, 2):
            await after(mock_clock, 200)
            while awake.pings < count:
                await awake.read()
        silent.answers_pings = False
        assert await silent.until_closed() == (1008, "silent: no answer to a ping in 200 s")
        assert gallery.server.gate.dropped == {"silent": 1}


async def test_a_dropped_spectator_that_reads_nothing_more_is_let_go(mock_clock):
    async with open_gallery(news := Bulletin(), ping_time=20) as gallery:
        await gallery.watch("/ws/news")
        for seconds in (20, 20, 20, 1):  # The ping, its answer, the close, and the lingering.
            assert gallery.server.gate.connections
            await after(mock_clock, seconds)
        assert not news.feed.channels and not gallery.server.gate.connections


async def test_what_a_spectator_sends_is_ignored():
    async with open_gallery(news := Bulletin()) as gallery:
        viewer = await gallery.watch("/ws/news")
        for message in [events.TextMessage("BET r 5"), events.BytesMessage(b"\xff")] * 20:
            await viewer.send(message)
        await viewer.send(events.Ping(b"still there?"))
        while b"still there?" not in viewer.bytes:
            await viewer.read()
        news.post()
        assert (await viewer.next("post"))["number"] == 1


async def test_an_oversized_message_closes_the_connection():
    async with open_gallery(Bulletin()) as gallery:
        viewer = await gallery.watch("/ws/news")
        await viewer.send(events.TextMessage("x" * (MAX_MESSAGE + 1)))
        assert (await viewer.until_closed())[0] == 1009


async def test_however_a_spectator_goes_nothing_of_it_is_left():
    async with open_gallery(news := Bulletin()) as gallery:
        polite, abrupt, garbled = [await gallery.watch(f"/ws/news/{n}") for n in range(3)]
        await polite.send(events.CloseConnection(1000))
        await abrupt.stream.aclose()
        await garbled.stream.send_all(b"\xff" * 100)
        assert await garbled.stream.receive_some() == b""
        await garbled.stream.aclose()
        assert (await polite.until_closed())[0] == 1000
        await until(lambda: not gallery.server.gate.connections)
        assert not news.feed.channels and not gallery.server.spectators


async def test_a_full_house_refuses_spectators_but_serves_the_page():
    async with open_gallery(Bulletin(), max_spectators=2) as gallery:
        first, _ = await gallery.watch("/ws/news"), await gallery.watch("/ws/lobby")
        refused = await gallery.get("/ws/news", UPGRADE)
        assert (refused.status, refused.json["error"]) == (
            503,
            "too many spectators: the limit is 2",
        )
        assert (await gallery.get("/")).status == 200
        await first.stream.aclose()
        await until(lambda: len(gallery.server.spectators) == 1)
        await gallery.watch("/ws/news")


async def test_a_stopping_server_sends_its_last_events_and_says_goodbye():
    async with open_gallery(news := Bulletin()) as gallery, trio.open_nursery() as nursery:
        viewer = await gallery.watch("/ws/news")
        news.post()
        nursery.start_soon(gallery.server.say_goodbye)
        assert await viewer.until_closed() == (1001, "the server is stopping")
        assert viewer.of_type("post")


async def test_the_lobby_asks_only_while_watched_and_tells_only_changes(monkeypatch):
    monkeypatch.setattr(lobby, "INTERVAL", 0.01)
    async with open_gallery(news := Bulletin()) as gallery:
        await trio.sleep(0.05)
        assert news.summaries == 0
        viewer = await gallery.watch("/ws/lobby")
        assert viewer.snapshot["news"] == {"posted": 0}
        await until(lambda: news.summaries > 3)
        news.post()
        assert (await viewer.next("summary"))["news"] == {"posted": 1}


async def test_metrics_show_spectators_events_and_a_late_event_loop(mock_clock):
    mock_clock.rate = 1
    async with open_gallery(news := Bulletin()) as gallery:
        viewer = await gallery.watch("/ws/news")
        news.post()
        await viewer.next("post")
        mock_clock.jump(3.25)
        metrics = await gallery.metrics()
        assert metrics["gamehall_web_spectators"] == metrics["gamehall_web_events_total"] == 1
        assert metrics["gamehall_event_loop_lag_seconds_sum"] >= 3
