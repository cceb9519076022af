"""`arena grade`"""

from arena.cli.kind import ISOLA
from gamehall.cli.game_commands import grade_command

command = grade_command(ISOLA)
