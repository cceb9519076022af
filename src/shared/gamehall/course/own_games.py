"""The plug-in for an assignment whose `game` is a file of rules, or one of OpenSpiel's."""

from functools import partial

from gamehall.contest.settings import GradingPlaySettings
from gamehall.course.materials import Materials, kits_in
from gamehall.course.plugin import Plugin
from gamehall.games.definition import Definition
from gamehall.games.exercise import own_exercise, task_text
from gamehall.games.own_game import OwnGame
from gamehall.games.settings import OwnMatchSettings, PipedLaunchSettings
from gamehall.grading.exercise import Exercise


def plugin_for(definition: Definition) -> Plugin:
    return Plugin(
        make_exercise=partial(own_exercise, definition),
        settings=(OwnMatchSettings, PipedLaunchSettings, GradingPlaySettings),
        usual=("move_time", "bank", "max_memory", "fetch"),
        without=("game", "rounds", "openings", "no_clock", "port", "graded", "run_as"),
        materials=_materials,
    )


def _materials(exercise: Exercise) -> Materials:
    assert isinstance(exercise.game, OwnGame)
    return Materials(task_text(exercise.game.description), kits_in(exercise.starters))
