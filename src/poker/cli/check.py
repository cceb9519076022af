"""`poker check`"""

import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import click
import trio
from msgspec.structs import asdict, replace

from gamehall.check.verdicts import Status, Verdict, details, has_faults, overview, tally
from gamehall.cli.options import GroupedCommand, json_option, settings_options
from gamehall.cli.output import print_json
from gamehall.launch.settings import FOR_GRADES
from gamehall.lifecycle import map_concurrently, until_signal
from gamehall.logs import logging_to_stderr
from gamehall.net.dial import redialler
from gamehall.net.listener import Listener
from gamehall.settings import LogSettings
from gamehall.text import counted, printable
from poker.check.run import Report, check_server
from poker.check.settings import CheckSettings
from poker.settings import PokerLaunchSettings
from poker.wire.protocol import KEYWORD

_say = partial(click.echo, err=True)


@click.command(cls=GroupedCommand, common="--client --listen --port --bet-time --rule --json")
@click.argument("program", nargs=-1, metavar="[PATH | -- COMMAND...]")
@click.option("--client", is_flag=True, help="Check the client, not the server.")
@click.option("--listen", is_flag=True, help="With --client: wait for one that you use yourself.")
@settings_options("settings", CheckSettings)
@settings_options("launch", PokerLaunchSettings, without=["port", *FOR_GRADES])
@json_option
def command(
    program: tuple[str, ...],
    client: bool,
    listen: bool,
    settings: CheckSettings,
    launch: PokerLaunchSettings,
    as_json: bool,
) -> None:
    """Test an EASYPOKER server or client against the original specification.

    PATH is a folder or an archive, or a whole class, which gets a CSV row each. Without it, the
    server at --host and --port is tested, and a weak one may not survive that. Every reasonable
    reading of an open point is accepted and named. The exit status is 1 if a scenario failed.
    """
    if listen != (client and not program):
        raise click.UsageError("Give --client with the client's PATH, or with --listen alone.")
    if program:
        sys.exit(
            _check_submitted(
                program,
                settings,
                replace(launch, port=settings.port),
                client=client,
                as_json=as_json,
            )
        )
    if listen:
        report = _as_report(trio.run(_listen, settings))
    else:
        connect = redialler(settings.host, settings.port, start_with="poker serve")
        report = trio.run(check_server, settings, connect, _say)
    (print_json if as_json else _print)(report)
    sys.exit(0 if report.passed else 1)


async def _listen(settings: CheckSettings) -> list[Verdict]:
    from poker.check.clients.run import check_with_person

    with Listener(settings.host, settings.port) as listener:
        _say(f"Start your client, and connect it to {settings.host}, port {listener.port}.")
        return await check_with_person(
            listener, lambda verdict: _say(f"{next(overview([verdict]))}\n")
        )


def _check_submitted(
    words: Sequence[str],
    settings: CheckSettings,
    launch: PokerLaunchSettings,
    *,
    client: bool,
    as_json: bool,
) -> bool:
    """Whether any has failed."""
    from gamehall.cli.classes import print_class, programs_named
    from gamehall.contest.builds import Builds, warn_of_risks
    from gamehall.contest.checks import run_check
    from gamehall.launch.launcher import Built, open_launcher
    from gamehall.submissions.entrants import Entrant, sources_of
    from gamehall.system import usable_cores
    from poker.check.classes import checks_at_once
    from poker.check.clients.run import check_built_client
    from poker.check.programs import program_of
    from poker.check.servers import check_built_server

    entrants, is_class = programs_named(words, KEYWORD, "poker check -- python3 server.py")
    hidden = [Path(words[0]), *sources_of(entrants)] if is_class else []

    async def check_built(builds: Builds, submission: Entrant, built: Built) -> Report:
        launcher, cores = builds.launcher, builds.slots
        if client:
            patience = settings.answer_time
            result = await check_built_client(launcher, submission, built, patience, cores)
            return _as_report(result.verdicts, result.withheld)
        if is_class:
            return await check_built_server(launcher, built, settings, cores)
        return await check_built_server(launcher, built, settings, cores, progress=_say)

    async def check_one(builds: Builds, submission: Entrant) -> Report:
        role = "client" if client else "server"
        program = (await trio.to_thread.run_sync(program_of, submission, role)).entrant
        report = await run_check(builds, program, partial(check_built, builds, submission))
        await builds.discard(program)
        if is_class:
            _say(f"{submission.name}: {tally(report.verdicts)}")
        return report

    async def check_all() -> list[Report]:
        async with open_launcher(launch, hidden=hidden) as launcher:
            warn_of_risks(launcher)
            builds = Builds(launcher, trio.CapacityLimiter(usable_cores()))
            at_once = checks_at_once(settings.jobs, sandboxed=launcher.sandboxed)
            _say(f"Checking {printable(words[0]) if is_class else entrants[0].name}")
            return await map_concurrently(partial(check_one, builds), entrants, at_once=at_once)

    with logging_to_stderr(LogSettings()):
        if (reports := trio.run(until_signal, check_all)) is None:
            raise click.Abort
    named = list(zip((each.name for each in entrants), reports, strict=True))
    if as_json:
        documents = [{"name": name, **asdict(report)} for name, report in named]
        print_json(documents if is_class else documents[0])
    elif is_class:
        print_class(
            [(name, report.verdicts) for name, report in named],
            [each.scenario for each in reports[0].verdicts],
        )
    else:
        _print(reports[0])
        if failed := next(
            (each for each in reports[0].verdicts if each.status is Status.FAILED), None
        ):
            click.echo(
                f"Build this next: {failed.title} ({failed.scenario}). Its details are above."
            )
    return not all(report.passed for report in reports)


def _as_report(verdicts: list[Verdict], withheld: str = "") -> Report:
    return Report(
        passed=not has_faults(verdicts),
        seconds=0,
        games=0,
        readings={},
        verdicts=verdicts,
        withheld=withheld,
    )


def _print(report: Report) -> None:
    for line in (*details(report.verdicts), *overview(report.verdicts)):
        click.echo(line)
    if report.readings:
        click.echo("\nWhere the specification is open, this server reads it so:")
        width = max(map(len, report.readings))
        for point, reading in report.readings.items():
            click.echo(f"  {point:{width}}  {reading}")
    games = f" {counted(report.games, 'game')} in {report.seconds:g} s." * bool(report.seconds)
    click.echo(f"\n{tally(report.verdicts)}.{games}")
    if report.withheld:
        click.echo(f"{report.withheld} A grade would have to wait for staff.")
