"""`poker grade`"""

from pathlib import Path

import click
from msgspec.structs import replace

from gamehall.cli.grade_options import COMMON, GradeSettings
from gamehall.cli.options import GroupedCommand, json_option, settings_options
from gamehall.logs import logging_to_stderr
from gamehall.settings import LogSettings
from poker.check.settings import CheckSettings
from poker.settings import PokerLaunchSettings


@click.command(cls=GroupedCommand, common=COMMON)
@click.argument("path", type=click.Path(exists=True, path_type=Path), required=False)
@settings_options("grading", GradeSettings)
@settings_options("check", CheckSettings, without=["host"])
@settings_options("launch", PokerLaunchSettings, without=["port", "graded"])
@settings_options("logs", LogSettings)
@json_option
def command(
    path: Path | None,
    grading: GradeSettings,
    check: CheckSettings,
    launch: PokerLaunchSettings,
    logs: LogSettings,
    as_json: bool,
) -> None:
    """Grade the servers and clients in PATH: a learning platform's download, or a folder.

    For one submission, it shows the points.
    """
    from gamehall.cli.grading import run_grading
    from poker.assignment import PokerExercise

    exercise = PokerExercise(check, replace(launch, port=check.port))
    with logging_to_stderr(logs):
        run_grading(exercise, path, grading, fetch=launch.fetch, as_json=as_json)
