"""`poker check`"""

import sys
from functools import partial

import click
import trio

from gamehall.check.verdicts import details, overview, tally
from gamehall.cli.options import json_option, settings_options
from gamehall.cli.output import print_json
from gamehall.net.dial import dial
from gamehall.text import counted
from poker.check.run import Report, check_server
from poker.check.settings import CheckSettings


@click.command()
@settings_options("settings", CheckSettings)
@json_option
def command(settings: CheckSettings, as_json: bool) -> None:
    """Test a running EASYPOKER server against the original specification.

    Every reasonable reading of an open point is accepted and named. The check plays in rooms of
    its own, and ends with garbage and dropped connections, which a weak server may not survive.
    The exit status is 1 if a scenario failed.
    """
    connect = partial(dial, settings.host, settings.port, start_with="poker serve")
    report = trio.run(check_server, settings, connect, partial(click.echo, err=True))
    if as_json:
        print_json(report)
    else:
        _print(report)
    sys.exit(0 if report.passed else 1)


def _print(report: Report) -> None:
    for line in (*details(report.verdicts), *overview(report.verdicts)):
        click.echo(line)
    if report.readings:
        click.echo("\nWhere the specification is open, this server reads it so:")
        width = max(map(len, report.readings))
        for point, reading in report.readings.items():
            click.echo(f"  {point:{width}}  {reading}")
    games = counted(report.games, "game")
    click.echo(f"\n{tally(report.verdicts)}. {games} in {report.seconds:g} s.")
