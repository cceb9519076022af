"""An Isola round as a contest sees it, and what others may read of it."""

from collections.abc import Collection

import msgspec
from msgspec.structs import replace

from arena.match.results import Fault, FaultKind, RoundRecord
from gamehall.contest.faults import ABSENCES, detail_for_others
from gamehall.contest.results import NOT_BUILT, NOT_STARTED, RoundFault, RoundResult

FAULT_COLUMNS = (
    NOT_BUILT,
    NOT_STARTED,
    "not_confirmed",
    "disconnected",
    "time",
    "invalid_input",
    "invalid_move",
    "invalid_exclusion",
    "client_error",
)


def absence(player: int, column: str, problem: str) -> Fault:
    """The fault of a bot that never came. `column` is `NOT_BUILT` or `NOT_STARTED`."""
    detail = ABSENCES[column]
    return Fault(
        player=player, kind=FaultKind.NOT_CONFIRMED, detail=detail, gone=True, hint=problem
    )


def round_result(record: RoundRecord) -> RoundResult:
    first_movers, second_movers = record.think_times[0::2], record.think_times[1::2]
    if record.first == 1:
        think_times = (first_movers, second_movers)
    else:
        think_times = (second_movers, first_movers)
    return RoundResult(
        number=record.number,
        winner=record.winner,
        faults=tuple(_round_fault(fault, record) for fault in record.faults),
        opening=(record.first, record.starts),
        turns=record.turns,
        think_times=think_times,
        payload=msgspec.json.encode(record).decode(),
    )


def without_others_words(record: RoundRecord, own_players: Collection[int]) -> RoundRecord:
    """A fault's detail may quote the bot, and a `client_error` may hold its source."""
    faults = []
    for fault in record.faults:
        if fault.player in own_players:
            faults.append(fault)
        else:
            detail = detail_for_others(fault.detail)
            faults.append(replace(fault, detail=detail, received=None, hint=None))
    return replace(record, faults=tuple(faults))


def _round_fault(fault: Fault, record: RoundRecord) -> RoundFault:
    return RoundFault(
        player=fault.player,
        kind=str(fault.kind),
        column=_column_of(fault),
        rounds_lost=1 + record.later_forfeited if fault.gone else 1,
        detail=fault.detail,
        hint=fault.hint,
        received=fault.received,
    )


def _column_of(fault: Fault) -> str:
    # The protocol has no fault for a bot that never came, so the stored `detail` tells these apart.
    for column, detail in ABSENCES.items():
        if fault.detail == detail:
            return column
    return fault.kind.name.lower()
