"""Kutyaszorító (Isola). The names exported here are the public interface."""

from typing import TYPE_CHECKING

from gamehall.exports import export_lazily

if TYPE_CHECKING:
    from arena.client.api import run_bot
    from arena.rules.position import (
        Cell,
        IllegalExclusion,
        IllegalStep,
        IllegalTurn,
        Outcome,
        Position,
        Strategy,
        Turn,
    )
    from gamehall.errors import GamehallError

__all__ = [
    "Cell",
    "GamehallError",
    "IllegalExclusion",
    "IllegalStep",
    "IllegalTurn",
    "Outcome",
    "Position",
    "Strategy",
    "Turn",
    "run_bot",
]

export_lazily(__name__, ["gamehall.errors", "arena.rules.position", "arena.client.api"])
