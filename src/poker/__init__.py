"""EASYPOKER. The names exported here are the public interface."""

from typing import TYPE_CHECKING

from gamehall.exports import export_lazily

if TYPE_CHECKING:
    from gamehall.errors import GamehallError
    from poker.bots.bot import run_bot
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
    from poker.rules.hands import Rank, rank_hand
    from poker.rules.refusal import Refused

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

export_lazily(
    __name__,
    [
        "poker.rules.hands",
        "poker.rules.refusal",
        "poker.client.events",
        "poker.client.api",
        "poker.bots.bot",
    ],
)
