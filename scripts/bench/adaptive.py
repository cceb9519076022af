"""Adaptive pairing against a round robin: `python scripts/bench/adaptive.py [PART]...`.

All parts but `real` are simulated. A match has two rounds, and two are in play at a time. The error
is the mean distance between a bot's rank and its true rank.
"""

import csv
import itertools
import subprocess
import sys
import tempfile
import time
from collections import deque
from pathlib import Path

import click
import numpy as np

from gamehall.ranking.adaptive import MatchChooser
from gamehall.ranking.ratings import Meeting, Vector, chance, rate
from gamehall.ranking.sprt import ELO_PER_LOGIT

PARTS = ("error", "large", "intervals", "choosing", "real")
KINDS = ("plain", "deterministic", "crashing", "copies", "circles")
_BOT = """import arena
from arena.bots.levels import make_strategy
arena.run_bot(make_strategy("search", nodes={nodes}), name="bot{number:02}")
"""


class Class:
    """Simulated bots. `chances` is for the row to win a round against the column."""

    def __init__(self, seed: int, bots: int, spread: float, kind: str = "plain") -> None:
        self.bots, self.kind = bots, kind
        random = self._random = np.random.default_rng(seed)
        strengths = random.normal(0, spread / ELO_PER_LOGIT, bots)
        if kind == "copies":  # A third are one of three programs.
            strengths[: bots // 3] = strengths[np.arange(bots // 3) % 3]
        lead = strengths[:, None] - strengths
        if kind == "circles":  # Each of three styles has 150 Elo more against the next.
            style = np.arange(bots)
            lead += ((style - style[:, None] + 1) % 3 - 1) * 150 / ELO_PER_LOGIT
        self._skill = chance(lead)
        # A third of the bots crash in up to 30% of their matches, and then lose both rounds.
        self._crashes = (
            random.uniform(0, 0.3, bots) * (np.arange(bots) % 3 == 0) * (kind == "crashing")
        )
        own, other = self._crashes[:, None], self._crashes
        self.chances = (1 - own) * (1 - other) * self._skill + other * (1 - own / 2)
        self._repeated: dict[tuple[int, int], int] = {}

    def play(self, first: int, second: int) -> Meeting:
        a, b = sorted((first, second))
        won = int(self._random.binomial(2, self._skill[a, b]))
        crashed = self._random.random(2) < self._crashes[[a, b]]
        if crashed.any():
            won = 2 * int(self._random.random() < 0.5 if crashed.all() else crashed[1])
        if self.kind == "deterministic":  # As on fixed openings: a rematch repeats the match.
            won = self._repeated.setdefault((a, b), won)
        return Meeting(a, b, won, 2 - won)

    def truth(self) -> Vector:
        """The ratings that an endless round robin would give."""
        won = np.rint(self.chances * 10**6).astype(int)
        pairs = itertools.combinations(range(self.bots), 2)
        meetings = [Meeting(a, b, won[a, b], 10**6 - won[a, b]) for a, b in pairs]
        return np.array([each.elo for each in rate(self.bots, meetings, range(self.bots))])

    def round_robin(self) -> list[Meeting]:
        return list(itertools.starmap(self.play, itertools.combinations(range(self.bots), 2)))

    def adaptive(self, budget: int | None = None) -> list[Meeting]:
        chooser = MatchChooser(self.bots, fixed_openings=self.kind == "deterministic")
        played = list[Meeting]()
        in_play = deque([chooser.choose()])
        while len(played) < (budget or chooser.enough):
            in_play.append(chooser.choose(in_play))
            played.append(meeting := self.play(*in_play.popleft()))
            chooser.note(*meeting[:2], meeting[2:])
        return played

    def judge(self, meetings: list[Meeting]) -> tuple[float, float]:
        """The error, and the share of the intervals that hold the truth."""
        truth = self.truth()
        chosen = len({each[:2] for each in meetings}) < self.bots * (self.bots - 1) // 2
        elo, low, high = np.array(rate(self.bots, meetings, range(self.bots), chosen=chosen)).T
        return rank_distance(elo, truth), float(np.mean((low <= truth) & (truth <= high)))


def rank_distance(one: Vector, other: Vector) -> float:
    return float(np.abs(one.argsort().argsort() - other.argsort().argsort()).mean())


def compare(bots: int, spread: float, share: float, classes: int) -> None:
    budget, rows = round(share * bots * (bots - 1) / 2), []
    for seed in range(classes):
        one = Class(seed, bots, spread)
        played = one.adaptive()
        errors = (one.judge(each)[0] for each in (one.round_robin(), one.adaptive(budget), played))
        rows.append([*errors, 2 * len(played) / bots / (bots - 1)])
    table = np.array(rows)
    whole, given, default, its_share = table.mean(axis=0)
    doubt = (table[:, 1] - table[:, 0]).std() / classes**0.5
    click.echo(
        f"{bots} bots, ±{spread} Elo: round robin {whole:.2f}; with {share:.0%} {given:.2f} "
        f"(difference ±{doubt:.2f}); by default, with {its_share:.0%}, {default:.2f}"
    )


def coverage(classes: int) -> None:
    for kind, spread in itertools.product(KINDS, (300, 600)):
        fields = [Class(seed, 60, spread, kind) for seed in range(classes)]
        whole = np.mean([each.judge(each.round_robin()) for each in fields], axis=0)
        chosen = np.mean([each.judge(each.adaptive()) for each in fields], axis=0)
        click.echo(
            f"{kind}, ±{spread} Elo: intervals hold {chosen[1]:.1%}, error {chosen[0]:.2f}; "
            f"round robin {whole[1]:.1%}, {whole[0]:.2f}"
        )


def time_choosing(matches: int = 20_000) -> None:
    field, began = Class(0, 1000, 400), time.process_time()
    field.adaptive(matches)
    click.echo(f"1,000 bots: {1000 * (time.process_time() - began) / matches:.1f} ms a match")


def real(size: int) -> None:
    with tempfile.TemporaryDirectory() as name:
        for number in range(60):
            (folder := Path(name, "bots", f"bot{number:02}")).mkdir(parents=True)
            nodes = round(10 * 1.1**number)
            (folder / "bot.py").write_text(_BOT.format(nodes=nodes, number=number))
        ranks = []
        for kind in ("adaptive", "round-robin"):
            flags = ["--format", kind, "--out", kind, "--size", str(size), "--log-level", "error"]
            command, began = [sys.executable, "-m", "arena", "tournament", "bots"], time.monotonic()
            subprocess.run([*command, *flags], cwd=name, check=True, stdout=subprocess.DEVNULL)
            seconds = time.monotonic() - began
            with Path(name, kind, "standings.csv").open() as file:
                rows = sorted(csv.DictReader(file), key=lambda row: row["name"])
            ranks.append(np.array([-float(row["rank"]) for row in rows]))
            matches = sum(int(row["matches"]) for row in rows) // 2
            faults = sum(int(row["faults"]) for row in rows)
            click.echo(
                f"{kind}: {matches:,} matches in {seconds:.0f} s, {faults} faults; "
                f"{rank_distance(ranks[-1], np.arange(60.0)):.2f} from the order of their budgets"
            )
    click.echo(
        f"The two are {rank_distance(*ranks):.2f} apart; correlation {np.corrcoef(ranks)[0, 1]:.3f}"
    )


@click.command(help=__doc__)
@click.argument("parts", nargs=-1, type=click.Choice(PARTS))
@click.option("--classes", default=100, type=click.IntRange(2))
@click.option("--size", default=5, help="Of the board, for `real`.")
def main(parts: tuple[str, ...], classes: int, size: int) -> None:
    for part in parts or PARTS:
        if part in ("error", "large"):
            bots, runs = (60, classes) if part == "error" else (300, max(2, classes // 20))
            compare(bots, 600, 0.35, runs)
            compare(bots, 300, 0.6, runs)
        elif part == "intervals":
            coverage(max(2, classes // 3))
        elif part == "choosing":
            time_choosing()
        else:
            real(size)


if __name__ == "__main__":
    main()
