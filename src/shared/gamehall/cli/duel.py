"""`gamehall duel`"""

from gamehall.cli.game_commands import duel_command
from gamehall.cli.kind import OWN_GAME

command = duel_command(OWN_GAME)
