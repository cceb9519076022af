"""`gamehall grade`"""

from gamehall.cli.game_commands import grade_command
from gamehall.cli.kind import OWN_GAME

command = grade_command(OWN_GAME)
