"""A round's analysis, as it is stored and as the replay page reads it.

It is stored as JSON, so a field keeps its name, and a new one needs a default.
"""

import contextlib
import sqlite3
from pathlib import Path

import msgspec
from msgspec import Struct

from arena.rules.position import Cell, Outcome
from gamehall.storage.files import BUSY_TIMEOUT, StorageError


class BestTurn(Struct, frozen=True):
    """Named as in the protocol."""

    move: Cell
    exclude: Cell


class TurnAnalysis(Struct, frozen=True, kw_only=True):
    """About one played turn and the position before it."""

    player: int
    evaluation: float  # Player 1's chance of winning. Exactly 0 or 1 only when proven.
    result: Outcome | None  # What is proven for `player`.
    turns: int | None  # Within how many turns.
    best: BestTurn
    better: bool  # `best` is clearly better than the played turn.
    threw_win: bool  # The played turn made a proven win a proven loss.


class RoundAnalysis(Struct, frozen=True):
    turns: list[TurnAnalysis]


def store_analysis(path: str, match_id: int, number: int, analysis: RoundAnalysis) -> None:
    """One short transaction, so a server that has the file open is not held up."""
    row = (match_id, number, msgspec.json.encode(analysis).decode())
    uri = f"{Path(path).resolve().as_uri()}?mode=rw"
    try:
        with contextlib.closing(sqlite3.connect(uri, uri=True, timeout=BUSY_TIMEOUT)) as db, db:
            db.execute("INSERT OR REPLACE INTO analyses (match, round, data) VALUES (?, ?, ?)", row)
    except sqlite3.Error as error:
        raise StorageError(
            f"Cannot store the analysis in {path}: {error}. Use --no-store to only print it."
        ) from None
