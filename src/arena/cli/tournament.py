"""`arena tournament`"""

from arena.cli.kind import ISOLA
from gamehall.cli.game_commands import tournament_command

command = tournament_command(ISOLA)
