"""Memory: for each connection held, and over a long run with faults."""

import time
from collections.abc import Callable, Iterator

from clients import IsolaBot, PokerPlayer
from harness import Client, Load, Row, Server, under_load
from targets import MEMORY_ALLOWANCE

HUMAN_PACE = 0.9  # Seconds to a turn on average, so that the standard clock is never used up.
BET_PACE = 10.0
SETTLING_TIME = 5
FLAT = 100 * (MEMORY_ALLOWANCE - 1)  # Per cent of growth that is no leak.
KILOBYTES_EACH = {"arena": 7.6, "poker": 6.8}  # The figures of release 2.


def held_connections(scale: float) -> Iterator[Row]:
    yield from _hold("arena", lambda load, _: IsolaBot(load, pace=HUMAN_PACE), scale)
    yield from _hold("poker", lambda load, n: PokerPlayer(load, n // 6, pace=BET_PACE), scale)


def _hold(program: str, make: Callable[[Load, int], Client], scale: float) -> Iterator[Row]:
    count = round(10_000 * scale)
    with under_load(program) as (server, load):
        idle = peak = server.memory()
        load.add(count, lambda number: make(load, number))
        for _ in range(round(70 * scale)):  # Long enough for whole matches and games.
            load.run_for(1)
            peak = max(peak, server.memory())
        dropped = load.dropped + sum(entry["event"] == "client dropped" for entry in server.log())
    each = (peak - idle) / count / 1000
    target = KILOBYTES_EACH[program] * MEMORY_ALLOWANCE
    yield Row(f"{program}: peak memory, {count:,} connections", each, target, "KB each")
    yield Row(f"{program}: connections dropped", dropped, 0, "clients", f"{load.done:,} answers")


def soak(scale: float) -> Iterator[Row]:
    total = round(100_000 * scale)
    with under_load("arena") as (server, load):
        load.add(400, lambda _: IsolaBot(load, fault_rate=0.02))
        yield from _growth("matches", total, lambda: load.finished // 2, server, load)
    with under_load("poker", "--pause", 0) as (server, load):
        load.add(1200, lambda number: PokerPlayer(load, number // 6, fault_rate=0.05))
        yield from _growth("games", total, lambda: load.done // 6, server, load)


def _growth(
    what: str, total: int, played: Callable[[], int], server: Server, load: Load
) -> Iterator[Row]:
    """Memory from the end of the first fifth on, and descriptors once all clients have left."""

    def memory_at(count: int) -> int:
        load.run_until(lambda: played() >= count)
        return server.memory()

    before, after = memory_at(total // 5), memory_at(total)
    detail = f"{before / 1e6:.1f} to {after / 1e6:.1f} MB"
    yield Row(f"Memory growth over {total:,} {what}", (after / before - 1) * 100, FLAT, "%", detail)
    load.close()
    time.sleep(SETTLING_TIME)
    left = server.process.num_fds() - server.idle_descriptors
    yield Row(f"Descriptors left after {total:,} {what}", left, 0, "files")
