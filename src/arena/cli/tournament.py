"""`arena tournament`"""

from pathlib import Path

import click

from arena.bots.levels import LEVELS, Level
from arena.settings import BotLaunchSettings, MatchSettings
from gamehall.cli.options import GroupedCommand, json_option, settings_options
from gamehall.contest.settings import (
    ClusterSettings,
    LiveSettings,
    PlaySettings,
    TournamentSettings,
)
from gamehall.launch.settings import FOR_GRADES
from gamehall.logs import logging_to_stderr
from gamehall.settings import LogSettings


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
@settings_options("launch", BotLaunchSettings, without=FOR_GRADES)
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
    from arena.tournament.game import Isola
    from gamehall.cli.tournaments import run_tournament
    from gamehall.contest.tournament.tournament import LiveBoards
    from gamehall.storage.database import Database

    game = Isola(match, launch, play.nodes)

    def live_boards(records: Database) -> LiveBoards:
        from arena.spectate.section import MatchesSection

        section = MatchesSection(records)
        return LiveBoards(section, lambda launcher: game.open_referee(launcher, section.mirror))

    with logging_to_stderr(logs):
        run_tournament(
            game,
            bots,
            out,
            levels=levels,
            settings=tournament,
            jobs=play.jobs,
            cluster=cluster,
            web=web,
            live_boards=live_boards,
            dry_run=dry_run,
            as_json=as_json,
        )
