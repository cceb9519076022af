"""`arena grade`"""

from pathlib import Path

import click

from arena.settings import BotLaunchSettings, MatchSettings
from gamehall.cli.grade_options import COMMON, GradeSettings
from gamehall.cli.options import GroupedCommand, json_option, settings_options
from gamehall.contest.settings import GradingPlaySettings
from gamehall.logs import logging_to_stderr
from gamehall.settings import LogSettings


@click.command(cls=GroupedCommand, common=COMMON)
@click.argument("path", type=click.Path(exists=True, path_type=Path), required=False)
@settings_options("grading", GradeSettings)
@settings_options("play", GradingPlaySettings)
@settings_options("match", MatchSettings, without=["rounds", "openings", "no_clock"], seed=0)
@settings_options("launch", BotLaunchSettings, without=["graded"])
@settings_options("logs", LogSettings)
@json_option
def command(
    path: Path | None,
    grading: GradeSettings,
    play: GradingPlaySettings,
    match: MatchSettings,
    launch: BotLaunchSettings,
    logs: LogSettings,
    as_json: bool,
) -> None:
    """Grade the class in PATH: a learning platform's download, a folder or a roster.

    For one bot, it shows the parts that need no class.
    """
    from arena.assignment import isola_exercise
    from gamehall.cli.grading import run_grading

    with logging_to_stderr(logs):
        run_grading(
            isola_exercise(match, launch, play), path, grading, fetch=launch.fetch, as_json=as_json
        )
