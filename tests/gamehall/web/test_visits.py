"""`/play/...`, as a program sees it."""

import contextlib
from http.client import HTTPConnection

import pytest
import trio
from trio_websocket import ConnectionClosed, wrap_client_stream

from tests.support.commands import run, start
from tests.support.spectators import UPGRADE

pytestmark = pytest.mark.portable

KEY = "key=" + "k" * 20


def serve(*flags):
    return start("poker", "serve", "--port", 0, "--web", 0, "--db", ":memory:", *flags)


@contextlib.asynccontextmanager
async def visit(server, query=""):
    stream = await trio.open_tcp_stream("localhost", server.port("web"))
    async with stream, trio.open_nursery() as nursery:
        yield await wrap_client_stream(nursery, stream, "localhost", f"/play/poker?{query}")
        nursery.cancel_scope.cancel()


async def ask(socket, line):
    await socket.send_message(line)
    return await socket.get_message()


async def close_code(socket):
    with pytest.raises(ConnectionClosed) as closed:
        await socket.get_message()
    return closed.value.reason.code


@pytest.mark.parametrize(
    ("flags", "query", "origin", "status"),
    [
        ((), "", None, 403),
        (("--play",), "", "https://example.org", 403),
        (("--play", "--allow-origin", "*"), "", "https://example.org", 403),
        (("--play", "--allow-origin", "https://example.org"), "", "https://example.org", 101),
        (("--play",), "key=short", None, 400),
    ],
)
def test_who_may_not_play(flags, query, origin, status):
    with (
        serve(*flags) as server,
        contextlib.closing(HTTPConnection("localhost", server.port("web"))) as web,
    ):
        web.request(
            "GET",
            f"/play/poker?{query}",
            headers=UPGRADE | ({"Origin": origin} if origin else {}),
        )
        assert web.getresponse().status == status


def test_playing_needs_a_web_port():
    assert "--web" in run("arena", "serve", "--play").stderr


async def test_a_browser_has_the_limits_of_any_client():
    with serve("--play", "--max-connections", 1) as server:
        async with visit(server) as first, visit(server) as second:
            assert (await ask(first, "x" * 5000)).startswith("ERROR the line is too long")
            assert (await second.get_message()).startswith("ERROR server full")
            assert await close_code(second) == 1000


async def test_a_key_brings_back_the_connection_and_what_was_missed():
    with serve("--play") as server:
        async with contextlib.AsyncExitStack() as stack:
            first = await stack.enter_async_context(visit(server, KEY))
            assert await ask(first, "CREATE_ROOM r 5") == await ask(first, "JOIN_ROOM r") == "OK"
            second = await stack.enter_async_context(visit(server, f"{KEY}&seen=1"))
            assert await close_code(first) == 4001
            assert await second.get_message() == "OK"
            assert "already" in await ask(second, "JOIN_ROOM r")
            await second.aclose(4000)
            async with visit(server) as other:
                while await ask(other, "ROOMS") != "OK r 0 5":  # noqa: ASYNC110
                    await trio.sleep(0.01)
            async with visit(server, f"{KEY}&seen=3") as late:
                assert await close_code(late) == 4000
