"""The real server, killed or out of disk while busy. GAMEHALL_KILLS sets how often it is killed."""

import contextlib
import itertools
import json
import os
import resource
import signal
import sqlite3
from collections import Counter
from random import Random

import pytest
import trio

from tests.support.commands import run, start
from tests.support.poker import Peer

KILLS = int(os.environ.get("GAMEHALL_KILLS", "3"))
SERVE = ("poker", "serve", "--port", 0, "--pause", 0)


class Crowd:
    """Keeps a server busy, and notes all that it announces."""

    def __init__(self, life):
        self.life = life
        self.rooms, self.accounts, self.results = [], [], Counter()

    async def keep_busy(self, port, on_result=lambda _count: None):
        """Returns when the server is gone."""
        async with trio.open_nursery() as nursery:
            for number in range(12):
                nursery.start_soon(self._visit, port, self._play, f"r{number // 3}", on_result)
            nursery.start_soon(self._visit, port, self._create_rooms)
            nursery.start_soon(self._register, port)

    async def _visit(self, port, job, *arguments):
        with contextlib.suppress(ConnectionError):
            peer = Peer(port)
            with peer.socket:
                await job(peer, *arguments)
            return not peer.ended

    async def _play(self, peer, room, on_result):
        await peer.write(f"CREATE_ROOM {room} 5\nJOIN_ROOM {room}\n".encode())
        while line := await peer.line():
            if line.startswith("GAME STARTED"):
                cards = tuple(line.split()[4:])
                with contextlib.suppress(ConnectionError):  # Results may still be readable.
                    await peer.write(f"BET {room} {5 + len(line) % 7}\n".encode())
            elif line.startswith("GAME_"):
                self.results[cards, line] += 1
                on_result(self.results.total())

    async def _create_rooms(self, peer):
        for number in itertools.count():
            if await peer.ask(f"CREATE_ROOM {self.life}-{number} 1") != "OK":
                return
            self.rooms.append(f"{self.life}-{number}")
            await trio.sleep(0.02)

    async def _register(self, port):
        async def log_in(peer, name):
            if await peer.ask(f"LOGIN {name} secret") == "OK":
                self.accounts.append(name)

        for number in itertools.count():
            if not await self._visit(port, log_in, f"user{self.life}-{number}"):
                return

    def assert_stored(self, path):
        assert self.results
        stored = Counter()
        with contextlib.closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as db:
            for room, seats in db.execute("SELECT room, seats FROM games"):
                for seat in json.loads(seats):
                    verb = "GAME_WON" if seat["payout"] else "GAME_LOST"
                    line = f"{verb} {room} {seat['payout'] or seat['stake']}"
                    stored[tuple(seat["cards"]), line] += 1
            assert {*self.rooms} <= {name for (name,) in db.execute("SELECT name FROM rooms")}
            assert {*self.accounts} <= {name for (name,) in db.execute("SELECT name FROM accounts")}
        assert not self.results - stored
        audit = run("poker", "audit", "--db", path)
        assert audit.returncode == 0, audit.stdout


@pytest.mark.timeout(180 + 30 * KILLS)
def test_whatever_was_announced_survives_sigkill(tmp_path):
    random, path = Random(1), tmp_path / "poker.db"
    for life in range(KILLS):
        crowd, moment = Crowd(life), random.randrange(1, 400)
        with start(*SERVE, "--db", path, *(["--stack", 10_000] if life % 2 else [])) as server:

            def kill_at_the_moment(count, moment=moment):
                if count == moment:
                    server.process.kill()

            trio.run(crowd.keep_busy, server.port("poker"), kill_at_the_moment)
            assert server.wait() == -signal.SIGKILL
        crowd.assert_stored(path)


def test_a_full_disk_stops_the_server_before_it_announces_what_it_cannot_store(tmp_path):
    crowd, path = Crowd(0), tmp_path / "poker.db"

    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1_000_000, 1_000_000))

    with start(*SERVE, "--db", path, preexec_fn=small_disk) as server:
        trio.run(crowd.keep_busy, server.port("poker"))
        assert server.wait() == 1
    assert "Check that the disk has space" in server.stderr[-1]
    crowd.assert_stored(path)


@pytest.mark.parametrize("signals", [1, 2])
def test_one_signal_lets_the_game_finish_and_a_second_voids_it(signals, tmp_path):
    async def play(server):
        peers = [Peer(server.port("poker")) for _ in range(2)]
        with peers[0].socket, peers[1].socket:
            await peers[0].do("CREATE_ROOM r 5", "JOIN_ROOM r")
            await peers[1].do("JOIN_ROOM r")
            await peers[0].line(), await peers[1].line()
            server.process.send_signal(signal.SIGINT)
            server.wait_for_log("stopping")
            await peers[0].do("BET r 5")
            if signals == 2:
                server.process.send_signal(signal.SIGTERM)
            else:
                await peers[1].do("BET r 5")
            return [line for line in await peers[0].lines(2) if line]

    with start(*SERVE, "--drain-time", 600, "--bet-time", 600, cwd=tmp_path) as server:
        results = trio.run(play, server)
        assert server.wait() == 0
    stored = run("poker", "export", cwd=tmp_path).stdout.splitlines()
    assert len(results) == len(stored) == 2 - signals
