"""Fairness: what the server charged, against what each bot measured for itself."""

import contextlib
import math
import random
import statistics
import threading
import time
from collections.abc import Iterator

from arena.match.results import FaultKind
from arena.records import matches as records
from clients import TimedBot, TimedLoad
from gamehall.storage.files import open_for_reading
from harness import Row, Server, start_server

MOVE_TIME = 0.05


def _verdicts(server: Server, load: TimedLoad) -> Iterator[tuple[float | None, float]]:
    """For each answer, what was charged (`None` for a time loss) and what it truly took."""
    with open_for_reading(str(server.folder / "arena.db"), records.SCHEMA) as db:
        for match in records.all_matches(db):
            if match.status != "finished":
                continue
            true_times = [iter(load.true_times[name]) for name in match.players]
            for record in records.rounds_of(db, match.id):
                for played, charged in enumerate(record.think_times):
                    yield charged, next(true_times[record.mover(played) - 1])
                for fault in record.faults:
                    if fault.kind is not FaultKind.TIME:
                        raise RuntimeError(f"unexpected fault: {fault}")
                    # When the load stops, its bots leave their last move unanswered.
                    yield None, next(true_times[fault.player - 1], math.inf)


def overcharge(scale: float) -> Iterator[Row]:
    with (
        start_server("arena") as server,
        contextlib.closing(TimedLoad(server.port("arena"))) as load,
    ):
        load.add(2000, lambda _: TimedBot(load))
        cpu, started = server.cpu(), time.monotonic()
        load.run_until(lambda: load.finished >= 10_000 * scale)
        busy = (server.cpu() - cpu) / (time.monotonic() - started)
        excess = [
            charged - true for charged, true in _verdicts(server, load) if charged is not None
        ]
    worst = statistics.quantiles(excess, n=100)[-1] * 1000
    detail = f"{len(excess):,} turns, at most {max(excess) * 1000:.3f} ms; server {busy:.0%} busy"
    yield Row("Think time overcharged, 99th percentile", worst, 1, "ms", detail)


@contextlib.contextmanager
def _paused_now_and_then(server: Server) -> Iterator[list[float]]:
    pauses: list[float] = []
    stop = threading.Event()

    def keep_pausing() -> None:
        while not stop.wait(random.uniform(0.2, 1)):
            server.process.suspend()
            pauses.append(random.uniform(0.06, 0.3))
            time.sleep(pauses[-1])
            server.process.resume()

    thread = threading.Thread(target=keep_pausing)
    thread.start()
    try:
        yield pauses
    finally:
        stop.set()
        thread.join()


def false_time_losses(scale: float) -> Iterator[Row]:
    with (
        start_server("arena", "--move-time", MOVE_TIME, "--bank", 0) as server,
        contextlib.closing(TimedLoad(server.port("arena"))) as load,
    ):
        load.add(400, lambda _: TimedBot(load))
        with _paused_now_and_then(server) as pauses:
            load.run_until(lambda: load.finished >= 20_000 * scale)  # Two bots, two rounds.
        losses = [true for charged, true in _verdicts(server, load) if charged is None]
    false = sum(true <= MOVE_TIME for true in losses)
    detail = f"{load.finished:,} rounds, {len(pauses)} pauses, {len(losses) - false} true losses"
    yield Row("False time losses", false, 0, "rounds", detail)
