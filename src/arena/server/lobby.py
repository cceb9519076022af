"""Giving arrivals their ids, and pairing them.

Bots with different ids pair at once, so all who wait at one table have the same id. A person who
is away keeps her place, but is paired only when she is back.
"""

import bisect
import itertools
from collections.abc import Callable
from dataclasses import dataclass, field

import trio

from arena.match.seat import Seat

SAME_ID_WAIT = 1.0


@dataclass(slots=True, eq=False)
class Ticket:
    serial: int
    id: int
    seat: Seat | None = None  # Set while it waits at a table.
    patient: bool = False  # It has waited long enough to take a bot with its own id.
    waiting: trio.CancelScope = field(default_factory=trio.CancelScope)
    paired: bool = False


class Matchmaker:
    def __init__(self, start_match: Callable[[tuple[Seat, Seat]], None]) -> None:
        self._start_match = start_match
        self._serials = itertools.count()
        self._tables: dict[str, list[Ticket]] = {}  # Oldest first.
        self._unpaired: dict[int, set[Ticket]] = {1: set(), 2: set()}

    def __len__(self) -> int:
        return len(self._unpaired[1]) + len(self._unpaired[2])

    def enter(self) -> Ticket:
        scarcer = 2 if len(self._unpaired[2]) < len(self._unpaired[1]) else 1
        ticket = Ticket(next(self._serials), scarcer)
        self._unpaired[scarcer].add(ticket)
        return ticket

    def leave(self, ticket: Ticket) -> None:
        """Stop counting `ticket`, and end its wait."""
        self._unpaired[ticket.id].discard(ticket)
        ticket.waiting.cancel()
        if (seat := ticket.seat) is not None:
            ticket.seat = None
            self._tables[seat.table].remove(ticket)
            if not self._tables[seat.table]:
                del self._tables[seat.table]

    def dismiss_all(self) -> None:
        for ticket in [*self._unpaired[1], *self._unpaired[2]]:
            self.leave(ticket)

    async def wait_for_opponent(self, ticket: Ticket, seat: Seat) -> None:
        """Return when the bot has closed, or when its wait is over. Run in `ticket.waiting`."""
        if not seat.read_ahead() and not seat.has_spoken_ahead:
            return
        ticket.seat = seat
        bisect.insort(self._tables.setdefault(seat.table, []), ticket, key=lambda t: t.serial)
        self._pair(ticket, lambda rival: rival.id != ticket.id)
        with trio.move_on_after(SAME_ID_WAIT):
            await _until_closed(ticket)
            return
        if ticket.seat is not None:
            ticket.patient = True
            self._pair(ticket, lambda rival: rival.patient)
            await _until_closed(ticket)

    def waiting_at(self, table: str) -> list[Seat]:
        seats = [ticket.seat for ticket in self._tables.get(table, [])]
        return [seat for seat in seats if seat is not None and not seat.is_away]

    def welcome_back(self, seat: Seat) -> None:
        """Pair a person who was away with whoever has come meanwhile."""
        ticket = next(
            (each for each in self._tables.get(seat.table, []) if each.seat is seat), None
        )
        if ticket is not None:
            self._pair(ticket, lambda rival: rival.id != ticket.id or rival.patient)

    def _pair(self, ticket: Ticket, suits: Callable[[Ticket], bool]) -> None:
        assert ticket.seat is not None
        if ticket.seat.is_away:
            return
        for rival in list(self._tables[ticket.seat.table]):
            if rival is ticket or rival.seat is None or rival.seat.is_away or not suits(rival):
                continue
            if rival.seat.read_ahead():
                self._seat_together(*sorted((ticket, rival), key=lambda t: (t.id, t.serial)))
                return
            self.leave(rival)

    def _seat_together(self, first: Ticket, second: Ticket) -> None:
        assert first.seat is not None and second.seat is not None
        seats = first.seat, second.seat
        for ticket in (first, second):
            ticket.paired = True
            self.leave(ticket)
        self._start_match(seats)


async def _until_closed(ticket: Ticket) -> None:
    """Also returns once the ticket is off its table, since the seat may be a match's by then."""
    while ticket.seat is not None and ticket.seat.read_ahead():
        if not ticket.seat.can_read_ahead:
            await trio.sleep_forever()
        await ticket.seat.link.readable()
