"""Isola for the commands that every game with matches has. Its code loads when one runs."""

from typing import TYPE_CHECKING

from arena.bots.levels import LEVELS
from arena.settings import BotLaunchSettings, MatchSettings
from arena.wire.protocol import KEYWORD
from gamehall.cli.game_commands import GameKind
from gamehall.contest.settings import GradingPlaySettings

if TYPE_CHECKING:
    from arena.tournament.game import Isola
    from gamehall.contest.tournament.tournament import LiveBoards
    from gamehall.grading.bot_exercise import BotExercise
    from gamehall.storage.database import Database


def _game(match: MatchSettings, launch: BotLaunchSettings, nodes: int | None) -> "Isola":
    from arena.tournament.game import Isola

    return Isola(match, launch, nodes)


def _exercise(
    match: MatchSettings, launch: BotLaunchSettings, play: GradingPlaySettings
) -> "BotExercise":
    from arena.assignment import isola_exercise

    return isola_exercise(match, launch, play)


def _live_boards(game: "Isola", records: "Database") -> "LiveBoards":
    from arena.spectate.section import MatchesSection
    from gamehall.contest.tournament.tournament import LiveBoards

    section = MatchesSection(records)
    return LiveBoards(section, lambda launcher: game.open_referee(launcher, section.mirror))


ISOLA = GameKind(
    match=MatchSettings,
    launch=BotLaunchSettings,
    levels=LEVELS,
    keyword=KEYWORD,
    for_checks=("move_time", "bank", "ack_time"),
    make_game=_game,
    make_exercise=_exercise,
    live_boards=_live_boards,
)
