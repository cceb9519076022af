"""The one error that the rules and the protocol have in common."""

from gamehall.errors import GamehallError


class Refused(GamehallError):
    """A command is answered with `ERROR`. The text is the reason."""
