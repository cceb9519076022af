"""How a match's rounds and faults enter the standings, and what others may read of them."""

from collections.abc import Collection

import msgspec

from arena.match.results import Fault, FaultKind, RoundRecord
from gamehall.ranking.scores import MatchScore

# The protocol has no fault for a bot that never came, so the stored `detail` tells these apart.
NOT_BUILT, NOT_STARTED = "the bot could not be built", "the bot did not start"
_WITHHELD = "The details are on that bot's own page."
FAULT_COLUMNS = (
    *("not_built", "not_started", "not_confirmed", "disconnected", "time"),
    *("invalid_input", "invalid_move", "invalid_exclusion", "client_error"),
)


def absence(player: int, why: str, problem: str) -> Fault:
    """`why` is `NOT_BUILT` or `NOT_STARTED`."""
    return Fault(player=player, kind=FaultKind.NOT_CONFIRMED, detail=why, gone=True, hint=problem)


def is_absence(fault: Fault) -> bool:
    return fault.detail in (NOT_BUILT, NOT_STARTED)


def fault_column(fault: Fault) -> str:
    if is_absence(fault):
        return "not_built" if fault.detail == NOT_BUILT else "not_started"
    return fault.kind.name.lower()


def count_round(outcome: MatchScore, record: RoundRecord) -> None:
    outcome.turns += len(record.turns)
    outcome.faults.update((fault.player - 1, fault_column(fault)) for fault in record.faults)


def without_others_words(record: RoundRecord, players: Collection[int]) -> RoundRecord:
    """A fault's detail may quote the bot, and a `client_error` may hold its source."""
    faults = tuple(
        fault
        if fault.player in players
        else msgspec.structs.replace(
            fault,
            detail=fault.detail if is_absence(fault) else _WITHHELD,
            received=None,
            hint=None,
        )
        for fault in record.faults
    )
    return msgspec.structs.replace(record, faults=faults)
