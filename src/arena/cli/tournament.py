"""`arena tournament`"""

from pathlib import Path

import click
import structlog
import trio

from arena.bots.levels import LEVELS, Level
from arena.settings import BotLaunchSettings, MatchSettings
from arena.tournament.settings import (
    ClusterSettings,
    LiveSettings,
    PlaySettings,
    TournamentSettings,
)
from gamehall.cli.options import GroupedCommand, json_option, settings_options
from gamehall.errors import GamehallError
from gamehall.logs import logging_to_stderr
from gamehall.settings import LogSettings

log = structlog.get_logger()


@click.command(cls=GroupedCommand, common="--out --dry-run --format --with --web --jobs --redo")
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
@settings_options("launch", BotLaunchSettings)
@settings_options("cluster", ClusterSettings)
@settings_options("web", LiveSettings)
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
    launch: BotLaunchSettings,
    cluster: ClusterSettings,
    web: LiveSettings,
    logs: LogSettings,
    as_json: bool,
) -> None:
    """Rank the bots in BOTS: a folder, a learning platform's download, or a roster."""
    from arena.tournament.display.dry_run import show_dry_run
    from arena.tournament.display.sheets import print_standings
    from arena.tournament.preparation import TournamentOptions, gather_field
    from arena.tournament.tournament import Tournament
    from gamehall.submissions.classes import unpacked

    if out is None and not dry_run:
        raise click.UsageError("Give --out DIR for the results, or --dry-run to only look.")
    bots = click.get_current_context().with_resource(unpacked(download := bots))
    options = TournamentOptions(bots, out, levels, tournament, match, launch, play, download)
    with logging_to_stderr(logs):
        entrants, remarks = gather_field(options)
        for remark in remarks:
            log.warning("please note", hint=remark)
        if dry_run or out is None:
            show_dry_run(options, entrants, as_json=as_json)
            return
        held = Tournament(options, entrants, out)
        table = trio.run(held.hold, cluster, web)
    if not table.complete:
        raise GamehallError(
            f"Stopped after {len(table.matches):,} of {table.expected:,} matches. The results in "
            f"{out} are provisional; the same command resumes."
        )
    print_standings(table, held.plan, out, as_json=as_json)
