"""What a crowd of spectators costs the server, and the players."""

import contextlib
import socket
import time
from collections.abc import Iterator

from clients import IsolaBot
from harness import Client, Load, Row, under_load

WATCHERS, STALLED = 450, 50
PACE = 0.002  # Seconds to a turn: about as fast as this process can read 450 copies of.
WINDOW = 20.0
LONGEST_FAIR_WAIT = 250  # Milliseconds. A player that waited for a stalled reader would hang.

_HANDSHAKE = (
    b"GET /ws/arena/1 HTTP/1.1\r\nHost: localhost\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"
    b"Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\nSec-WebSocket-Version: 13\r\n\r\n"
)


class Watcher(Client):
    def __init__(self, load: Load) -> None:
        super().__init__(load)
        self.socket.send(_HANDSHAKE)

    def readable(self) -> None:
        if data := self.socket.recv(1 << 18):
            self.load.done += data.count(b'"seq":')
        else:
            self.load.dropped += 1
            self.close()


class Staller(Watcher):
    def __init__(self, load: Load) -> None:
        super().__init__(load)
        load.epoll.unregister(self.socket)

    def prepare(self) -> None:
        self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)


def delivery(scale: float) -> Iterator[Row]:
    with under_load("arena", "--web", 0, "--rounds", 10**6) as (server, players):
        players.add(2, lambda _: IsolaBot(players, pace=PACE))
        players.run_until(lambda: players.done > 0)
        with contextlib.closing(Load(server.port("web"))) as crowd:
            crowd.add(STALLED, lambda _: Staller(crowd))
            crowd.add(WATCHERS, lambda _: Watcher(crowd))
            _play(players, crowd, 2.0)
            cpu, events, turns = server.cpu(), crowd.done, players.done
            longest_wait = _play(players, crowd, WINDOW * scale)
            cpu, events, turns = server.cpu() - cpu, crowd.done - events, players.done - turns
    detail = f"{events:,} events of {turns:,} turns"
    yield Row("CPU a delivered event, 500 spectators", cpu / events * 1e6, 10, "µs", detail)
    yield Row("Reading spectators dropped", crowd.dropped, 0, "clients")
    yield Row("Longest time between two turns", longest_wait * 1000, LONGEST_FAIR_WAIT, "ms")


def _play(players: Load, crowd: Load, seconds: float) -> float:
    """Run both for `seconds`, and return the longest time that passed without a turn."""
    started = last_turn = time.monotonic()
    longest, turns = 0.0, players.done
    while (now := time.monotonic()) < started + seconds:
        longest = max(longest, now - last_turn)
        if players.done > turns:
            last_turn, turns = now, players.done
        crowd.step(0, most=20)
        players.step(0)
    return longest
