"""The engine's benchmark: `.venv/bin/python scripts/bench/engine.py [PART]...`."""

import itertools
import sys
import time
from collections.abc import Iterator
from random import Random

import click

from arena.bots.budget import Budget
from arena.bots.engine.driver import Engine
from arena.bots.levels import Level, make_strategy
from arena.rules.position import Outcome, Position
from arena.settings import MatchSettings
from rounds import Player, elo_text, play_pairs, random_opening

Findings = Iterator[tuple[str, bool]]  # A figure in words, and whether it meets its target.

LADDER: list[tuple[Level, int | None]] = [
    ("random", None),
    ("greedy", None),
    ("search", 1_000),
    ("search", 20_000),
    ("strong", 1_000),
    ("strong", 10_000),
    ("strong", 100_000),
]


def _player(level: Level, *, think: float | None = None, nodes: int | None = None) -> Player:
    return Player(make_strategy(level, think=think, nodes=nodes, seed=1))


def _scaled(number: int, scale: float) -> int:
    return max(round(number * scale), 1)


def strength(think: float, scale: float) -> Findings:
    """Each level against the one below it, at equal time."""
    targets: list[tuple[Level, Level, int, float]] = [
        ("greedy", "random", 50, 0.8),
        ("search", "greedy", 50, 0.8),
        ("strong", "search", 100, 0.9),
    ]
    for upper, lower, pairs, target in targets:
        players = _player(upper, think=think), _player(lower, think=think)
        scores = play_pairs(*players, _scaled(pairs, scale))
        won, rounds = 2 * sum(scores), 2 * len(scores)
        text = f"{upper} beats {lower} in {won:.0f} of {rounds} rounds at {think:g} s a turn"
        yield f"{text} (at least {target:.0%})", won >= target * rounds


def ladder(_think: float, scale: float) -> Findings:
    """Neighbouring rungs by budgets of nodes, so every machine gets the same figures."""
    for (lower, lower_nodes), (upper, upper_nodes) in itertools.pairwise(LADDER):
        players = _player(upper, nodes=upper_nodes), _player(lower, nodes=lower_nodes)
        scores = play_pairs(*players, _scaled(100, scale))
        names = f"{upper} {upper_nodes or ''} against {lower} {lower_nodes or ''}".split()
        won, rounds = 2 * sum(scores), 2 * len(scores)
        yield f"{' '.join(names)}: {won:.0f} of {rounds}, Elo {elo_text(scores)}", 2 * won > rounds


def speed(_think: float, scale: float) -> Findings:
    engine, random = Engine(), Random(0)
    openings = [random_opening(7, random) for _ in range(_scaled(10, scale))]
    started = time.process_time()
    nodes = sum(engine.choose(opening, Budget(nodes=2_000_000)).nodes for opening in openings)
    millions = nodes / (time.process_time() - started) / 1e6
    yield f"{millions:.1f} million positions a CPU second on 7x7 (at least 1)", millions >= 1


def proofs(_think: float, _scale: float) -> Findings:
    engine = Engine()
    for size in (3, 4, 5):
        started = time.process_time()
        proof = engine.solve(Position.start(size), Budget(seconds=30)).proof
        found = f"{proof.outcome.value} within {proof.turns} turns" if proof else "not proven"
        text = f"{size}x{size}: {found}, {time.process_time() - started:.2f} s of CPU"
        yield f"{text} (a win, in 30 s)", proof is not None and proof.outcome is Outcome.WIN


def legality(think: float, scale: float) -> Findings:
    """`strong` against itself. An illegal turn ends the benchmark with its reason."""
    players = _player("strong", think=think), _player("strong", think=think)
    pairs = sum(len(play_pairs(*players, _scaled(84, scale), size)) for size in range(3, 9))
    turns = sum(player.turns for player in players)
    yield _on_time(f"{2 * pairs} rounds, {turns} legal turns at {think:g} s", *players)


def bank(_think: float, scale: float) -> Findings:
    """`strong` as it plays by default, when it draws on the bank."""
    player = _player("strong")
    opponent = _player("strong", nodes=100_000)
    pairs = sum(len(play_pairs(player, opponent, _scaled(1, scale), size)) for size in range(3, 9))
    yield _on_time(f"{2 * pairs} rounds on the standard clock", player)


def _on_time(what: str, *players: Player) -> tuple[str, bool]:
    slowest = max(player.slowest for player in players)
    used, limit = max(player.most_bank for player in players), MatchSettings().bank
    text = f"{what}: slowest turn {slowest:.3f} s, most bank in a round {used:.2f} s"
    return f"{text} (under {limit:g})", used < limit


PARTS = {part.__name__: part for part in (strength, ladder, speed, proofs, legality, bank)}


@click.command()
@click.argument("parts", nargs=-1, type=click.Choice(list(PARTS)))
@click.option("--think", default=0.02, help="Seconds a turn, for strength and legality.")
@click.option("--scale", default=1.0, help="Play this fraction of the usual rounds.")
def main(parts: tuple[str, ...], think: float, scale: float) -> None:
    """Measure the built-in bots, and compare each figure with its target."""
    all_hold = True
    for part in parts or PARTS:
        for text, holds in PARTS[part](think, scale):
            all_hold &= holds
            click.echo(f"{'ok    ' if holds else 'MISSED'} {text}")
    sys.exit(0 if all_hold else 1)


if __name__ == "__main__":
    main()
