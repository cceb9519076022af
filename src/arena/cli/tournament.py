"""`arena tournament`"""

from pathlib import Path

import click
import structlog
import trio

from arena.bots.levels import LEVELS, Level
from arena.settings import MatchSettings
from arena.tournament.settings import (
    ClusterSettings,
    LaunchSettings,
    PlaySettings,
    TournamentSettings,
)
from shared.cli.options import json_option, settings_options
from shared.errors import GamehallError
from shared.logs import logging_to_stderr
from shared.settings import LogSettings
from shared.spectate.settings import WebSettings

log = structlog.get_logger()


@click.command()
@click.argument("bots", type=click.Path(path_type=Path))
@click.option(
    "--out",
    type=click.Path(path_type=Path),
    metavar="DIR",
    help="Folder for the results. The same command resumes what is there.",
)
@click.option(
    "--with", "levels", type=click.Choice(LEVELS), multiple=True, help="Add a built-in bot."
)
@click.option("--dry-run", is_flag=True, help="Show the bots, the matches and the time; play none.")
@settings_options("tournament", TournamentSettings)
@settings_options("play", PlaySettings)
@settings_options("match", MatchSettings, openings="random")
@settings_options("launch", LaunchSettings)
@settings_options("cluster", ClusterSettings)
@settings_options("web", WebSettings)
@click.option(
    "--host",
    default="localhost",
    show_default=True,
    help="Address for --web; 0.0.0.0 lets other machines watch.",
)
@settings_options("logs", LogSettings)
@json_option
def command(
    bots: Path,
    out: Path | None,
    levels: tuple[Level, ...],
    dry_run: bool,
    tournament: TournamentSettings,
    play: PlaySettings,
    match: MatchSettings,
    launch: LaunchSettings,
    cluster: ClusterSettings,
    web: WebSettings,
    host: str,
    logs: LogSettings,
    as_json: bool,
) -> None:
    """Rank the bots in BOTS: a folder with a subfolder or zip file for each, or a roster CSV."""
    from arena.tournament.display.dry_run import show_dry_run
    from arena.tournament.display.sheets import print_standings
    from arena.tournament.event import Tournament
    from arena.tournament.preparation import Event, gather_field

    if out is None and not dry_run:
        raise click.UsageError("Give --out DIR for the results, or --dry-run to only look.")
    event = Event(bots, out, levels, tournament, match, launch, play)
    with logging_to_stderr(logs):
        entrants, remarks = gather_field(event)
        for remark in remarks:
            log.warning("please note", hint=remark)
        if dry_run or out is None:
            show_dry_run(event, entrants, as_json=as_json)
            return
        table = trio.run(Tournament(event, entrants, out).hold, cluster, web, host)
    if not table.complete:
        raise GamehallError(
            f"Stopped after {len(table.matches):,} of {table.expected:,} matches. The results in "
            f"{out} are provisional; the same command resumes."
        )
    print_standings(table, out, as_json=as_json)
