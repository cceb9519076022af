import re

import pytest

from gamehall.errors import GamehallError
from gamehall.web import server as web
from gamehall.web.http import MAX_HEAD
from gamehall.web.origins import Origins
from tests.support.bulletin import Bulletin
from tests.support.isola import until
from tests.support.spectators import UPGRADE, after, open_gallery, read_answer, request

pytestmark = pytest.mark.portable


@pytest.fixture
async def gallery():
    async with open_gallery(Bulletin(), allow_origin=("https://Class.example:443/",)) as gallery:
        yield gallery


async def test_the_page_comes_under_a_strict_policy(gallery):
    page = await gallery.get("/")
    assert (page.status, page.headers["content-type"]) == (200, "text/html; charset=utf-8")
    assert b'data-sections="news"' in page.body
    policy = page.headers["content-security-policy"]
    assert policy.startswith("default-src 'none'")
    assert not re.search(r"unsafe|\*|:", policy)


async def test_head_and_an_unchanged_file_come_without_a_body(gallery):
    script = await gallery.get("/static/shared/app.js")
    head = await gallery.get("/static/shared/app.js", method="HEAD")
    again = await gallery.get("/static/shared/app.js", {"If-None-Match": script.headers["etag"]})
    assert int(head.headers["content-length"]) == len(script.body) > 0
    assert (head.body, again.status, again.body) == (b"", 304, b"")


async def test_a_route_gets_its_segments_decoded(gallery):
    assert await gallery.api("news/echo/a%2Fb%C3%A9?limit=200") == {"word": "a/bé", "limit": 200}
    assert await gallery.api("") == {"routes": ["/api/news/echo/*"]}


async def test_a_proxy_may_send_the_whole_address(gallery):
    assert (await gallery.get("http://localhost/healthz?x=1")).json == {"status": "ok"}


async def test_one_connection_serves_several_requests_even_after_a_refusal(gallery):
    stream = await gallery.connect()
    for path, status in [("/healthz", 200), ("/nothing", 404), ("/metrics", 200)]:
        await stream.send_all(request(path))
        assert (await read_answer(stream)).status == status


BAD_REQUESTS = {
    "garbage": (b"\x16\x03\x01\x02\x00\x01", 400),
    "a poker client": (b"JOIN_ROOM r\r\n\r\n", 400),
    "no host": (b"GET / HTTP/1.1\r\n\r\n", 400),
    "a broken address": (request("http://[/"), 400),
    "not UTF-8": (request("/%ff"), 400),
    "raw bytes in the path": (request("/é"), 400),
    "a crowd of parameters": (request("/healthz?" + "a=1&" * 100), 400),
    "limit 0": (request("/api/news/echo/a?limit=0"), 400),
    "limit over": (request("/api/news/echo/a?limit=201"), 400),
    "limit in other digits": (request("/api/news/echo/a?limit=%D9%A3"), 400),
    "endless limit": (request("/api/news/echo/a?limit=" + "9" * 5000), 400),
    "a way out of the folder": (request("/static/shared/../web.py"), 404),
    "the same, encoded": (request("/static/shared/..%2Fweb.py"), 404),
    "a NUL": (request("/static/%00"), 404),
    "no path": (request("*"), 404),
    "unknown route": (request("/api/news/other"), 404),
    "unknown feed": (request("/ws/chess", UPGRADE), 404),
    "too deep a feed": (request("/ws/news/a/b", UPGRADE), 404),
    "POST": (request("/", method="POST"), 405),
    "CONNECT": (request("localhost:1", method="CONNECT"), 405),
    "a body": (request("/", {"Content-Length": 10**12}), 413),
    "a chunked body": (request("/", {"Transfer-Encoding": "chunked"}), 413),
    "a body in an unknown coding": (request("/", {"Transfer-Encoding": "gzip"}), 400),
    "no upgrade": (request("/ws/news"), 426),
    "an old websocket": (request("/ws/news", UPGRADE | {"Sec-WebSocket-Version": 8}), 426),
    "a bad key": (request("/ws/news", UPGRADE | {"Sec-WebSocket-Key": "é"}), 400),
    "a long address": (request("/" + "a" * 2 * MAX_HEAD), 431),
    "a header just too long": (request("/", {"Cookie": "a" * MAX_HEAD}), 431),
    "a long header": (request("/", {"Cookie": "a" * 2 * MAX_HEAD}), 431),
}


