"""Reading matches, players and rounds a page at a time, since there may be millions."""

import sqlite3
from collections.abc import Mapping

import msgspec

from arena.records import matches as records
from gamehall.contest.records import analyses_of
from gamehall.storage.files import search_pattern

_MAX_FAULTY = 200


def match_page(
    connection: sqlite3.Connection, before: int, limit: int, player: str | None
) -> dict[str, object]:
    found = [
        *records.recent_matches(
            connection, limit=limit + 1, before=before, player=player, ended_only=True
        )
    ]
    matches = [
        {
            **msgspec.structs.asdict(each),
            "faulty_rounds": records.faulty_rounds(connection, each.id, 1),
        }
        for each in found[:limit]
    ]
    return {"matches": matches, "next": found[limit - 1].id if found[limit:] else None}


def player_page(
    connection: sqlite3.Connection, wanted: Mapping[str, str], limit: int
) -> dict[str, object]:
    """The one `name`, or those that fit `search`."""
    query = f"""SELECT name, matches, wins, draws, matches - wins - draws FROM players
        WHERE {"name = :name" if "name" in wanted else "name GLOB :pattern"}
            AND name > :after AND matches > 0 ORDER BY name LIMIT :limit"""
    values = {"after": "", **wanted, "pattern": search_pattern(wanted.get("search", ""))}
    rows = connection.execute(query, {**values, "limit": limit + 1}).fetchall()
    keys = ("player", "matches", "wins", "draws", "losses")
    players = [dict(zip(keys, row, strict=True)) for row in rows[:limit]]
    return {"players": players, "next": rows[limit - 1][0] if rows[limit:] else None}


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
    return {
        "total": total,
        "faulty_rounds": records.faulty_rounds(connection, match_id, _MAX_FAULTY),
        "score": score,
        "rounds": rounds,
        "analyses": analyses_of(connection, match_id, last, first),
        "next": last + 1 if 0 < last < total else None,
    }
