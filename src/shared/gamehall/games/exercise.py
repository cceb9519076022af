"""A game of one's own as an assignment: what its grade is made of, and what students read."""

from pathlib import Path

import msgspec
from msgspec.structs import replace

from gamehall.contest.settings import GradingPlaySettings
from gamehall.games.definition import Definition
from gamehall.games.messages import Position
from gamehall.games.own_game import own_game
from gamehall.games.rules_process import Description
from gamehall.games.seats import Question
from gamehall.games.settings import KEYWORD, OwnMatchSettings, PipedLaunchSettings
from gamehall.grading.bot_exercise import BotExercise

STARTERS = Path(__file__).with_name("starters")


def own_exercise(
    definition: Definition,
    match: OwnMatchSettings,
    launch: PipedLaunchSettings,
    play: GradingPlaySettings,
) -> BotExercise:
    game = own_game(definition, match, replace(launch, graded=True), play.nodes)
    return BotExercise(
        game=game,
        play=play,
        titles=(game.description.title,),
        keyword=KEYWORD,
        starters=STARTERS,
        points={"protocol": 40, "random": 15, "search": 25, "strong": 0, "class": 20},
    )


def task_text(description: Description) -> str:
    """The rules, and how a bot speaks, with a real line of this game. It is Markdown."""
    protocol = Path(__file__).with_name("protocol.md").read_text("utf-8")
    position = msgspec.json.decode(description.first_position, type=Position)
    question = Question(1, position.to_move, bytes(position.view), [], position.legal, False)
    line = question.as_line(seconds=1.0, bank=10.0).decode()
    return (
        f"# {description.title}\n\n{description.text}\n\n{protocol}\n"
        f"In this game, a first line may be:\n\n```json\n{line}```\n"
    )
