"""Greeting a bot that we have started, which may connect more than once."""

from collections.abc import Callable

import msgspec

from arena.match.results import Fault, FaultKind
from arena.match.seat import Seat
from gamehall.launch.meeting import StartedBot
from gamehall.net.connection import Connection

CONNECTED_TWICE = "It connected twice, and does not answer on its first connection. Connect once"


async def greet(
    bot: StartedBot, seat_for: Callable[[Connection], Seat]
) -> tuple[Seat, Fault | None]:
    """A connection that closes without a word only probed the port, if another one follows."""
    assert bot.connection is not None
    fault = await (seat := seat_for(bot.connection)).greet()
    if bot.arrivals is None:
        return seat, fault
    while fault and fault.kind is FaultKind.DISCONNECTED and not fault.received:
        if (connection := await bot.arrivals.next()) is None:
            break
        fault = await (seat := seat_for(connection)).greet()
    if fault and fault.kind is FaultKind.NOT_CONFIRMED and await bot.arrivals.next(wait=False):
        fault = msgspec.structs.replace(fault, hint=CONNECTED_TWICE)
    await bot.arrivals.end()
    return seat, fault
