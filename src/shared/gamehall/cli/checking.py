"""What a game's `check` command does."""

import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import click
import msgspec
import trio

from gamehall.check.verdicts import Verdict, details, has_faults, overview, tally
from gamehall.cli.classes import print_class, programs_named
from gamehall.cli.output import print_json
from gamehall.contest.builds import Builds
from gamehall.contest.checks import run_check
from gamehall.contest.game import Game
from gamehall.launch.launcher import open_launcher
from gamehall.lifecycle import map_concurrently, until_signal
from gamehall.submissions.entrants import Entrant, sources_of
from gamehall.system import usable_cores
from gamehall.text import printable


class CheckReport(msgspec.Struct, frozen=True, kw_only=True):
    name: str
    passed: bool  # Nothing failed. There may be warnings, and scenarios that were not observed.
    verdicts: list[Verdict]


def run_checks(
    game: Game,
    words: Sequence[str],
    keyword: str,
    example: str,
    *,
    strict: bool,
    jobs: int | None,
    as_json: bool,
) -> None:
    entrants, whole_class = programs_named(words, keyword, example)

    async def check(builds: Builds, entrant: Entrant) -> CheckReport:
        checker = partial(game.check, launcher=builds.launcher, slots=builds.slots, strict=strict)
        result = await run_check(builds, entrant, checker)
        await builds.discard(entrant)
        if whole_class:
            click.echo(f"{entrant.name}: {tally(result.verdicts)}", err=True)
        if result.needs_newline and not entrant.recipe.newline:
            click.echo(
                f"{entrant.name} would forfeit a tournament, unless its bot.toml says "
                "newline = true or the tournament has --newline.",
                err=True,
            )
        passed = not has_faults(result.verdicts)
        return CheckReport(name=entrant.name, passed=passed, verdicts=result.verdicts)

    async def check_all() -> list[CheckReport]:
        at_once = jobs or usable_cores()
        hidden = [Path(words[0]), *sources_of(entrants)] if whole_class else []
        async with open_launcher(game.launch, hidden=hidden) as launcher:
            builds = Builds(launcher, trio.CapacityLimiter(at_once))
            if launcher.warning is not None:
                click.echo(launcher.warning, err=True)
            what = printable(words[0]) if whole_class else entrants[0].name
            click.echo(f"Checking {what}", err=True)
            return await map_concurrently(partial(check, builds), entrants, at_once=at_once)

    reports = trio.run(until_signal, check_all)
    if reports is None:
        raise click.Abort
    if as_json:
        print_json(reports if whole_class else reports[0])
    elif whole_class:
        print_class([(each.name, each.verdicts) for each in reports], game.facts.scenarios)
    else:
        print_verdicts(reports[0].verdicts)
    sys.exit(0 if all(report.passed for report in reports) else 1)


def print_verdicts(verdicts: Sequence[Verdict]) -> None:
    click.echo("\n".join([*details(verdicts), *overview(verdicts), f"\n{tally(verdicts)}."]))
