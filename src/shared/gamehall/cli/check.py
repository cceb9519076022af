"""`gamehall check`"""

from gamehall.cli.game_commands import check_command
from gamehall.cli.kind import OWN_GAME

command = check_command(OWN_GAME, "gamehall check --game FILE.py -- python3 bot.py")