@pytest.mark.parametrize(("data", "status"), BAD_REQUESTS.values(), ids=BAD_REQUESTS)
async def test_a_bad_request_gets_its_reason_and_harms_nothing(gallery, data, status):
    answer = await gallery.ask(data)
    assert answer.status == status
    assert answer.json["error"]
    assert (await gallery.get("/healthz")).status == 200
    await until(lambda: not gallery.server.gate.connections)


async def test_a_request_just_under_the_limit_is_served(gallery):
    assert (await gallery.get("/healthz", {"Cookie": "a" * (MAX_HEAD - 100)})).status == 200


async def test_headers_that_break_the_websocket_library_never_reach_it(gallery):
    odd = {"Host": "példa..\x80", "Sec-WebSocket-Protocol": "é", "Sec-WebSocket-Extensions": "é"}
    assert (await gallery.get("/ws/news", UPGRADE | odd)).status == 101


async def test_a_stalled_handshake_and_a_silent_connection_time_out(mock_clock):
    async with open_gallery(Bulletin(), web_timeout=10) as gallery:
        silent, stalled = await gallery.connect(), await gallery.connect()
        await stalled.send_all(b"GET /ws/news HTTP/1.1\r\nHost: loc")
        await after(mock_clock, 10)
        assert (await read_answer(stalled)).status == 408
        assert await silent.receive_some() == b""


async def test_a_client_that_asks_and_never_reads_is_dropped(mock_clock):
    async with open_gallery(Bulletin(), web_timeout=10) as gallery:
        stream = await gallery.connect(receive_buffer=4096)
        await stream.send_all(request("/static/shared/app.css") * 600)
        await after(mock_clock, 10)
        assert not gallery.server.gate.connections
        assert gallery.server.gate.dropped == {"not reading": 1}


async def test_a_connection_over_the_limit_gets_503(monkeypatch):
    monkeypatch.setattr(web, "PLAIN_CONNECTIONS", 0)
    async with open_gallery(Bulletin(), max_spectators=1) as gallery:
        await gallery.watch("/ws/news")
        answer = await read_answer(await gallery.connect())
        assert (answer.status, "server full" in answer.json["error"]) == (503, True)


@pytest.mark.parametrize(
    ("host", "origin", "allowed"),
    [
        ("localhost:8000", "http://localhost:8000", True),
        ("[::1]:8000", "http://[::1]:8000", True),
        ("games.example", "https://games.example", True),
        ("localhost:8000", "https://class.example", True),
        ("localhost:8000", "http://class.example", False),
        ("localhost:8000", "http://localhost:8001", False),
        ("localhost", "http://localhost.evil.example", False),
        ("localhost", "http://evil.example@localhost", False),
        ("localhost", "null", False),
        ("[", "http://[", False),
    ],
)
async def test_only_its_own_and_allowed_origins_may_read(gallery, host, origin, allowed):
    headers = {"Host": host, "Origin": origin}
    assert (await gallery.get("/ws/news", UPGRADE | headers)).status == (101 if allowed else 403)
    assert (await gallery.get("/api/news/echo/a", headers)).status == (200 if allowed else 403)


async def test_an_allowed_origin_is_told_that_it_may_read():
    async with open_gallery(Bulletin(), allow_origin=("*",)) as gallery:
        answer = await gallery.get("/healthz", {"Origin": "null"})
        assert answer.headers["access-control-allow-origin"] == "*"


def test_a_setting_that_is_no_origin_is_explained():
    with pytest.raises(GamehallError, match=r"--allow-origin example.org .* https://example.org"):
        Origins(["example.org"])
