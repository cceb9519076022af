"""`arena check`"""

import shutil
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click
import trio

from arena.check.scenarios import SCENARIOS
from arena.settings import BotLaunchSettings, MatchSettings
from arena.wire.protocol import KEYWORD
from gamehall.check.verdicts import Status, details, overview, tally
from gamehall.cli.options import GroupedCommand, json_option, settings_options
from gamehall.cli.output import print_csv, print_json
from gamehall.errors import os_reason
from gamehall.lifecycle import until_signal
from gamehall.system import usable_cores
from gamehall.text import printable

if TYPE_CHECKING:
    from arena.check.run import Report
    from gamehall.submissions.entrants import Entrant

_CLOCK = ("move_time", "bank", "ack_time")
_JOBS = click.IntRange(1, 10_000)


@click.command(cls=GroupedCommand, common="--strict --json --jobs")
@click.argument("bot", nargs=-1, required=True, metavar="FOLDER | BOTS | -- COMMAND...")
@click.option("--strict", is_flag=True, help="Count warnings as faults.")
@json_option
@click.option("--jobs", type=_JOBS, metavar="N", help="Matches at once; by default one a core.")
@settings_options("clock", MatchSettings, without=set(MatchSettings.__struct_fields__) - {*_CLOCK})
@settings_options("launch", BotLaunchSettings)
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
    from gamehall.launch.launcher import open_launcher
    from gamehall.submissions.entrants import sources_of

    entrants, whole_class = _find(bot)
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

    async def check() -> "list[Report]":
        checker = Checker(clock, strict, trio.CapacityLimiter(jobs or usable_cores()))
        async with open_launcher(
            launch, hidden=[Path(bot[0]), *sources_of(entrants)] if whole_class else []
        ) as launcher:
            if launcher.warning is not None:
                click.echo(launcher.warning, err=True)
            click.echo(
                f"Checking {printable(bot[0]) if whole_class else entrants[0].name}", err=True
            )
            return await checker.check_all(launcher, entrants, show_progress)

    if (reports := trio.run(until_signal, check)) is None:
        raise click.Abort
    if as_json:
        print_json(reports if whole_class else reports[0])
    elif whole_class:
        _print_class(reports)
    else:
        verdicts = reports[0].verdicts
        click.echo("\n".join([*details(verdicts), *overview(verdicts), f"\n{tally(verdicts)}."]))
    sys.exit(0 if all(report.passed for report in reports) else 1)


def _find(words: Sequence[str]) -> "tuple[list[Entrant], bool]":
    """The bots, and whether they are a class."""
    from gamehall.cli.classes import submissions_at
    from gamehall.submissions import entrants
    from gamehall.submissions.archives import is_archive
    from gamehall.submissions.classes import ROSTERS
    from gamehall.submissions.commands import parse_command

    if len(words) > 1:
        return [entrants.entrant_for_command(words)], False
    path = Path(words[0])
    try:
        if words[0] and (path.is_dir() or path.suffix.lower() in ROSTERS or is_archive(path.name)):
            return submissions_at(path, KEYWORD)
        if path.suffix in entrants.INTERPRETERS and path.is_file():
            return [entrants.entrant_for_file(path)], False
        run = (words[0],) if path.is_file() else parse_command(words[0])
    except OSError as error:
        raise click.UsageError(
            f"Cannot read {printable(words[0], 80)}: {os_reason(error)}."
        ) from None
    except ValueError as error:
        raise click.UsageError(f"{printable(words[0])} is no command: {error}.") from None
    if not run or (len(run) == 1 and not shutil.which(run[0])):
        raise click.UsageError(
            f"'{printable(words[0])}' is neither a folder nor a program. Give the bot's folder, "
            "or its whole command, as in: arena check -- python3 bot.py"
        )
    return [entrants.entrant_for_command(run)], False


def _print_class(reports: "Sequence[Report]") -> None:
    def row(report: "Report") -> list[object]:
        statuses = [verdict.status for verdict in report.verdicts]
        worst_first = sorted(report.verdicts, key=lambda each: each.status is not Status.FAILED)
        found = next((each.finding for each in worst_first if each.finding is not None), None)
        return [
            report.name,
            "passed" if report.passed else "failed",
            *map(statuses.count, (Status.FAILED, Status.WARNING, Status.NOT_OBSERVED)),
            *map(str, statuses),
            *((printable(found.happened), found.cause) if found else ("", "")),
        ]

    counts = ["faults", "warnings", "not_observed"]
    print_csv(["name", "result", *counts, *SCENARIOS, "happened", "cause"], map(row, reports))
