"""Server CPU for each turn and each bet, against the floor."""

import contextlib
import functools
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from clients import EchoClient, IsolaBot, PokerPlayer
from harness import Client, Load, Row, under_load
from targets import RATIO_ALLOWANCE

TABLES = 200
REPEATS = 3
WARM_UP = 1.5
SLICE, SLICES = 0.4, 20

# The figures of release 2.
TURN_IN_FLOORS = 5.5
BET_IN_FLOORS = 9.1
GROWTH_WITH_TABLES = 1.03
HELP_IN_IMPORTS = 1.2

Maker = Callable[[Load, int], Client]


def costs(contenders: Sequence[tuple[str, int, Maker]], scale: float) -> list[float]:
    """For each server, microseconds of CPU for each message that a client answers.

    The servers take turns in short slices, so that the machine's moods hit them all alike.
    """
    with contextlib.ExitStack() as stack:
        runs = []
        for program, clients, make in contenders:
            flags = ["--pause", "0"] if program == "poker" else []
            server, load = stack.enter_context(under_load(program, *flags))
            load.add(clients, functools.partial(make, load))
            load.run_for(WARM_UP * scale)
            runs.append((server, load))
        before = [(server.cpu(), load.done) for server, load in runs]
        for _ in range(max(1, round(SLICES * scale))):
            for _, load in runs:
                load.run_for(SLICE)
        if dropped := sum(load.dropped for _, load in runs):
            raise RuntimeError(f"{dropped} clients were dropped")
        return [
            (server.cpu() - cpu) / (load.done - done) * 1e6
            for (server, load), (cpu, done) in zip(runs, before, strict=True)
        ]


def _rows(program: str, seats: int, make: Maker, target: float, scale: float) -> Iterator[Row]:
    unit, tables = ("turn", "matches") if program == "arena" else ("bet", "rooms")
    contenders: list[tuple[str, int, Maker]] = [
        ("floor", 2 * TABLES, lambda load, _: EchoClient(load)),
        (program, seats * TABLES, make),
        (program, seats * TABLES * 10, make),
    ]
    runs = [costs(contenders, scale) for _ in range(REPEATS)]
    floor, usual, crowded = map(statistics.median, zip(*runs, strict=True))
    ratios = sorted(each[1] / each[0] for each in runs)
    detail = f"{usual:.1f} µs against {floor:.1f} µs; runs from {ratios[0]:.2f} to {ratios[-1]:.2f}"
    yield Row(
        f"CPU a {unit}, {TABLES} {tables}", statistics.median(ratios), target, "× floor", detail
    )
    growth = statistics.median(each[2] / each[1] for each in runs)
    most = GROWTH_WITH_TABLES * RATIO_ALLOWANCE
    yield Row(f"CPU a {unit}, {TABLES * 10} {tables}", growth, most, "× that", f"{crowded:.1f} µs")


def turns(scale: float) -> Iterator[Row]:
    target = TURN_IN_FLOORS * RATIO_ALLOWANCE
    return _rows("arena", 2, lambda load, _: IsolaBot(load), target, scale)


def bets(scale: float) -> Iterator[Row]:
    target = BET_IN_FLOORS * RATIO_ALLOWANCE
    return _rows("poker", 6, lambda load, number: PokerPlayer(load, number // 6), target, scale)


def start_up(scale: float) -> Iterator[Row]:
    def seconds(*command: str) -> float:
        started = time.perf_counter()
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        return time.perf_counter() - started

    arena = str(Path(sys.executable).with_name("arena"))
    ratios = [
        seconds(arena, "--help") / seconds(sys.executable, "-c", "import click")
        for _ in range(max(3, round(21 * scale)))
    ]
    target = HELP_IN_IMPORTS * RATIO_ALLOWANCE
    yield Row("arena --help", statistics.median(ratios), target, "× import click")
