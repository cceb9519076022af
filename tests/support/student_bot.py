"""A bot as students write them: each quirk is a style of its own, or a bug.

It runs as a task behind a socket pair, which delivers at once, and so under a virtual clock.
"""

import contextlib
import itertools
import json
import random
import socket

import trio

from arena.bots.simple import greedy_turn
from arena.check.run import Checker
from arena.check.scenarios import SCENARIOS
from arena.rules.position import Outcome, Position
from arena.settings import MatchSettings
from gamehall.launch.meeting import StartedBot
from gamehall.launch.running import Output
from gamehall.launch.startup import LaunchError
from gamehall.net.connection import Connection
from tests.support.virtual_time import run_repeatably


class StudentBot:
    """Also stands in for the bot's process."""

    def __init__(self, sock, quirks, seed):
        self.stream = trio.SocketStream(trio.socket.from_stdlib_socket(sock))
        self.has = set(quirks).__contains__
        self.random = random.Random(seed)
        self.is_first_start = seed % 100 == 0
        self.output = Output(1000)
        self.status = self.ending = None
        self.excluded, self.rounds = set(), 0
        self._ended = trio.Event()

    async def ended(self):
        await self._ended.wait()

    async def run(self):
        with self.stream.socket:
            try:
                await self.play()
                self.status = 0
            except Exception as error:
                self.output.add(repr(error).encode())
                self.status = 1
        self.ending = f"exited with status {self.status}"
        self._ended.set()

    async def messages(self):
        text = ""
        async for data in self.stream:
            text += data.decode()
            if self.has("reads lines") and not text.endswith("\n"):
                continue
            if self.has("parses each read"):
                json.loads(text)
            with contextlib.suppress(json.JSONDecodeError):
                while True:
                    message, end = json.JSONDecoder().raw_decode(text := text.lstrip())
                    text = "" if self.has("drops the rest of a read") else text[end:]
                    yield message

    async def play(self):
        async with contextlib.aclosing(self.messages()) as messages:
            async for message in messages:
                if await getattr(self, "on_" + message["cmd"])(message) == "exit":
                    return

    async def send(self, answer):
        text = str(answer) if self.has("sends str()") else json.dumps(answer)
        text += " " * 600 * self.has("pads") + "\0" * self.has("sends NUL")
        if self.has("writes twice"):
            await self.stream.send_all(text[:5].encode())
            await trio.sleep(0.01)
            text = text[5:]
        await self.stream.send_all(text.encode() + b"\n" * self.has("ends with a newline"))

    async def on_init(self, message):
        self.id = message["id"]
        self.size = 7 if self.has("assumes K = 7") else message["K"]
        if not self.has("never flushes"):
            await self.send({"status": "OK"})

    async def on_start(self, message):
        self.rounds += 1
        if self.rounds > 2 and self.has("plays two rounds"):
            return "exit"
        self.me, self.opponent = tuple(message["coords"]), tuple(message["op_coords"])
        usual = [(0, self.size // 2), (self.size - 1, self.size // 2)]
        for quirk, cells in [
            ("assumes id 1", usual if self.id == 2 else None),
            ("assumes id 2", usual[::-1] if self.id == 1 else None),
            ("assumes the usual cells", usual if self.id == 1 else usual[::-1]),
        ]:
            if self.has(quirk) and cells:
                self.me, self.opponent = cells
        if not self.has("never clears the board"):
            self.excluded = set()
        self.has_moved = False
        return await self.send({"status": "OK"})

    async def on_move(self, message):
        if not self.has_moved and self.has("assumes it opens"):
            assert message["move"] is None
        if message["move"] is not None or self.has("trips over null"):
            self.opponent = tuple(message["move"])
            if not self.has("forgets their exclusions"):
                self.excluded.add(tuple(message["exclude"]))
        await trio.sleep(15 if self.has("thinks too long") else 0)
        step, exclusion = self.choose()
        self.me, self.has_moved = step, True
        self.excluded.add(exclusion)
        if self.has("slips in its first match") and self.is_first_start and len(self.excluded) > 2:
            exclusion = step
        if self.has("swaps row and column"):
            step, exclusion = step[::-1], exclusion[::-1]
        await self.send({"move": step, "exclude": exclusion})

    def board(self):
        return Position.of(self.size, me=self.me, opponent=self.opponent, excluded=self.excluded)

    def must_lose(self):
        def wins_at_once(position):
            ends = (position.play(turn).outcome() for turn in position.legal_turns())
            return position.outcome() is Outcome.WIN or Outcome.LOSS in ends

        board = self.board()
        return all(wins_at_once(board.play(turn)) for turn in board.legal_turns())

    def choose(self):
        if self.has("greedy"):
            return greedy_turn(self.board(), self.random)
        if self.has("gives up when lost") and self.must_lose():
            raise LookupError("no best turn")
        pick = min if self.has("takes the first") else self.random.choice
        cells = [(row, column) for row in range(self.size) for column in range(self.size)]
        free = [cell for cell in cells if cell not in {*self.excluded, self.me, self.opponent}]
        steps = [c for c in free if max(abs(c[0] - self.me[0]), abs(c[1] - self.me[1])) == 1]
        if self.has("excludes only exits"):
            step = max(steps, key=lambda cell: len(self.board().free_neighbours(cell)))
            return step, pick([c for c in self.board().free_neighbours(self.opponent) if c != step])
        if self.has("excludes an exit, or else the opponent"):
            step = max(steps, key=lambda cell: len(self.board().free_neighbours(cell)))
            exits = [c for c in self.board().free_neighbours(self.opponent) if c != step]
            return step, pick(exits or [self.opponent])
        if self.has("never steps diagonally"):
            steps = [cell for cell in steps if cell[0] == self.me[0] or cell[1] == self.me[1]]
        step = pick(steps[1:] if self.has("needs two steps") else steps)
        if not self.has("may exclude its step"):
            free.remove(step)
        return step, pick(free + [self.me] * (not self.has("never excludes the cell left")))

    async def on_error(self, message):
        whose = "its own" if message["id"] == self.id else "their"
        if self.has("acknowledges errors"):
            await self.send({"status": "OK"})
        return "exit" if self.has(f"exits on {whose} error") else None

    async def on_over(self, message):
        if self.has("never exits"):
            await trio.sleep_forever()
        assert not self.has("crashes on over")
        return "exit"


def unpassed(report):
    """Of a JSON report. A bot that plays at random may, rarely, slip past a tight position."""
    tight = ("single-step", "lost-position", "last-exclusion")
    statuses = {each["scenario"]: each["status"] for each in report["verdicts"]}
    assert list(statuses) == list(SCENARIOS)
    return {
        name: status
        for name, status in statuses.items()
        if status != "passed" and not (name in tight and status == "not observed")
    }


def check(*quirks, strict=False, newline=False, seed=0, failed_launches=0):
    """The verdicts, by scenario, on a bot with these quirks."""
    seeds = iter(range(100 * seed, 100 * seed + 100))
    launches = itertools.count()

    @contextlib.asynccontextmanager
    async def start():
        if next(launches) < failed_launches:
            raise LaunchError("out of processes")
        ours, theirs = socket.socketpair()
        with ours, theirs:
            async with trio.open_nursery() as nursery:
                bot = StudentBot(theirs, quirks, next(seeds))
                nursery.start_soon(bot.run)
                yield StartedBot(bot, Connection(ours, nursery), output=bot.output)
                nursery.cancel_scope.cancel()

    async def run():
        return await Checker(MatchSettings(), strict, trio.CapacityLimiter(1)).check(
            start, newline=newline
        )

    verdicts = run_repeatably(run)
    return {verdict.scenario: verdict for verdict in verdicts}
