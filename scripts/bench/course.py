"""A course site, idle and at its busiest: `python scripts/bench/course.py [PART]...`.

`alone` uploads one bot that thinks for most of its second. In `deadline`, 300 students upload
within the last minute, and each keeps her pages open. Every third of those bots thinks for half of
its time and has no bank, so a late referee would show as a time loss. It exits with 1 after a miss.
"""

import contextlib
import csv
import hashlib
import io
import json
import random
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import click

import arena
from gamehall.course.client import CourseClient
from harness import Row, print_rows

KIT = (Path(arena.__file__).with_name("starters") / "python" / "bot.py").read_text("utf-8")
MINUTE, MOVE_TIME = 60, 0.1
THINKING_TIME = 0.85  # Of the bot that is alone, which has the usual board and clock.
_QUICK_SETTINGS = f"settings = {{size = 5, move_time = {MOVE_TIME}, bank = 0}}"


def source(number: int, *, thinks: float) -> bytes:
    heading = "def answer_move(board, message):\n"
    wait = f"    __import__('time').sleep({thinks})\n"
    return f"{KIT.replace(heading, heading + wait)}# {number}\n".encode()


def gamehall(*words: object) -> list[str]:
    return [sys.executable, "-m", "gamehall", *map(str, words)]


@contextlib.contextmanager
def serving(folder: Path, deadline: float, settings: str = "") -> Iterator[str]:
    """It ends with `kill -9`."""
    moment = datetime.fromtimestamp(deadline, UTC).isoformat()
    (folder / "course.toml").write_text(f"[assignments.arena]\ndeadline = {moment}\n{settings}")
    with (
        (folder.parent / "log").open("w") as log,
        subprocess.Popen(gamehall("serve", folder, "--port", 0), stderr=log) as server,
    ):
        try:
            wait_until(lambda: "\n" in Path(log.name).read_text())
            yield f"http://localhost:{json.loads(Path(log.name).read_text().splitlines()[0])['port']}"
        finally:
            server.kill()


def wait_until(condition: Callable[[], object], patience: float = 3600) -> float:
    began = time.monotonic()
    while not condition():
        if time.monotonic() > began + patience:
            raise click.ClickException("The site made no progress.")
        time.sleep(0.2)
    return time.monotonic() - began


def student(url: str, token: str, number: int, deadline: float) -> tuple[Any, list[float]]:
    """Her receipt, and the seconds that each page took. She looks every five seconds."""
    seconds, content = [], source(number, thinks=0 if number % 3 else MOVE_TIME / 2)

    def look(path: str) -> None:
        began = time.monotonic()
        request = urllib.request.Request(url + path, headers={"Authorization": f"Bearer {token}"})
        with urllib.request.urlopen(request, timeout=MINUTE) as page:
            page.read()
        seconds.append(time.monotonic() - began)

    time.sleep(max(0, deadline - random.Random(number).uniform(1, MINUTE) - time.time()))
    look("/assignments/arena")
    receipt = CourseClient(f"{url}/sign-in/{token}").submit("arena", "bot.py", content)
    look(f"/submissions/{receipt['id']}")
    look("/assignments/arena/ladder")
    while time.time() < deadline + 5:
        time.sleep(5)
        look(f"/submissions/{receipt['id']}")
    return receipt | {"sent": hashlib.sha256(content).hexdigest()}, seconds


@contextlib.contextmanager
def new_course(students: int) -> Iterator[tuple[Path, list[str]]]:
    """Its folder, and the students' tokens."""
    with tempfile.TemporaryDirectory() as name:
        folder, people = Path(name, "course"), Path(name, "class.csv")
        rows = "".join(f"S{n},{n}@example.org\n" for n in range(students))
        people.write_text(f"name,email\n{rows}")
        subprocess.run(gamehall("init", folder), check=True, capture_output=True)
        links = subprocess.check_output(gamehall("enrol", folder, people), text=True)
        yield folder, [row["link"].split("/")[-1] for row in csv.DictReader(io.StringIO(links))]


def alone() -> Iterator[Row]:
    with new_course(1) as (folder, (token,)), serving(folder, time.time() + 3600) as url:
        client = CourseClient(f"{url}/sign-in/{token}")
        version = client.submit("arena", "bot.py", source(0, thinks=THINKING_TIME))["id"]

        def has_findings() -> bool:
            status = client.status(version)
            return bool(status["parts"] or any(status["waiting"]["verdicts"].values()))

        first = wait_until(has_findings)
        checked = first + wait_until(lambda: client.status(version)["status"] == "passed")
        scored = checked + wait_until(lambda: client.status(version)["points"] is not None)
    detail = f"checked after {checked:.0f} s, and all its points after {scored:.0f} s"
    yield Row("The first finding on an idle site", first, 10, "s", detail)


def at_the_deadline(*, drain: bool) -> Iterator[Row]:
    with (
        new_course(300) as (folder, tokens),
        contextlib.closing(sqlite3.connect(folder / "course.db")) as db,
    ):

        def count(*statuses: str) -> int:
            return sum(
                status in statuses for (status,) in db.execute("SELECT status FROM versions")
            )

        deadline = time.time() + MINUTE + 10
        with (
            serving(folder, deadline, _QUICK_SETTINGS) as url,
            ThreadPoolExecutor(len(tokens)) as pool,
        ):
            found = list(
                pool.map(lambda n: student(url, tokens[n], n, deadline), range(len(tokens)))
            )
        with serving(folder, deadline, _QUICK_SETTINGS):
            drained = wait_until(lambda: not (drain and count("queued", "checking")))
        kept = dict(db.execute("SELECT version, content FROM contents"))
        failed, checked = count("failed"), count("passed", "failed")
    lost = sum(
        hashlib.sha256(kept.get(receipt["id"], b"")).hexdigest() != receipt["sent"]
        or receipt["late"]
        for receipt, _ in found
    )
    yield Row("Lost or late after kill -9", lost, 0, "uploads", f"of {len(found)}")
    times = [each for _, seconds in found for each in seconds]
    slow = 1000 * statistics.quantiles(times, n=20)[-1]
    yield Row("A page, 95th percentile", slow, 200, "ms", f"{len(times):,} pages")
    detail = f"of {checked} checked" + f"; the queue was empty after {drained:.0f} s" * drain
    yield Row("Right bots that failed their check", failed, 0, "bots", detail)


@click.command(help=__doc__)
@click.argument("parts", nargs=-1, type=click.Choice(["alone", "deadline"]))
@click.option("--drain", is_flag=True, help="Also wait until all 300 are checked.")
def main(parts: tuple[str, ...], drain: bool) -> None:
    rows_of = {"alone": alone(), "deadline": at_the_deadline(drain=drain)}
    sys.exit(0 if print_rows(row for part in parts or rows_of for row in rows_of[part]) else 1)


if __name__ == "__main__":
    main()
