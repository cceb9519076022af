"""Fit the engine's network on self-play: `.venv/bin/python scripts/train/retrain.py OUT.npz`."""

from collections import deque
from pathlib import Path

import click
import numpy as np

import fit
import selfplay
from arena.bots.engine.network import read_weights
from arena.bots.engine.state import new_state
from vectors import Array

WINDOW = 4  # Generations of positions that each fit learns from.
EPOCHS, RATE = 4, 0.008


@click.command()
@click.argument("out", type=click.Path(dir_okay=False, writable=True, path_type=Path))
@click.option("--generations", type=click.IntRange(1), default=6, show_default=True)
@click.option(
    "--positions",
    type=click.IntRange(10_000),
    default=5_000_000,
    show_default=True,
    help="In each generation.",
)
@click.option(
    "--nodes", type=click.IntRange(1), default=500, show_default=True, help="For each position."
)
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True)
@click.option("--from-scratch", is_flag=True, help="Start without the weights that are in use.")
def main(
    out: Path, generations: int, positions: int, nodes: int, seed: int, from_scratch: bool
) -> None:
    """Play, fit a new network to the rounds, and repeat. OUT is rewritten each time."""
    random = np.random.default_rng(seed)
    state = new_state(fit.quantised(fit.random_network(random)) if from_scratch else read_weights())
    window: deque[Array] = deque(maxlen=WINDOW)
    for generation in range(1, generations + 1):
        samples = selfplay.play(state, positions, nodes, int(random.integers(2**31)))
        held_out, learnt = np.split(samples, [len(samples) // 50])
        window.append(learnt)
        network = fit.random_network(random)
        fit.fit(network, np.concatenate(window, dtype=selfplay.SAMPLE), EPOCHS, RATE, random)
        state["weights"] = weights = fit.quantised(network)
        np.savez_compressed(out, weights=weights)
        click.echo(f"generation {generation}: held-out error {fit.error_of(network, held_out):.4f}")


if __name__ == "__main__":
    main()
