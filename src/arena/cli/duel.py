"""`arena duel`"""

from arena.cli.kind import ISOLA
from gamehall.cli.game_commands import duel_command

command = duel_command(ISOLA)
