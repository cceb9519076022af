"""Reading matches, players and rounds a page at a time, since there may be millions."""

import itertools
import sqlite3
from collections.abc import Mapping, Set

import msgspec

from arena.match.results import MatchRecord
from arena.records import matches as records
from gamehall.contest.records import analyses_of
from gamehall.storage.search import find_names

_MAX_FAULTY = 200


def match_page(
    connection: sqlite3.Connection, before: int, limit: int, player: str | None
) -> dict[str, object]:
    found = [
        *records.recent_matches(
            connection, limit=limit + 1, before=before, player=player, ended_only=True
        )
    ]
    matches = [_listed(connection, each) for each in found[:limit]]
    return {"matches": matches, "next": found[limit - 1].id if found[limit:] else None}


def _listed(connection: sqlite3.Connection, match: MatchRecord) -> dict[str, object]:
    faulty, departure = records.faulty_rounds(connection, match.id, 1), None
    if faulty:
        query = """SELECT json_extract(record, '$.faults[0].departure') FROM rounds
            WHERE match = ? AND number = ? AND json_valid(record)"""
        row = connection.execute(query, (match.id, faulty[0])).fetchone()
        departure = row[0] if row else None
    return {**msgspec.structs.asdict(match), "faulty_rounds": faulty, "departure": departure}


def player_page(
    connection: sqlite3.Connection, wanted: Mapping[str, str], limit: int, playing: Set[str]
) -> dict[str, object]:
    """The one `name`, those that fit `search`, or all. A search also finds who is `playing`."""
    after = wanted.get("after", "")
    finished = "SELECT name FROM players WHERE matches > 0"
    if "name" in wanted:
        rows = connection.execute(f"{finished} AND name = ?", (wanted["name"],))
        names = [name for (name,) in rows if name > after]
    elif "search" in wanted:
        others = (name for (name,) in connection.execute(finished) if name not in playing)
        known = itertools.chain(playing, others)
        names = find_names(known, wanted["search"], after=after, limit=limit + 1)
    else:
        query = f"{finished} AND name > ? ORDER BY name LIMIT ?"
        names = [name for (name,) in connection.execute(query, (after, limit + 1))]
    players = [_totals(connection, name) for name in names[:limit]]
    return {"players": players, "next": names[limit - 1] if names[limit:] else None}


def _totals(connection: sqlite3.Connection, name: str) -> dict[str, object]:
    query = "SELECT matches, wins, draws FROM players WHERE name = ?"
    matches, wins, draws = connection.execute(query, (name,)).fetchone() or (0, 0, 0)
    losses = matches - wins - draws
    return {"player": name, "matches": matches, "wins": wins, "draws": draws, "losses": losses}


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
