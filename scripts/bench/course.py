"""A course site at its busiest: `python scripts/bench/course.py`. It exits with 1 after a miss.

First a class of 60 is on the ladder, and a new bot joins. Then 300 students upload within the last
minute before the deadline, and each keeps her pages open, while the ladder plays on. Every third
bot thinks for half of its time and has no bank, so a late referee would show as a time loss.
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

KIT = (Path(arena.__file__).with_name("starters") / "python" / "bot.py").read_text("utf-8")
MINUTE, MOVE_TIME = 60, 0.1
_COURSE = f"""
[assignments.arena]
deadline = {{deadline}}
[assignments.arena.settings]
size = 5
move_time = {MOVE_TIME}
bank = 0
"""


def source(number: int, *, thinks: bool) -> bytes:
    wait = f"    __import__('time').sleep({MOVE_TIME / 2})\n" * thinks
    heading = "def answer_move(board, message):\n"
    return f"{KIT.replace(heading, heading + wait)}# {number}\n".encode()


def gamehall(*words: object) -> list[str]:
    return [sys.executable, "-m", "gamehall", *map(str, words)]


@contextlib.contextmanager
def serving(folder: Path, deadline: float) -> Iterator[str]:
    """It ends with `kill -9`."""
    text = _COURSE.format(deadline=datetime.fromtimestamp(deadline, UTC).isoformat())
    (folder / "course.toml").write_text(text)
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
    seconds, content = [], source(1000 + number, thinks=number % 3 == 0)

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


@click.command(help=__doc__)
@click.option("--drain", is_flag=True, help="Also wait until all 300 are checked.")
def main(drain: bool) -> None:
    with tempfile.TemporaryDirectory() as name, contextlib.ExitStack() as stack:
        folder, people = Path(name, "course"), Path(name, "class.csv")
        people.write_text("name,email\n" + "".join(f"S{n},{n}@example.org\n" for n in range(300)))
        subprocess.run(gamehall("init", folder), check=True, capture_output=True)
        links = subprocess.check_output(gamehall("enrol", folder, people), text=True)
        tokens = [row["link"].split("/")[-1] for row in csv.DictReader(io.StringIO(links))]
        db = stack.enter_context(contextlib.closing(sqlite3.connect(folder / "course.db")))

        def count(rows: str, *values: object) -> int:
            return int(db.execute(f"SELECT count(*) FROM {rows}", values).fetchone()[0])

        def upload(number: int, *, thinks: bool) -> int:
            client = CourseClient(f"{url}/sign-in/{tokens[number]}")
            return int(client.submit("arena", "bot.py", source(number, thinks=thinks))["id"])

        unchecked = "versions WHERE status IN ('queued', 'checking')"
        with serving(folder, time.time() + 3600) as url:
            for number in range(59):
                upload(number, thinks=number % 3 == 0)
            wait_until(lambda: not count(unchecked))
            new = upload(59, thinks=False)
            checked = wait_until(lambda: not count(unchecked))
            rated = checked + wait_until(lambda: count("ratings WHERE version = ?", new))
            placed = rated + wait_until(
                lambda: count("ratings WHERE version = ? AND matches > 7", new)
            )
        click.echo(
            f"A new bot: checked in {checked:.0f} s, rated in {rated:.0f}, placed in {placed:.0f}"
        )
        deadline = time.time() + MINUTE + 10
        with serving(folder, deadline) as url, ThreadPoolExecutor(len(tokens)) as pool:
            found = list(
                pool.map(lambda n: student(url, tokens[n], n, deadline), range(len(tokens)))
            )
        played = count("matches WHERE time > ?", deadline - MINUTE)
        with serving(folder, deadline):
            drained = wait_until(lambda: not (drain and count(unchecked)))
        kept = dict(db.execute("SELECT version, content FROM contents"))
        lost = sum(
            hashlib.sha256(kept.get(receipt["id"], b"")).hexdigest() != receipt["sent"]
            or receipt["late"]
            for receipt, _ in found
        )
        times = [each for _, seconds in found for each in seconds]
        slow = statistics.quantiles(times, n=20)[-1]
        faults = count("matches WHERE fault1 || fault2 != ''") + count(
            "versions WHERE status = 'failed'"
        )
        click.echo(
            f"{len(found)} uploads, {lost} lost or late after kill -9. {len(times):,} pages, "
            f"{1000 * slow:.0f} ms at the 95th percentile. {played} ladder matches meanwhile. "
            f"{faults} faults in {count('matches')} matches and "
            f"{count('versions') - count(unchecked)} checks."
            + f" Drained in {drained:.0f} s."
            * drain
        )
    sys.exit(bool(lost or faults or not played or slow > 0.2 or rated > MINUTE))


if __name__ == "__main__":
    main()
