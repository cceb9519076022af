"""`arena check`"""

import sys
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click
import trio

from arena.check.scenarios import SCENARIOS
from arena.settings import BotLaunchSettings, MatchSettings
from arena.wire.protocol import KEYWORD
from gamehall.check.verdicts import details, overview, tally
from gamehall.cli.options import GroupedCommand, json_option, settings_options
from gamehall.cli.output import print_json
from gamehall.launch.settings import FOR_GRADES
from gamehall.lifecycle import map_concurrently, until_signal
from gamehall.logs import logging_to_stderr
from gamehall.settings import LogSettings
from gamehall.system import usable_cores
from gamehall.text import printable

if TYPE_CHECKING:
    from arena.check.run import Report

_CLOCK = ("move_time", "bank", "ack_time")
_JOBS = click.IntRange(1, 10_000)


@click.command(cls=GroupedCommand, common="--strict --json --jobs")
@click.argument("bot", nargs=-1, required=True, metavar="FOLDER | BOTS | -- COMMAND...")
@click.option("--strict", is_flag=True, help="Count warnings as faults.")
@json_option
@click.option("--jobs", type=_JOBS, metavar="N", help="Matches at once; by default one a core.")
@settings_options("clock", MatchSettings, without=set(MatchSettings.__struct_fields__) - {*_CLOCK})
@settings_options("launch", BotLaunchSettings, without=FOR_GRADES)
def command(
    bot: tuple[str, ...],
    strict: bool,
    as_json: bool,
    jobs: int | None,
    clock: MatchSettings,
    launch: BotLaunchSettings,
) -> None:
    """Find out what is wrong with a bot: a folder, an archive, or a command after --.

    For a whole class, which is a folder, a download or a roster, it prints one CSV row per bot. The
    exit status is 1 if a scenario failed.
    """
    from arena.check.run import Checker
    from gamehall.cli.classes import print_class, programs_named
    from gamehall.contest.builds import Builds
    from gamehall.contest.checks import run_check
    from gamehall.launch.launcher import open_launcher
    from gamehall.submissions.entrants import Entrant, sources_of

    entrants, whole_class = programs_named(bot, KEYWORD, "arena check -- python3 bot.py")
    given_newlines = {entrant.name for entrant in entrants if entrant.recipe.newline}

    def show_progress(report: "Report") -> None:
        if whole_class:
            click.echo(f"{report.name}: {tally(report.verdicts)}", err=True)
        needs_newlines = any(v.scenario == "no-newlines" and v.finding for v in report.verdicts)
        if needs_newlines and report.name not in given_newlines:
            click.echo(
                f"{report.name} would forfeit a tournament, unless its bot.toml says "
                "newline = true or the tournament has --newline.",
                err=True,
            )

    async def check_all() -> "list[Report]":
        at_once = jobs or usable_cores()
        checker = Checker(clock, strict, trio.CapacityLimiter(at_once))
        hidden = [Path(bot[0]), *sources_of(entrants)] if whole_class else []
        async with open_launcher(launch, hidden=hidden) as launcher:
            builds = Builds(launcher, checker.jobs)

            async def check(entrant: Entrant) -> "Report":
                report = await run_check(builds, entrant, partial(checker.check_built, launcher))
                await builds.discard(entrant)
                show_progress(report)
                return report

            if launcher.warning is not None:
                click.echo(launcher.warning, err=True)
            what = printable(bot[0]) if whole_class else entrants[0].name
            click.echo(f"Checking {what}", err=True)
            return await map_concurrently(check, entrants, at_once=at_once)

    with logging_to_stderr(LogSettings()):
        reports = trio.run(until_signal, check_all)
    if reports is None:
        raise click.Abort
    if as_json:
        print_json(reports if whole_class else reports[0])
    elif whole_class:
        print_class([(each.name, each.verdicts) for each in reports], SCENARIOS)
    else:
        verdicts = reports[0].verdicts
        click.echo("\n".join([*details(verdicts), *overview(verdicts), f"\n{tally(verdicts)}."]))
    sys.exit(0 if all(report.passed for report in reports) else 1)
