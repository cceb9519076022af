"""A round's analysis, as it is stored and as the replay page reads it.

It is stored as JSON, so a field keeps its name, and a new one needs a default.
"""

import sqlite3

import msgspec
from msgspec import Struct

from arena.rules.position import Cell, Outcome
from gamehall.storage.database import Statement
from gamehall.storage.failures import StorageError
from gamehall.storage.files import connect_for_writing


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


def analysis_statement(
    match_id: int, number: int, analysis: RoundAnalysis | msgspec.Raw
) -> Statement:
    row = (match_id, number, msgspec.json.encode(analysis).decode())
    return "INSERT OR REPLACE INTO analyses (match, round, data) VALUES (?, ?, ?)", row


def store_analysis(path: str, match_id: int, number: int, analysis: RoundAnalysis) -> None:
    """One short transaction, so a server that has the file open is not held up."""
    try:
        with connect_for_writing(path) as db:
            db.execute(*analysis_statement(match_id, number, analysis))
    except sqlite3.Error as error:
        raise StorageError(
            f"Cannot store the analysis in {path}: {error}. Use --no-store to only print it."
        ) from None
