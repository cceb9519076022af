"""EASYPOKER. The names exported here are the public interface."""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from poker.bots import run_bot
    from poker.client.api import Client, RoomInfo, connect
    from poker.client.events import (
        Deal,
        Disconnected,
        GameOver,
        Left,
        Reconnected,
        Seated,
        Showdown,
        TimeLeft,
        UnknownLine,
    )
    from poker.client.link import ConnectionLost, NoAnswer
    from poker.hands import Rank, rank_hand
    from poker.protocol import Refused
    from shared.errors import GamehallError

__all__ = [
    "Client",
    "ConnectionLost",
    "Deal",
    "Disconnected",
    "GameOver",
    "GamehallError",
    "Left",
    "NoAnswer",
    "Rank",
    "Reconnected",
    "Refused",
    "RoomInfo",
    "Seated",
    "Showdown",
    "TimeLeft",
    "UnknownLine",
    "connect",
    "rank_hand",
    "run_bot",
]

_HOMES = ("poker.hands", "poker.protocol", "poker.client.events", "poker.client.api", "poker.bots")

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        """Import on first use, so that `poker --help` stays quick."""
        for home in map(importlib.import_module, _HOMES if name in __all__ else ()):
            if hasattr(home, name):
                return getattr(home, name)
        raise AttributeError(f"module 'poker' has no attribute {name!r}")
