"""How fair and how costly grading is: `python scripts/bench/grading.py [PART]...`."""

import csv
import io
import itertools
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
import zipfile
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import click

import arena
from arena.check.trials import FURTHER
from gamehall.storage.files import connect_read_only

KITS = Path(arena.__file__).with_name("starters")
SOURCES = {"python": "bot.py", "java": "Bot.java", "cpp": "bot.cpp", "js": "bot.js"}
PARTS = ("growth", "downloads", "spread", "poker-waiting", "poker-repeats")
POKER_PROGRAMS = Path(__file__).parents[2] / "tests" / "fixtures" / "poker_programs"
POKER_SERVERS = {  # Each with the change that makes it keep the full time.
    "threads.py": ("if self.hands and all(", "if False and all("),
    "event_loop.py": ("self.until(self.all_have_bet)", "asyncio.Future()"),
    "server.js": ("if (room.game && !", "if (false && !"),
    "Server.java": ("if (strengths.keySet()", "if (strengths.isEmpty() && strengths.keySet()"),
}


def submission(number: int, *, mixed: bool) -> tuple[str, bytes]:
    """Of every ten in a mixed class, three are broken and three are not in Python."""
    kind = number % 10 if mixed else 9
    if kind < 3:
        return [("bot.py", b"import torhc"), ("essay.pdf", b"%PDF"), ("bot.zip", b"PK")][kind]
    language = ["java", "cpp", "js"][kind - 3] if kind < 6 else "python"
    comment = f"\n{'#' if language == 'python' else '//'} {number}\n"
    source = (KITS / language / SOURCES[language]).read_bytes() + comment.encode()
    if kind != 6:
        return SOURCES[language], source
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("homework/bot.py", source)
    return "homework.zip", packed.getvalue()


def write_class(folder: Path, platform: str, size: int, *, mixed: bool) -> None:
    with zipfile.ZipFile(folder / "class.zip", "w") as archive:
        for n in range(1, size + 1):
            name, content = submission(n, mixed=mixed)
            late = "_LATE" * (n % 7 == 0)
            canvas, moodle = f"student{n}{late}_{n}_9{n}_", f"Diák {n}_{n}_assignsubmission_file/"
            archive.writestr((canvas if platform == "canvas" else moodle) + name, content)
    if platform == "canvas":
        rows = ["Student,ID,SIS User ID,SIS Login ID,Section,Isola (5)", "Points Possible,,,,,100"]
        rows += [f"Student {n},{n},,,A," for n in range(1, size + 1)]
    else:
        rows = ["Identifier,Full name,Status,Grade,Maximum Grade,Last modified (grade)"]
        rows += [f"Participant {n},Diák {n},Submitted,,100.00,-" for n in range(1, size + 1)]
    (folder / "export.csv").write_text("\n".join(rows), encoding="utf-8")
    (folder / "protocol.toml").write_text("[points]\nprotocol = 40")
    (folder / "quick.toml").write_text("[points]\nprotocol = 40\nrandom = 10\nclass = 20")


class Cost(NamedTuple):
    seconds: float
    matches: int  # On record. The checker's trials are not.

    def __str__(self) -> str:
        memory = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024
        return (
            f"{self.matches:,} matches in {self.seconds:.0f} s; "
            f"the largest process so far had {memory:.0f} MB"
        )


def run_grade(folder: Path, *flags: str) -> Cost:
    command = [sys.executable, "-m", "arena", "grade", "class.zip", "--out", "out"]
    command += ["--gradebook", "export.csv", "--log-level", "error", *flags]
    began = time.monotonic()
    subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
    seconds = time.monotonic() - began
    with connect_read_only(str(folder / "out" / "arena.db")) as records:
        return Cost(seconds, *records.execute("SELECT count(*) FROM matches").fetchone())


def grade(platform: str, size: int, *flags: str, mixed: bool = False) -> tuple[list[float], Cost]:
    """The totals in the gradebook, and what they cost."""
    with tempfile.TemporaryDirectory() as name:
        write_class(folder := Path(name), platform, size, mixed=mixed)
        cost = run_grade(folder, *flags)
        with (folder / "out" / "gradebook.csv").open(encoding="utf-8") as file:
            rows = list(csv.DictReader(file))[-size:]
    return [float(row.get("Grade") or row["Isola (5)"]) for row in rows], cost


def growth(size: int) -> str:
    """The checker's trials first, and then the matches, since a run keeps what it has found."""
    with tempfile.TemporaryDirectory() as name:
        write_class(folder := Path(name), "moodle", size, mixed=False)
        checks = run_grade(folder, "--rubric", "protocol.toml", "--size", "4")
        rest = run_grade(folder, "--rubric", "quick.toml", "--size", "4")
    trials = size * (2 + len(FURTHER))
    each_trial, each_match = 1000 * checks.seconds / trials, 1000 * rest.seconds / rest.matches
    return (
        f"{trials:,} trials in {checks.seconds:.0f} s, {each_trial:.1f} ms each; "
        f"then {each_match:.1f} ms a match, for {rest}"
    )


def check_poker(copies: int, *flags: str, waits: bool = False) -> str:
    """Copies of the right programs that the tests have. With `waits`, no game ends early."""
    with tempfile.TemporaryDirectory() as name:
        for n, server in itertools.product(range(copies), POKER_SERVERS):
            (folder := Path(name, f"{server} {n}")).mkdir()
            for file in (server, "client.py", "poker.toml"):
                shutil.copy(POKER_PROGRAMS / file, folder)
            if waits:
                text = (folder / server).read_text(encoding="utf-8")
                (folder / server).write_text(text.replace(*POKER_SERVERS[server]), "utf-8")
        began = time.monotonic()
        command = [sys.executable, "-m", "poker", "check", name, *flags]
        table = subprocess.run(command, capture_output=True, encoding="utf-8").stdout
    outcomes = Counter(
        (row["name"].split()[0], *(key for key in row if row[key] == "failed" and key != "result"))
        for row in csv.DictReader(io.StringIO(table))
    )
    return f"{time.monotonic() - began:.0f} s; by program and failed scenarios: {dict(outcomes)}"


@click.command()
@click.argument("parts", nargs=-1, type=click.Choice(PARTS))
def main(parts: tuple[str, ...]) -> None:
    """`growth` and `downloads` play a short rubric on 4×4; `spread` has every default."""
    quick = ("--rubric", "quick.toml", "--size", "4", "--class-rounds", "4")
    for part in parts or PARTS:
        if part == "growth":
            for size in (60, 600, 60):  # The machine drifts, so the small class comes twice.
                click.echo(f"{size} submissions: {growth(size)}")
        elif part == "downloads":
            for platform in ("canvas", "moodle"):
                totals, cost = grade(platform, 60, *quick, mixed=True)
                click.echo(f"{platform}: {len(totals)} grades, {totals.count(0)} of them 0; {cost}")
        elif part == "poker-waiting":
            click.echo(f"60 servers that wait: {check_poker(15, waits=True)}")
            click.echo(f"One at a time: {check_poker(1, '--jobs', '1', waits=True)}")
        elif part == "poker-repeats":
            click.echo(f"Right servers: {check_poker(20)}")
            click.echo(f"Right clients: {check_poker(5, '--client')}")
        else:  # Each of these bots is one run of the same random program.
            totals, cost = grade("moodle", 12)
            spread, mean = statistics.stdev(totals), statistics.mean(totals)
            click.echo(f"A random bot gets {mean:.1f} ± {spread:.2f} of 100 points; {cost}")


if __name__ == "__main__":
    main()
