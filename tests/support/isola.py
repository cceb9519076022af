"""An Isola server in the test's own process, and bots that the test drives by hand."""

import contextlib
import json
import select
import socket

import trio
import trio.testing

from arena.records import matches as records
from arena.rules.position import Position
from arena.server.server import open_server
from arena.settings import ArenaSettings, MatchSettings
from arena.wire.bot_side import BotSide, Confusing

OK = {"status": "OK"}
FIRST_MOVE = {"cmd": "move", "move": None, "exclude": None}


def first_legal(position):
    return next(position.legal_turns())


def turn(step, exclusion):
    return {"move": step, "exclude": exclusion}


class Bot:
    """Reads with a framer of its own, so that the product's is not its own judge."""

    def __init__(self, stream):
        self.stream = stream
        self.player = BotSide()
        self.reads = []
        self.heard = []
        self._text = ""

    async def send(self, *messages):
        parts = [m if isinstance(m, bytes) else json.dumps(m).encode() for m in messages]
        await self.stream.send_all(b"".join(parts))

    def send_now(self, message):
        """Send without letting the server run."""
        with socket.socket(fileno=socket.dup(self.stream.socket.fileno())) as twin:
            twin.send(json.dumps(message).encode())

    async def hear(self):
        """The next message, or None at the end of input."""
        while True:
            with contextlib.suppress(json.JSONDecodeError):
                message, end = json.JSONDecoder().raw_decode(self._text.lstrip())
                self._text = self._text.lstrip()[end:]
                self.heard.append(message)
                return message
            if not (data := await self.stream.receive_some()):
                assert not self._text.strip()
                return None
            self.reads.append(bytes(data))
            self._text += data.decode("ascii")

    async def expect(self, command):
        message = await self.hear()
        assert message is not None and message["cmd"] == command, message
        with contextlib.suppress(Confusing):  # It does not see the turns that a test sends by hand.
            self.player.follow(message)
        return message

    async def acknowledge(self, command="start", **extra):
        message = await self.expect(command)
        await self.send(OK | extra)
        return message

    async def expect_error(self, phrase, offender):
        error = await self.expect("error")
        assert error["msg"].startswith(phrase) and error["id"] == offender, error
        return error["msg"]

    async def play_out(self):
        """Play properly from here on, and return the winner that `over` names."""
        while (message := await self.hear())["cmd"] != "over":
            due = self.player.follow(message)
            if isinstance(due, Position):
                due = self.player.answer(first_legal(due))
            if due:
                await self.send(due)
        assert await self.hear() is None
        await self.close()
        return message["winner"]

    async def has_heard_nothing(self):
        await trio.testing.wait_all_tasks_blocked(0.02)
        return not self._text and not select.select([self.stream.socket], [], [], 0)[0]

    async def close(self):
        await self.stream.aclose()

    def errors(self):
        return [message for message in self.heard if message["cmd"] == "error"]


class Rig:
    def __init__(self, server, stack):
        self.server = server
        self._stack = stack

    async def connect(self, host="127.0.0.1"):
        stream = await trio.open_tcp_stream(host, self.server.port)
        return Bot(await self._stack.enter_async_context(stream))

    async def join(self, **extra):
        bot = await self.connect()
        await bot.acknowledge("init", **extra)
        return bot

    async def pair(self):
        """Players 1 and 2, with `start` unread."""
        return await self.join(), await self.join()

    async def begin(self):
        """Players 1 and 2, with player 1 owing its first turn."""
        one, two = await self.pair()
        await start_round(one, two)
        return one, two

    async def stored(self, match_id=1):
        await self.server.database.commit()
        return await self.server.database.read(
            lambda db: (records.find_match(db, match_id), list(records.rounds_of(db, match_id)))
        )


async def start_round(mover, waiter):
    await mover.acknowledge()
    await waiter.acknowledge()
    assert await mover.expect("move") == FIRST_MOVE


async def play_out(*bots):
    """The winner as each bot is told it."""
    winners = {}

    async def play(bot):
        winners[bot] = await bot.play_out()

    async with trio.open_nursery() as nursery:
        for bot in bots:
            nursery.start_soon(play, bot)
    return [winners[bot] for bot in bots]


async def until(condition):
    """Wait in real time, whatever clock Trio has. The test's own timeout bounds it."""
    while not condition():
        await trio.testing.wait_all_tasks_blocked(0.002)


@contextlib.asynccontextmanager
async def open_rig(**settings):
    """Tests give it a clock that stands still, so by default no gap follows `error`."""
    settings = {"port": 0, "db": ":memory:", "error_gap": 0.0} | settings
    of_match = {
        key: settings.pop(key) for key in MatchSettings.__struct_fields__ if key in settings
    }
    async with (
        contextlib.AsyncExitStack() as stack,
        open_server(ArenaSettings(**settings), MatchSettings(**of_match)) as server,
    ):
        yield Rig(server, stack)


def naive_bot(port, answer=None):
    """One `recv` and one parse for each message. Returns them all, up to `over`.

    `answer(message)` may return bytes to send in place of the proper answer.
    """
    player, messages = BotSide(), []
    with socket.create_connection(("localhost", port), timeout=60) as sock:
        while data := sock.recv(512):
            messages.append(json.loads(data))
            due = player.follow(messages[-1])
            if isinstance(due, Position):
                due = player.answer(first_legal(due))
            if due := (answer and answer(messages[-1])) or due:
                sock.sendall(due)
    return messages
