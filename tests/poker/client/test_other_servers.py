"""The client against a server with the habits of the one known from elsewhere."""

import contextlib
import math

import pytest
import trio
import trio.testing

import poker
from poker.bots.bot import Bot

DEAL = b"GAME STARTED r 7.5 1R 1G 3R 4R 5R 6R\n"


class Sloppy:
    """Ignores what it does not know, deals before it answers, and unseats after three games."""

    def __init__(self):
        self.heard = []
        self.closed_cleanly = trio.Event()
        self.games = 0

    async def serve(self, stream):
        async for segment in stream:
            self.heard.append(segment)
            await stream.send_all(self.answer(segment))
        await stream.send_all(b"GAME_LOST r 1\n")
        self.closed_cleanly.set()

    def answer(self, segment):
        match segment.split():
            case [b"CREATE_ROOM", *_]:
                return b"ERROR exista deja\n"
            case [b"JOIN_ROOM", _]:
                return b"GAME_WON r NaN\n\xff\x1b[2J\n" + DEAL + b"OK\n"
            case [b"BET", _, credits] if int(credits) < 25:
                return b"ERROR minimum bet is 25\n"
            case [b"BET", *_]:
                self.games += 1
                return b"OK\nGAME_WON r 32.5\n" + (DEAL if self.games % 3 else b"")
        return b""


@contextlib.asynccontextmanager
async def sloppy_server():
    server = Sloppy()
    async with trio.open_nursery() as nursery:
        listeners = await trio.open_tcp_listeners(0, host="127.0.0.1")
        server.address = listeners[0].socket.getsockname()
        await nursery.start(trio.serve_listeners, server.serve, listeners)
        yield server
        await server.closed_cleanly.wait()
        nursery.cancel_scope.cancel()
    assert all(each.count(b"\n") == 1 and b"\r" not in each for each in server.heard)


@pytest.fixture
def clock():
    """Jumps only when nothing has moved for a while, since real sockets are in use."""
    return trio.testing.MockClock(autojump_threshold=0.05)


async def test_odd_lines_and_ignored_commands_do_not_end_the_connection(clock):
    async with sloppy_server() as server, poker.connect(*server.address) as client:
        assert not client.extended
        with pytest.raises(poker.NoAnswer):
            await client.leave("r")
        await client.join("r")
        result, unknown, deal = client.take_events()
        assert math.isnan(result.credits)
        assert isinstance(unknown, poker.UnknownLine)
        assert (deal.total, deal.rank) == (7.5, (2, 1))


async def test_a_plain_bot_learns_the_minimum_sits_down_again_and_sends_no_extension(clock):
    async with sloppy_server() as server, poker.connect(*server.address, plain=True) as client:
        bot = Bot(client, games=5)
        await bot.sit_down(["r"])
        await bot.play()
        with pytest.raises(poker.Refused, match="extension"):
            await client.balance()
    assert (bot.games, bot.net) == (5, 5 * 7.5)
    verbs = {segment.split()[0] for segment in server.heard}
    assert verbs == {b"CREATE_ROOM", b"JOIN_ROOM", b"BET", b"LEAVE_ROOM"}


async def test_a_name_needs_a_server_with_accounts(clock):
    async with sloppy_server() as server:
        with pytest.raises(poker.GamehallError, match="no accounts"):
            async with poker.connect(*server.address, name="anna", password="pw-1"):
                pass
    assert server.heard == [b"HELLO\n"]
