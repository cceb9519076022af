"""Every game of OpenSpiel's for two players in turns without secrets: a kit against a level.

    python scripts/bench/openspiel.py [NAME]... [--nodes 5]

Each plays one match through the real commands, with the kit in its sandbox. The exit status is 1
if a match has a fault, or if a game does not play that is not among `KNOWN_REASONS`.
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import click
import pyspiel

from gamehall.games.exercise import STARTERS

KNOWN_REASONS = {
    "efg_game": "it is no game itself, but reads one from a file",
}


def candidates() -> list[str]:
    """By OpenSpiel's own description, so that Gamehall's refusals are tested too."""
    kinds = pyspiel.GameType
    return [
        game.short_name
        for game in pyspiel.registered_games()
        if game.min_num_players <= 2 <= game.max_num_players
        and game.dynamics == kinds.Dynamics.SEQUENTIAL
        and game.information == kinds.Information.PERFECT_INFORMATION
    ]


def play(name: str, nodes: int, folder: Path) -> tuple[bool, str]:
    """Whether the match was played without a fault, and what happened."""
    command = [sys.executable, "-m", "gamehall", "duel", str(STARTERS / "python"), "search"]
    command += [f"--game=openspiel:{name}", f"--nodes={nodes}", "--rounds=2", "--seed=1"]
    command += ["--jobs=1", "--json", "--log-level=error"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        return False, done.stderr.strip().splitlines()[-1]
    duel = json.loads(done.stdout)
    won, lost = duel["score"]
    result = f"the kit won {won}, drew {duel['draws']} and lost {lost}"
    if any(duel["faults"]) or duel["rounds"] != 2:
        return False, f"{result}, with the faults {duel['faults']}"
    return True, result


@click.command()
@click.argument("names", nargs=-1)
@click.option("--nodes", default=5, show_default=True, help="The level's playouts for a move.")
def main(names: tuple[str, ...], nodes: int) -> None:
    wanted, failed = list(names) or candidates(), []
    with tempfile.TemporaryDirectory(prefix="gamehall-bench-") as folder:
        for name in wanted:
            began = time.monotonic()
            has_played, words = play(name, nodes, Path(folder))
            if not has_played:
                failed.append(name)
                words = f"{KNOWN_REASONS.get(name, 'UNEXPECTED')}. {words}"
            click.echo(f"{name:24} {time.monotonic() - began:5.0f} s  {words}")
    click.echo(f"{len(wanted) - len(failed)} of {len(wanted)} games played without a fault.")
    sys.exit(0 if set(failed) <= set(KNOWN_REASONS) else 1)


if __name__ == "__main__":
    main()
