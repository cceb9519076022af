"""Reading a match's rounds a page at a time, since there may be millions."""

import sqlite3

import msgspec

from arena.records import matches as records


def round_page(
    connection: sqlite3.Connection, match_id: int, first: int, limit: int
) -> dict[str, object]:
    """`limit` rounds from number `first`, with the score before them and any analysis."""
    (total,) = connection.execute(
        "SELECT coalesce(max(number), 0) FROM rounds WHERE match = ?", (match_id,)
    ).fetchone()
    score = connection.execute(
        """SELECT count(nullif(winner, 2)), count(nullif(winner, 1))
        FROM rounds WHERE match = ? AND number < ?""",
        (match_id, first),
    ).fetchone()
    rounds = list(records.rounds_of(connection, match_id, first=first, limit=limit))
    last = rounds[-1].number if rounds else 0
    analyses = connection.execute(
        "SELECT round, data FROM analyses WHERE match = ? AND round BETWEEN ? AND ?",
        (match_id, first, last),
    )
    return {
        "total": total,
        "score": score,
        "rounds": rounds,
        "analyses": {number: msgspec.Raw(data) for number, data in analyses},
        "next": last + 1 if 0 < last < total else None,
    }
