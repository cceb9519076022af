"""What one run of the checker has learnt about its server, over all connections."""

import itertools
import secrets

import trio

from gamehall.check.verdicts import Finding
from poker.check.settings import CheckSettings


class Observations:
    def __init__(self, settings: CheckSettings) -> None:
        self.settings = settings
        self.readings: dict[str, str] = {}  # What the server made of each open point.
        self.has_newlines: bool | None = None
        self.creator_is_seated = False
        self.lines_heard = 0
        self.flawed: Finding | None = None
        self.foreign: Finding | None = None
        self._began = trio.current_time()
        self._room_numbers = itertools.count(1)
        self._room_prefix = "check" + secrets.token_hex(3)  # Earlier runs have left their rooms.

    def now(self) -> float:
        return round(trio.current_time() - self._began, 4)

    def new_room_name(self) -> str:
        return f"{self._room_prefix}r{next(self._room_numbers)}"
