"""A round robin of instant Python bots, killed and resumed halfway, against only starting them.

    python scripts/bench/tournament.py [--bots 60] [--sandbox auto] [--jobs N]

The yardstick starts the same program twice for each match, as many at once as the tournament has
jobs, with no sandbox and no server: it imports its modules and exits. It runs before, between
and after the halves, since a machine's speed drifts. The exit status is 1 if a target is missed or
a match is not there once.
"""

import csv
import json
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import click
import psutil

from gamehall.launch.cores import default_jobs
from targets import MEMORY_ALLOWANCE, RATIO_ALLOWANCE

# Release 2 took 2.0 times as long as the yardstick, and its runner had 108 MB.
MAX_RATIO = 2.0 * RATIO_ALLOWANCE
MAX_MEGABYTES = 108 * MEMORY_ALLOWANCE

BOT = """
import json, random, socket, sys

if sys.argv[1:]:
    sys.exit()
server = socket.create_connection(("localhost", 10000))
while (message := json.loads(server.recv(512)))["cmd"] != "over":
    answer = {"status": "OK"}
    if message["cmd"] == "init":
        size = message["K"]
    elif message["cmd"] == "start":
        me, other = tuple(message["coords"]), tuple(message["op_coords"])
        free = {(row, column) for row in range(size) for column in range(size)}
    else:
        if message["move"]:
            other = tuple(message["move"])
            free.remove(tuple(message["exclude"]))
        near = {(me[0] + i, me[1] + j) for i in (-1, 0, 1) for j in (-1, 0, 1)}
        me = random.choice(list(near & free - {me, other}))
        free.remove(exclusion := random.choice(list(free - {me, other})))
        answer = {"move": me, "exclude": exclusion}
    server.sendall(json.dumps(answer).encode())
"""


def time_starts(program: Path, count: int, jobs: int) -> float:
    def start(_: int) -> None:
        subprocess.run([sys.executable, program, "exit"], check=True)

    began = time.perf_counter()
    with ThreadPoolExecutor(jobs) as pool:
        list(pool.map(start, range(count)))
    return time.perf_counter() - began


def run_tournament(command: list[str], log: Path, kill_after: int | None) -> tuple[float, float]:
    """Seconds, and the runner's peak memory in megabytes."""
    began, peak, ended = time.perf_counter(), 0, 0
    with log.open("wb") as sink, log.open("rb") as lines:
        runner = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=sink)
        while runner.poll() is None:
            peak = max(peak, runner.memory_info().rss)
            ended += lines.read().count(b'"match ended"')
            if kill_after is not None and ended >= kill_after:
                runner.kill()
            time.sleep(0.05)
    if (runner.returncode == 0) != (kill_after is None):
        raise click.ClickException(f"The runner ended with {runner.returncode}:\n{log.read_text()}")
    return time.perf_counter() - began, peak / 1e6


def check_matches(out: Path, expected: int) -> None:
    with (out / "matches.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    pairs = {frozenset((row["player1"], row["player2"])) for row in rows}
    if not len(rows) == len(pairs) == expected:
        raise click.ClickException(f"{len(rows)} rows for {len(pairs)} of {expected} pairs.")
    if faulty := [row for row in rows if row["faults1"] or row["faults2"]]:
        raise click.ClickException(f"{len(faulty)} matches have faults, such as {faulty[0]}.")


@click.command(help=__doc__)
@click.option("--bots", default=60, type=click.IntRange(4))
@click.option("--sandbox", default="auto", type=click.Choice(["auto", "bwrap", "none"]))
@click.option("--jobs", default=default_jobs(), type=click.IntRange(1))
def main(bots: int, sandbox: str, jobs: int) -> None:
    matches = bots * (bots - 1) // 2
    with tempfile.TemporaryDirectory() as scratch:
        folder, out, log = (Path(scratch, name) for name in ("bots", "out", "log"))
        for number in range(bots):
            program = folder / f"bot{number}" / "bot.py"
            program.parent.mkdir(parents=True)
            program.write_text(BOT)
        command = [sys.executable, "-m", "arena", "tournament", str(folder), "--out", str(out)]
        command += ["--sandbox", sandbox, "--jobs", str(jobs)]
        starts = time_starts(program, matches // 2, jobs)
        runs = [run_tournament(command, log, matches // 2)]
        starts += time_starts(program, 2 * matches - 2 * (matches // 2), jobs)
        runs.append(run_tournament(command, log, None))
        starts += time_starts(program, matches // 2, jobs)
        check_matches(out, matches)
    seconds, megabytes = sum(run[0] for run in runs), max(run[1] for run in runs)
    figures = {"tournament_s": seconds, "starts_s": starts, "ratio": seconds / starts}
    rounded = {name: round(value, 2) for name, value in figures.items()}
    setup = {"bots": bots, "matches": matches, "sandbox": sandbox, "jobs": jobs}
    print(json.dumps({**setup, **rounded, "runner_mb": round(megabytes)}))
    sys.exit(seconds > MAX_RATIO * starts or megabytes > MAX_MEGABYTES)


if __name__ == "__main__":
    main()
