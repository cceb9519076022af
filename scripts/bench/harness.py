"""Starting a server, and driving many clients against it from this process."""

import contextlib
import dataclasses
import heapq
import itertools
import json
import os
import select
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click
import psutil

from gamehall.cli.output import print_json
from gamehall.system import raise_descriptor_limit

START_TIMEOUT = 60
LONGEST_RUN = 3600
_CORES = sorted(os.sched_getaffinity(0))


@dataclass
class Server:
    process: psutil.Process
    folder: Path
    idle_descriptors: int = 0

    def log(self) -> Iterator[dict[str, Any]]:
        with (self.folder / "log").open() as lines:
            yield from (json.loads(line) for line in lines if line.endswith("}\n"))

    def port(self, service: str) -> int:
        deadline = time.monotonic() + START_TIMEOUT
        while time.monotonic() < deadline and self.process.status() != psutil.STATUS_ZOMBIE:
            for entry in self.log():
                if entry["event"] == "listening" and entry["service"] == service:
                    return int(entry["port"])
            time.sleep(0.05)
        raise RuntimeError(f"{service} did not start: {(self.folder / 'log').read_text()}")

    def cpu(self) -> float:
        """Seconds of user and system time, over all its threads."""
        times = self.process.cpu_times()
        return times.user + times.system

    def memory(self) -> int:
        return self.process.memory_info().rss


@contextlib.contextmanager
def start_server(program: str, *flags: object) -> Iterator[Server]:
    """`arena`, `poker` or `floor`, in a new folder that takes its records and its log."""
    if program == "floor":
        arguments = [str(Path(__file__).with_name("floor.py"))]
    else:
        arguments = ["-m", program, "serve", "--port", "0", *map(str, flags)]
    with (
        tempfile.TemporaryDirectory(prefix="gamehall-bench-") as folder,
        Path(folder, "log").open("wb") as log,
        subprocess.Popen([sys.executable, *arguments], cwd=folder, stderr=log) as process,
    ):
        try:
            # Left alone, the kernel draws both onto one core, where they only take turns.
            os.sched_setaffinity(process.pid, _CORES[:1])
            os.sched_setaffinity(0, _CORES[1:] or _CORES)
            yield Server(psutil.Process(process.pid), Path(folder))
        finally:
            process.kill()


class Client:
    """One connection of a `Load`."""

    def __init__(self, load: "Load") -> None:
        self.load = load
        self.socket = socket.socket()
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.prepare()
        # Sources spread over 127/8, or closed connections would use up the port numbers.
        self.socket.bind((f"127.0.1.{1 + next(load.serials) % 200}", 0))
        self.socket.connect(("127.0.0.1", load.port))
        load.clients[self.socket.fileno()] = self
        load.epoll.register(self.socket, select.EPOLLIN)

    def prepare(self) -> None:
        """Set socket options before connecting."""

    def readable(self) -> None:
        raise NotImplementedError

    def send_after(self, delay: float, data: bytes) -> None:
        def send() -> None:
            if self.socket.fileno() != -1:
                self.socket.send(data)

        self.load.after(delay, send)

    def close(self) -> None:
        del self.load.clients[self.socket.fileno()]
        self.socket.close()


class Load:
    """An epoll loop over scripted clients. They count their work in `done`."""

    def __init__(self, port: int) -> None:
        raise_descriptor_limit(20_000)
        self.port = port
        self.epoll = select.epoll()
        self.clients: dict[int, Client] = {}
        self.serials = itertools.count(os.getpid())
        self.done = self.finished = self.dropped = 0
        self._timers: list[tuple[float, int, Callable[[], object]]] = []

    def after(self, delay: float, action: Callable[[], object]) -> None:
        heapq.heappush(self._timers, (time.monotonic() + delay, next(self.serials), action))

    def add(self, count: int, make: Callable[[int], Client]) -> None:
        """Connect `count` clients, serving those that are in already."""
        for number in range(count):
            make(number)
            if number % 50 == 49:
                self.step(0)

    def step(self, timeout: float, most: int = -1) -> None:
        for descriptor, _ in self.epoll.poll(timeout, most):
            if client := self.clients.get(descriptor):
                client.readable()
        now = time.monotonic()
        while self._timers and self._timers[0][0] <= now:
            heapq.heappop(self._timers)[2]()

    def run_for(self, seconds: float) -> None:
        end = time.monotonic() + seconds
        self.run_until(lambda: time.monotonic() >= end)

    def run_until(self, condition: Callable[[], bool]) -> None:
        deadline = time.monotonic() + LONGEST_RUN
        while not condition():
            if time.monotonic() > deadline:
                raise RuntimeError("the run did not end")
            self.step(0.001 if self._timers else 0.05)

    def close(self) -> None:
        for client in list(self.clients.values()):
            client.close()
        self.epoll.close()


@contextlib.contextmanager
def under_load(program: str, *flags: object) -> Iterator[tuple[Server, Load]]:
    # The server goes first, so that it never sees thousands of clients leave.
    with contextlib.ExitStack() as later, start_server(program, *flags) as server:
        port = server.port(program)
        server.idle_descriptors = server.process.num_fds()
        yield server, later.enter_context(contextlib.closing(Load(port)))


@dataclass
class Row:
    measure: str
    value: float
    target: float  # The most that is allowed.
    unit: str
    detail: str = ""

    @property
    def holds(self) -> bool:
        return self.value <= self.target


def print_rows(rows: Iterable[Row], *, as_json: bool = False) -> bool:
    """Returns whether all of them hold."""
    all_hold = True
    for row in rows:
        all_hold &= row.holds
        if as_json:
            print_json(dataclasses.asdict(row) | {"holds": row.holds})
            continue
        figure = f"{row.value:.3g} {row.unit} (at most {row.target:.3g})"
        verdict = "ok  " if row.holds else "MISS"
        click.echo(f"{verdict} {row.measure:44} {figure:36} {row.detail}")
    return all_hold
