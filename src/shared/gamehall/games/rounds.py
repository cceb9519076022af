"""A round as it is stored, as a contest sees it, and as others may read it.

The players of a match are 1 and 2. The rules know only sides, 0 and 1, which swap with each round.
"""

from collections.abc import Collection
from typing import Literal

import msgspec
from msgspec.structs import replace

from gamehall.contest import faults
from gamehall.contest.results import NOT_BUILT, NOT_STARTED, RoundFault, RoundResult
from gamehall.games.messages import Frames

COLUMN_OF_KIND = {
    faults.DISCONNECTED: "disconnected",
    faults.TIME: "time",
    faults.INVALID_INPUT: "invalid_input",
    faults.INVALID_MOVE: "invalid_move",
}
FAULT_COLUMNS = (NOT_BUILT, NOT_STARTED, *COLUMN_OF_KIND.values())

Ending = Literal["outcome", "fault", "max_moves"]


class PlayedMove(msgspec.Struct, frozen=True, array_like=True):
    player: int
    move: str
    seconds: float | None  # `None` for a move of the referee's opening.


class RoundRecord(msgspec.Struct, frozen=True, kw_only=True):
    """It is stored as JSON, so a field keeps its name, and a new one needs a default."""

    number: int
    first: int  # The player who has side 0.
    moves: list[PlayedMove]
    ending: Ending
    winner: int | None  # `None` for a draw, and when both have faults.
    faults: tuple[RoundFault, ...] = ()
    # A replay needs no rules, so it still shows what happened after the game has been changed.
    frames: Frames

    def think_times(self, player: int) -> list[float]:
        own = [each.seconds for each in self.moves if each.player == player]
        return [seconds for seconds in own if seconds is not None]


def round_result(record: RoundRecord) -> RoundResult:
    # A bot is started when it is first asked. If it never comes, the moves before are no play.
    is_forfeit = any(fault.is_absence for fault in record.faults)
    turns = [each.move for each in record.moves if each.seconds is not None]
    return RoundResult(
        number=record.number,
        winner=record.winner,
        drawn=record.winner is None and not record.faults,
        faults=record.faults,
        opening=(record.first, [each.move for each in record.moves if each.seconds is None]),
        turns=[] if is_forfeit else turns,
        think_times=(record.think_times(1), record.think_times(2)),
        payload=msgspec.json.encode(record).decode(),
    )


def without_others_words(record: RoundRecord, own_players: Collection[int]) -> RoundRecord:
    shown = []
    for fault in record.faults:
        if fault.player in own_players:
            shown.append(fault)
        else:
            detail = faults.detail_for_others(fault.detail)
            shown.append(replace(fault, detail=detail, received=None, hint=None))
    return replace(record, faults=tuple(shown))
