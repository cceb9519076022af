"""How quickly the page's routes answer: to players, and over a long history."""

import json
import random
import statistics
import tempfile
import time
import urllib.request
from collections.abc import Iterator
from pathlib import Path

import trio
import trio_websocket

from arena.records.matches import SCHEMA as ARENA_SCHEMA
from gamehall.storage.files import open_for_writing
from harness import Row, start_server
from poker.records.schema import SCHEMA as POKER_SCHEMA
from targets import RATIO_ALLOWANCE

ROOMS, SEATS, WINDOW = 50, 6, 40.0
MAX_SLOWDOWN = 1.2 * RATIO_ALLOWANCE  # With a long history. Release 2 had 1.2 at worst.
_SEAT = {"cards": ["1R", "2R", "3R", "4R", "5R", "6R"], "stake": 1, "payout": 0, "left": False}
_COUNT = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < :count)"
# "rare" plays only the first twenty, and "busy" all.
_RIVAL = "CASE WHEN i <= 20 THEN 'rare' ELSE 'p' || (i % 300) END"
_FILLERS = {
    "poker": f"""INSERT INTO games SELECT i, 'r', 1, 0, 0, 0, 0,
        json_array(json_set(:seat, '$.player', 'busy'), json_set(:seat, '$.player', {_RIVAL})),
        json_object('busy', 0, {_RIVAL}, 0), 0, 'original' FROM n""",
    "arena": f"""INSERT INTO matches
        SELECT i, 'busy', {_RIVAL}, '{{}}', 0, 0, 'finished', 2, 0, 1, 0 FROM n""",
}


def players(scale: float) -> Iterator[Row]:
    """Each has the two websockets of a real page, and bets within two seconds."""
    waits: list[float] = []

    async def watch(port: int, room: str) -> None:
        async with trio_websocket.open_websocket(
            "localhost", port, f"/ws/poker/{room}", use_ssl=False
        ) as feed:
            while True:
                await feed.get_message()

    async def play(port: int, room: str) -> None:
        path = f"/play/poker?key={random.getrandbits(128)}"
        async with trio_websocket.open_websocket("localhost", port, path, use_ssl=False) as game:
            for line in ("HELLO", f"CREATE_ROOM {room} 10", f"JOIN_ROOM {room}"):
                await game.send_message(line)
            while True:
                if not str(await game.get_message()).startswith("GAME STARTED"):
                    continue
                await trio.sleep(random.uniform(0.2, 2))
                asked = time.perf_counter()
                await game.send_message(f"BET {room} 10")
                while await game.get_message() != "OK":
                    pass
                waits.append(time.perf_counter() - asked)

    async def crowd(port: int) -> None:
        async with trio.open_nursery() as nursery:
            for job in (play, watch):
                for number in range(ROOMS * SEATS):
                    nursery.start_soon(job, port, f"r{number // SEATS}")
                    await trio.sleep(0.01)
            waits.clear()
            await trio.sleep(WINDOW * scale)
            nursery.cancel_scope.cancel()

    with start_server("poker", "--web", 0, "--play") as server:
        trio.run(crowd, server.port("web"))
    detail = f"{len(waits):,} bets, median {1000 * statistics.median(waits):.1f} ms"
    slow = 1000 * statistics.quantiles(waits, n=100)[98]
    yield Row("Answer to a bet, 300 browsers, 99th percentile", slow, 50, "ms", detail)


def history(scale: float) -> Iterator[Row]:
    for game, listing in (("poker", "games"), ("arena", "matches")):
        few, many = (_page_times(game, listing, count) for count in (1000, int(1e6 * scale)))
        for name in few:
            detail = f"{1000 * few[name]:.1f} ms, then {1000 * many[name]:.1f} ms"
            yield Row(
                f"{game}: page of '{name}', long history",
                many[name] / few[name],
                MAX_SLOWDOWN,
                "×",
                detail,
            )


def _page_times(game: str, listing: str, count: int) -> dict[str, float]:
    def seconds(port: int, name: str) -> float:
        began = time.perf_counter()
        for route in (f"players?name={name}", f"{listing}?limit=20&player={name}"):
            with urllib.request.urlopen(f"http://localhost:{port}/api/{game}/{route}") as answer:
                answer.read()
        return time.perf_counter() - began

    with tempfile.TemporaryDirectory() as folder:
        path, seat = str(Path(folder, "records.db")), json.dumps(_SEAT | {"bet_ms": 0})
        with open_for_writing(path, POKER_SCHEMA if game == "poker" else ARENA_SCHEMA) as db:
            db.execute(f"{_COUNT} {_FILLERS[game]}", {"count": count, "seat": seat})
        with start_server(game, "--web", 0, "--db", path) as server:
            port, names = server.port("web"), ("busy", "rare", "nobody")
            return {
                name: statistics.median(seconds(port, name) for _ in range(21)) for name in names
            }
