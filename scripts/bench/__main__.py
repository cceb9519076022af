"""The load benchmark: `.venv/bin/python scripts/bench [PART]...`, on Linux, on an idle machine."""

import sys

import click

import clocks
import cpu
import memory
import pages
import spectators
from gamehall.cli.options import json_option
from harness import print_rows

PARTS = {
    "turns": cpu.turns,
    "bets": cpu.bets,
    "held": memory.held_connections,
    "overcharge": clocks.overcharge,
    "pauses": clocks.false_time_losses,
    "spectators": spectators.delivery,
    "browsers": pages.players,
    "history": pages.history,
    "soak": memory.soak,
    "start": cpu.start_up,
}


@click.command()
@click.argument("parts", nargs=-1, type=click.Choice(list(PARTS)))
@click.option("--scale", default=1.0, help="Run this fraction of the usual times and counts.")
@json_option
def main(parts: tuple[str, ...], scale: float, as_json: bool) -> None:
    """Drive the real servers over loopback, and compare each figure with its target."""
    rows = (row for part in parts or PARTS for row in PARTS[part](scale))
    all_hold = print_rows(rows, as_json=as_json)
    sys.exit(0 if all_hold else 1)


if __name__ == "__main__":
    main()
