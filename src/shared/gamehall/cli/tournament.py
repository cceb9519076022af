"""`gamehall tournament`"""

from gamehall.cli.game_commands import tournament_command
from gamehall.cli.kind import OWN_GAME

command = tournament_command(OWN_GAME)
