"""The error for a request that the course's rules do not allow."""

from gamehall.errors import GamehallError


class Refusal(GamehallError):
    """What was asked is not done. It has the HTTP status that says so."""

    def __init__(self, status: int, text: str) -> None:
        super().__init__(text)
        self.status = status
