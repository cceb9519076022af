"""The load benchmark: `.venv/bin/python scripts/bench [PART]...`, on Linux, on an idle machine."""

import dataclasses
import sys

import click

import clocks
import cpu
import memory
import pages
import spectators
from gamehall.cli.options import json_option
from gamehall.cli.output import print_json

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
    all_hold = True
    for part in parts or PARTS:
        for row in PARTS[part](scale):
            all_hold &= row.holds
            if as_json:
                print_json(dataclasses.asdict(row) | {"holds": row.holds})
                continue
            figure = f"{row.value:.3g} {row.unit} (at most {row.target:.3g})"
            verdict = "ok  " if row.holds else "MISS"
            click.echo(f"{verdict} {row.measure:44} {figure:36} {row.detail}")
    sys.exit(0 if all_hold else 1)


if __name__ == "__main__":
    main()
