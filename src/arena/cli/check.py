"""`arena check`"""

from arena.cli.kind import ISOLA
from gamehall.cli.game_commands import check_command

command = check_command(ISOLA, "arena check -- python3 bot.py")
