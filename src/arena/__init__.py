"""Kutyaszorító (Isola). The names exported here are the public interface."""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from arena.client import run_bot
    from arena.rules import (
        Cell,
        IllegalExclusion,
        IllegalStep,
        IllegalTurn,
        Outcome,
        Position,
        Strategy,
        Turn,
    )
    from shared.errors import GamehallError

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

_HOMES = {"run_bot": "arena.client", "GamehallError": "shared.errors"}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        """Import on first use, so that `arena --help` stays quick."""
        if name not in __all__:
            raise AttributeError(f"module 'arena' has no attribute {name!r}")
        return getattr(importlib.import_module(_HOMES.get(name, "arena.rules")), name)
