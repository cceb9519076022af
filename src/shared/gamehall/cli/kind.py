"""A game of one's own for the commands that every game with matches has."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from gamehall.cli.game_commands import GameKind
from gamehall.contest.settings import GradingPlaySettings
from gamehall.games.definition import Definition, read_definition
from gamehall.games.settings import KEYWORD, PLAYOUTS, OwnMatchSettings, PipedLaunchSettings

if TYPE_CHECKING:
    from gamehall.games.own_game import OwnGame
    from gamehall.grading.bot_exercise import BotExercise


def definition_of(match: OwnMatchSettings) -> Definition:
    if not match.game:
        raise click.UsageError("Name the game: --game FILE.py, or --game openspiel:NAME.")
    return read_definition(match.game, Path())


def make_game(match: OwnMatchSettings, launch: PipedLaunchSettings, nodes: int | None) -> "OwnGame":
    from gamehall.games.own_game import own_game

    return own_game(definition_of(match), match, launch, nodes)


def _exercise(
    match: OwnMatchSettings, launch: PipedLaunchSettings, play: GradingPlaySettings
) -> "BotExercise":
    from gamehall.games.exercise import own_exercise

    return own_exercise(definition_of(match), match, launch, play)


OWN_GAME = GameKind(
    match=OwnMatchSettings,
    launch=PipedLaunchSettings,
    levels=tuple(PLAYOUTS),
    keyword=KEYWORD,
    for_checks=("game", "move_time", "bank", "max_moves"),
    make_game=make_game,
    make_exercise=_exercise,
    common="--game",
    unused=("port",),
)
