"""A finished game, as it is stored, exported and shown."""

import sys
from typing import Annotated

from msgspec import Meta, Struct
from msgspec.structs import force_setattr

from poker.rules.cards import Cards
from poker.rules.stakes import Rule

UnixTime = Annotated[float, Meta(ge=0, le=3e10)]  # What every system can print as a date.


class SeatRecord(Struct, frozen=True, gc=False):
    player: str
    cards: Cards
    stake: int
    payout: int  # The whole share of the pot; 0 for a loser.
    left: bool  # Left while betting was open, and so could not win.
    bet_ms: int | None  # From the deal to the bet that stood; `None` without a bet.


class Settlement(Struct, frozen=True, gc=False):
    carried_in: int
    carried_out: int
    seats: list[SeatRecord]


class GameRecord(Struct, frozen=True, gc=False, omit_defaults=True):
    """A default is left out of the JSON, so that the checksums of older games still hold."""

    id: int  # Counts from 1 in the order of settlement, over all rooms.
    room: str
    min_bet: int
    started: UnixTime
    ended: UnixTime
    carried_in: int
    carried_out: int
    seats: list[SeatRecord]
    rule: Rule = "original"

    def __post_init__(self) -> None:
        force_setattr(self, "rule", sys.intern(self.rule))  # msgspec knows a default by identity.

    @property
    def pot(self) -> int:
        return self.carried_in + sum(seat.stake for seat in self.seats)

    @property
    def winners(self) -> list[str]:
        return [seat.player for seat in self.seats if seat.payout]
