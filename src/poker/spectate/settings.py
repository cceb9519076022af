"""What spectators of EASYPOKER may see."""

from typing import Annotated

from gamehall.settings import Count, about
from gamehall.web.settings import VisitorSettings


class PokerWebSettings(VisitorSettings, frozen=True, kw_only=True):
    referee_token: Annotated[
        str | None,
        about("Secret with which a spectator sees hands and bets live. Set it as a variable."),
    ] = None
    max_withheld: Annotated[Count, about("Lines per game kept back for the showdown.")] = 256
