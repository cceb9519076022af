"""The Isola assignment: what its grade is made of, and its plug-in for a course."""

from pathlib import Path

from msgspec.structs import replace

from arena.settings import BotLaunchSettings, MatchSettings
from arena.tournament.game import Isola
from arena.wire.protocol import KEYWORD
from gamehall.contest.settings import GradingPlaySettings
from gamehall.course.materials import Materials, kits_in
from gamehall.course.plugin import Plugin
from gamehall.grading.bot_exercise import BotExercise
from gamehall.grading.exercise import Exercise


def isola_exercise(
    match: MatchSettings, launch: BotLaunchSettings, play: GradingPlaySettings
) -> BotExercise:
    return BotExercise(
        game=Isola(match, replace(launch, graded=True), play.nodes),
        play=play,
        titles=("Kutyaszorító", "Kutyaszorito", "Isola"),
        keyword=KEYWORD,
        starters=Path(__file__).with_name("starters"),
        points={"protocol": 40, "random": 10, "greedy": 15, "search": 15, "strong": 0, "class": 20},
    )


def _materials(exercise: Exercise) -> Materials:
    """Students who are to write the networking themselves get the bare kits."""
    starters = exercise.starters if exercise.launch.api else exercise.starters / "bare"
    # The file is a link to docs/kutyaszorito.md. A wheel has a copy in its place.
    text = Path(__file__).with_name("task.md").read_text("utf-8")
    return Materials(text, kits_in(starters))


PLUGIN = Plugin(
    make_exercise=isola_exercise,
    settings=(MatchSettings, BotLaunchSettings, GradingPlaySettings),
    usual=("size", "move_time", "bank", "max_memory", "fetch", "api"),
    without=("rounds", "openings", "no_clock", "graded", "run_as"),
    materials=_materials,
)
