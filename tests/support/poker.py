"""An EASYPOKER server in this process, and clients that speak to it line by line over TCP."""

import contextlib
import socket

import argon2
import trio
import trio.testing

from poker.rules import table
from poker.server import accounts
from poker.server.server import open_server
from poker.settings import PokerSettings

NO_PAIR = ("1R 2R 3R 4R 5R 6R", "1G 2G 3G 4G 5G 6G")
NINES, OTHER_NINES = "9R 9G 1A 2A 3A 4A", "9A 9V 1V 2V 3V 4V"
FIRST_WINS, SECOND_WINS = (NINES, NO_PAIR[0]), (NO_PAIR[0], NINES)
TIE = (NINES, OTHER_NINES)


def stack_deck(monkeypatch, *deals):
    """Deal these hands, one tuple for each game in order of seating. Later games are shuffled."""
    waiting, shuffled = list(deals), table.deal_hands

    def deal_hands(players, random):
        if not waiting:
            return shuffled(players, random)
        return [tuple(hand.split()) for hand in waiting.pop(0)]

    monkeypatch.setattr(table, "deal_hands", deal_hands)


def hash_quickly(monkeypatch):
    cheapest = argon2.PasswordHasher(time_cost=1, memory_cost=8, parallelism=1)
    monkeypatch.setattr(accounts, "_HASHER", cheapest)


class Peer:
    def __init__(self, port):
        self.socket = socket.create_connection(("127.0.0.1", port))
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.socket.setblocking(False)
        self.ended = False
        self._buffer = b""

    async def write(self, data):
        while data:
            try:
                data = data[self.socket.send(data) :]
            except BlockingIOError:
                await trio.lowlevel.wait_writable(self.socket)

    async def ask(self, command):
        """Send a command, and return the next line."""
        await self.write((command if isinstance(command, bytes) else command.encode()) + b"\n")
        return await self.line()

    async def do(self, *commands):
        for command in commands:
            answer = await self.ask(command)
            assert answer.split()[0] == "OK", f"{command}: {answer}"

    async def line(self):
        """The next line, or `None` at the end of input."""
        await self.wait_for_line()
        line, newline, self._buffer = self._buffer.partition(b"\n")
        return line.decode() if newline else None

    async def lines(self, count):
        return [await self.line() for _ in range(count)]

    async def wait_for_line(self):
        while b"\n" not in self._buffer and not self.ended:
            await trio.lowlevel.wait_readable(self.socket)
            self._read()

    def arrived(self):
        """The lines that are here now."""
        self._read()
        *lines, self._buffer = self._buffer.split(b"\n")
        return [line.decode() for line in lines]

    async def hang_up(self):
        """Returns once the server has seen it, with the last lines."""
        self.socket.shutdown(socket.SHUT_WR)
        lines = []
        while (line := await self.line()) is not None:
            lines.append(line)
        self.socket.close()
        return lines

    def _read(self):
        try:
            while data := self.socket.recv(65536):
                self._buffer += data
        except BlockingIOError:
            return
        except ConnectionError:
            pass
        self.ended = True


class Rig:
    def __init__(self, server):
        self.server = server
        self.port = server.port
        self.peers = []

    async def peer(self, *commands):
        """A new client, which has sent `commands` and had them accepted."""
        self.peers.append(peer := Peer(self.port))
        await peer.do(*commands)
        return peer

    async def pair(self, room="r", min_bet=5, first=(), second=()):
        """Two clients in a new room, who have read their first deal."""
        one = await self.peer(*first, f"CREATE_ROOM {room} {min_bet}", f"JOIN_ROOM {room}")
        two = await self.peer(*second, f"JOIN_ROOM {room}")
        for peer in (one, two):
            assert (await peer.line()).startswith(f"GAME STARTED {room} ")
        return one, two

    async def quiet(self):
        """Wait until the server has done and stored all that it can without the clock."""
        database, commits = self.server.database, None
        await trio.testing.wait_all_tasks_blocked()
        while commits != database.commits:
            commits = database.commits
            await database.commit()
            await trio.testing.wait_all_tasks_blocked()

    async def after(self, seconds):
        """Move the virtual clock on."""
        await self.quiet()
        trio.lowlevel.current_clock().jump(seconds)
        await self.quiet()

    async def query(self, sql, *values):
        await self.quiet()
        return await self.server.database.read(lambda db: db.execute(sql, values).fetchall())

    async def balances(self):
        return dict(await self.query("SELECT account, balance FROM balances WHERE balance"))


@contextlib.asynccontextmanager
async def open_rig(db=":memory:", port=0, **settings):
    peers = []
    try:
        async with open_server(PokerSettings(port=port, db=str(db), **settings)) as server:
            rig = Rig(server)
            peers = rig.peers
            yield rig
    finally:
        for peer in peers:
            peer.socket.close()
