"""A guest or an account, and the connection that speaks for it."""

from gamehall.net.connection import Connection
from poker.rules.bank import Wallet


class Player(Wallet):
    __slots__ = ("away", "away_until", "connection", "extended", "rooms", "unsent")

    def __init__(self, name: str, balance: int, *, limited: bool) -> None:
        super().__init__(name, balance, limited=limited)
        self.connection: Connection | None = None
        self.extended = False  # It has said HELLO.
        self.away = False  # It plays in a browser, and nobody is looking at its tables.
        self.away_until: float | None = None  # The Unix time at which it loses its connection.
        self.rooms: dict[str, None] = {}  # Their names, as a set in the order of joining.
        self.unsent = ""  # Goes with the next `send`, which saves a write. Do not await in between.

    def send(self, lines: str = "") -> None:
        text, self.unsent = self.unsent + lines, ""
        if text and self.connection is not None:
            self.connection.send(text.encode())
