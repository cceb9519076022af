"""What points cost, beside release 2: `python scripts/bench/points.py [PART]...`.

It needs the project's git history. It exits with 1 if a figure misses its target.
"""

import csv
import functools
import io
import json
import os
import random
import statistics
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import click

from harness import Row, print_rows

ROOT = Path(__file__).parents[2]
RELEASE_2 = "d7832f8"
STUDENTS = 60
LEVELS = {"random": 0, "greedy": 800, "search": 1600}
CLASS_POINTS = 20

# A bot plays a built-in level's turn this often, and otherwise a turn of the level below.
_BLENDS = [("greedy", share) for share in (0, 0.5, 0.9, 1)] + [
    ("search", share) for share in (0.2, 0.5, 0.8, 1)
]
_BOT = """import random

import arena
from arena.bots.levels import make_strategy

LOWER, UPPER = make_strategy({lower!r}), make_strategy({upper!r}, nodes=5000)


def choose_turn(position):
    with open({tally!r}, "a") as tally:
        tally.write(".")
    return (UPPER if random.random() < {share} else LOWER)(position)


arena.run_bot(choose_turn)
"""


class Release(NamedTuple):
    driver: str  # The module that simulates a semester on it.
    environment: dict[str, str]


def both_releases(folder: Path) -> tuple[Release, Release]:
    """Release 2, which is installed into `folder`, and the working tree."""
    archive = subprocess.check_output(["git", "archive", RELEASE_2], cwd=ROOT)
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(folder / "source")
    command = [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--no-build-isolation"]
    subprocess.run([*command, "--target", folder / "installed", folder / "source"], check=True)
    environment = dict(os.environ, OPENBLAS_NUM_THREADS="1")
    return (
        Release(
            "tests.support.simulated_semester_release_2",
            environment | {"PYTHONPATH": str(folder / "installed")},
        ),
        Release("tests.support.simulated_semester", environment),
    )


class Semester(NamedTuple):
    rounds: dict[str, int]  # That each step has asked of students' bots.
    class_error: float  # The mean distance of the points for the class from the true ones.
    wrong_levels: int  # Passed by a bot that is no stronger, or failed with a lead of 150 Elo.


def uploads_of_a_class(seed: int) -> list[list[int]]:
    """Three versions of everybody's bot, by their strength. No two are equally strong."""
    dice = random.Random(seed)
    finals = [dice.gauss(1100, 400) for _ in range(STUDENTS)]
    taken: set[int] = set()

    def version(mean: float, spread: float) -> int:
        strength = round(dice.gauss(mean, spread))
        while strength in taken:
            strength += 1
        taken.add(strength)
        return strength

    steps = [(-500, 200), (-200, 100), (0, 0)]
    return [[version(final + gap, spread) for final in finals] for gap, spread in steps]


def simulate(release: Release, uploads: Sequence[Sequence[int]]) -> Semester:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        subprocess.run(
            [sys.executable, "-m", release.driver, folder, folder / "rounds.json"],
            input=json.dumps(uploads).encode(),
            stdout=subprocess.DEVNULL,
            cwd=ROOT,
            env=release.environment,
            check=True,
        )
        rounds = json.loads((folder / "rounds.json").read_text())
        with (folder / "results/arena/grades.csv").open(encoding="utf-8-sig") as file:
            grades = {uploads[-1][int(row["name"][1:])]: row for row in csv.DictReader(file)}
    shares = {
        own: statistics.mean(1 / (1 + 10 ** ((other - own) / 400)) for other in grades)
        for own in grades
    }
    errors = [
        abs(float(row["class"]) - CLASS_POINTS * shares[own] / max(shares.values()))
        for own, row in grades.items()
    ]
    wrong_levels = sum(
        own <= elo if float(row[level]) else own >= elo + 150
        for own, row in grades.items()
        for level, elo in LEVELS.items()
    )
    return Semester(rounds, statistics.mean(errors), wrong_levels)


def simulated_classes(releases: tuple[Release, Release], classes: int) -> Iterator[Row]:
    uploads = [uploads_of_a_class(seed) for seed in range(classes)]
    old, new = ([simulate(release, each) for each in uploads] for release in releases)
    for step, measure, target in [
        ("levels", "The levels, simulated", 65),
        ("all", "A class with three versions each", 35),
        ("grading", "The final grading", 10),
    ]:
        before, now = (sum(each.rounds[step] for each in runs) / classes for runs in (old, new))
        yield Row(measure, 100 * now / before, target, "%", f"{now:,.0f} rounds for {before:,.0f}")
    before, now = (statistics.mean(each.class_error for each in runs) for runs in (old, new))
    wrong = [sum(each.wrong_levels for each in runs) for runs in (old, new)]
    detail = f"{now:.2f} points for {before:.2f}; {wrong[1]} wrong levels for {wrong[0]}"
    yield Row("The error of the points for the class", now / before, 1.25, "×", detail)


def real_turns(release: Release) -> int:
    """Of all bots against the levels. A first run takes the checker's turns out of the count."""
    with tempfile.TemporaryDirectory() as name:
        folder, tally = Path(name), Path(name, "tally")
        for number, (upper, share) in enumerate(_BLENDS):
            lower = "random" if upper == "greedy" else "greedy"
            source = _BOT.format(lower=lower, upper=upper, share=share, tally=str(tally))
            (own := folder / "bots" / f"bot{number}").mkdir(parents=True)
            (own / "bot.py").write_text(source)
        for levels in ("", "".join(f"{level} = 10\n" for level in LEVELS)):
            tally.write_text("")
            (folder / "rubric.toml").write_text(f"[points]\nprotocol = 40\n{levels}")
            command = [sys.executable, "-m", "arena", "grade", "bots", "--rubric", "rubric.toml"]
            command += ["--out", "out", "--sandbox", "none", "--log-level", "error"]
            subprocess.run(
                command, cwd=folder, env=release.environment, stdout=subprocess.DEVNULL, check=True
            )
        return tally.stat().st_size


def real_levels(releases: tuple[Release, Release]) -> Iterator[Row]:
    before, now = (real_turns(release) / len(_BLENDS) for release in releases)
    detail = f"{now:,.0f} turns of a bot for {before:,.0f}"
    yield Row("The levels, with real bots", 100 * now / before, 65, "%", detail)


def cpu_seconds(students: int) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as name:
        command = [sys.executable, "-m", "tests.support.large_course", name, str(students)]
        environment = dict(os.environ, OPENBLAS_NUM_THREADS="1")
        subprocess.run(command, cwd=ROOT, env=environment, stdout=subprocess.DEVNULL, check=True)
        return dict(json.loads(Path(name, "costs.json").read_text()))


def growth() -> Iterator[Row]:
    small, large = cpu_seconds(300), cpu_seconds(3000)
    for work in small:
        detail = f"{1000 * large[work]:,.0f} ms for {1000 * small[work]:,.0f}"
        yield Row(work, large[work] / small[work], 12, "×", detail)


@click.command(help=__doc__)
@click.argument("parts", nargs=-1, type=click.Choice(["class", "levels", "growth"]))
@click.option("--classes", default=3, help="How many classes to simulate.")
def main(parts: tuple[str, ...], classes: int) -> None:
    with tempfile.TemporaryDirectory() as name:
        releases = functools.cache(lambda: both_releases(Path(name)))
        rows_of = {
            "class": lambda: simulated_classes(releases(), classes),
            "levels": lambda: real_levels(releases()),
            "growth": growth,
        }
        all_hold = print_rows(row for part in parts or rows_of for row in rows_of[part]())
    sys.exit(0 if all_hold else 1)


if __name__ == "__main__":
    main()
