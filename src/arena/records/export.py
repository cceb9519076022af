"""Stored matches in the formats that other programs read."""

from collections.abc import Iterable, Iterator
from datetime import UTC, datetime

import msgspec

from arena.match.results import MatchRecord, RoundRecord

CSV_HEADER = (
    *("match", "started", "ended", "status", "player1", "player2", "score1", "score2"),
    *("winner", "unplayed", "size", "faults1", "faults2"),
)


def json_line(match: MatchRecord, rounds: Iterable[RoundRecord]) -> Iterator[bytes]:
    """The match with its `rounds`, in pieces, because there may be millions of them."""
    yield msgspec.json.encode(match)[:-1] + b',"rounds":['
    for index, record in enumerate(rounds):
        yield b"," * bool(index) + msgspec.json.encode(record)
    yield b"]}\n"


def csv_row(match: MatchRecord, rounds: Iterable[RoundRecord]) -> list[object]:
    faults = [0, 0]
    for record in rounds:
        for fault in record.faults:
            faults[fault.player - 1] += 1
    return [
        *(match.id, _moment(match.started), _moment(match.ended), match.status),
        *(*match.players, *match.score, match.winner, match.unplayed),
        *(match.settings.size, *faults),
    ]


def _moment(seconds: float | None) -> str | None:
    if seconds is None:
        return None
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="seconds")
