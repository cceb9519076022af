"""The transposition table. An entry holds its whole position, so a hit is never a collision."""

from arena.bots.engine.jit import inlined
from arena.bots.engine.state import TABLE_BITS, State

_FREE, _PLAYERS, _NUMBERS, _ZONE = range(4)
_MIX = 0x2545_F491_4F6C_DD1D  # Any odd number with well-spread bits.


@inlined
def slot_of(free: int, me: int, opponent: int) -> int:
    mixed = (free ^ free >> 29) * _MIX + (me << 6 | opponent)
    return (mixed ^ mixed >> 32) * _MIX >> 64 - TABLE_BITS & (1 << TABLE_BITS) - 1


@inlined
def holds(state: State, slot: int, free: int, me: int, opponent: int) -> bool:
    players = state.era << 12 | me << 6 | opponent
    return bool(state.table[slot, _FREE] == free and state.table[slot, _PLAYERS] == players)


@inlined
def claim(state: State, slot: int, free: int, me: int, opponent: int) -> None:
    """Give `slot` to this position, whatever it held."""
    state.table[slot, _FREE] = free
    state.table[slot, _PLAYERS] = state.era << 12 | me << 6 | opponent


@inlined
def write_bounds(state: State, slot: int, lower: int, upper: int, depth: int, turn: int) -> None:
    """Each of the four must fit in 16 signed bits."""
    packed = lower << 48 | (upper & 0xFFFF) << 32 | (depth & 0xFFFF) << 16 | turn & 0xFFFF
    state.table[slot, _NUMBERS] = packed


@inlined
def read_bounds(state: State, slot: int) -> tuple[int, int, int, int]:
    packed = state.table[slot, _NUMBERS]
    return packed >> 48, packed << 16 >> 48, packed << 32 >> 48, packed << 48 >> 48


@inlined
def write_zone(state: State, slot: int, zone: int) -> None:
    state.table[slot, _ZONE] = zone


@inlined
def read_zone(state: State, slot: int) -> int:
    return int(state.table[slot, _ZONE])
