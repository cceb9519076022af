"""Proofs that one player, the attacker, wins within some number of turns against every defence.

The attacker may skip turns, which can only lose proofs. The defender skips none, but most of its
exclusions are answered together. A proof yields a *zone*: the cells that the attacker steps to,
excludes or needs as a way out anywhere in it. Removing a cell outside the zone leaves all the
attacker's turns legal and gives the defender no new ones, so the same proof holds there. After a
defender's step, the prover therefore first lets it exclude nothing, and then tries only the
exclusions inside the zone of that proof.

A zone is never empty, so 0 stands for "not proven".
"""

from arena.bots.engine.board import (
    NO_TURN,
    after_step,
    around,
    can_trap,
    grow,
    roomiest,
    trapping_turn,
)
from arena.bots.engine.jit import inlined, int64, kernel, spliced
from arena.bots.engine.native import count, lowest
from arena.bots.engine.state import State
from arena.bots.engine.table import (
    claim,
    holds,
    read_bounds,
    read_zone,
    slot_of,
    write_bounds,
    write_zone,
)
from arena.bots.engine.turns import (
    ANYWHERE,
    DECIDED,
    TURN_BITS,
    TURN_MASK,
    WIN,
    list_turns,
    take_best,
)

_NEVER = 999  # More turns than any round has.
_PER_EXIT, _PER_CELL = 150, 30
_ANYWHERE, _NEARBY, _ALL = int64(ANYWHERE), int64(2), int64(WIN)


@kernel
def prove(state: State, free: int, me: int, opponent: int, turns: int, ply: int) -> int:
    """The zone of a proof that the round ends within `turns`, or 0. `me` is to move.

    If `turns` is odd, `me` is the attacker and its winning turn is left in `state.best`. If it is
    even, `me` is the defender.
    """
    state.nodes += 1
    if state.nodes >= state.max_nodes:
        return 0
    if turns & 1:
        return _attack(state, free, me, opponent, turns, ply)
    return _defend(state, free, me, opponent, turns, ply)


@spliced
def _attack(state: State, free: int, me: int, opponent: int, turns: int, ply: int) -> int:
    if not around(opponent) & free:  # The defender has walled itself in.
        return 1 << int(lowest(around(me) & free))
    if can_trap(free, me, opponent):
        state.best = trapping_turn(free, me, opponent)
        return 1 << int(state.best >> 6)  # Should the exclusion be gone already, any other will do.
    if turns == 1:
        return 0
    slot = slot_of(free, me, opponent)
    if holds(state, slot, free, me, opponent):
        won_in, failed_in, width, state.best = read_bounds(state, slot)
        if won_in <= turns:
            return read_zone(state, slot)
        if failed_in >= turns and width >= state.width:
            return 0
    zone, turn = _try_attacks(state, free, me, opponent, turns, ply)
    if state.nodes < state.max_nodes:
        claim(state, slot, free, me, opponent)
        write_bounds(
            state, slot, turns if zone else _NEVER, 0 if zone else turns, state.width, turn
        )
        write_zone(state, slot, zone)
    state.best = turn
    return zone


@spliced
def _try_attacks(
    state: State, free: int, me: int, opponent: int, turns: int, ply: int
) -> tuple[int, int]:
    length = list_turns(state, free, me, opponent, ply, _ANYWHERE, _ALL)
    for index in range(length):
        state.turns[ply, index] -= _leeway(free, me, opponent, state.turns[ply, index]) << TURN_BITS
    for index in range(min(length, state.width)):
        rated = take_best(state, ply, index, length)
        if rated >> TURN_BITS < -DECIDED:
            break
        step, exclusion = rated >> 6 & 63, rated & 63
        after = after_step(free, me, step) ^ 1 << exclusion
        zone = prove(state, after, opponent, step, turns - 1, ply + 1)
        if zone:
            # Without a step after its own turn, the attacker would lose at once.
            way_out = me if exclusion != me else lowest(around(step) & after)
            return zone | 1 << step | 1 << exclusion | 1 << way_out, rated & TURN_MASK
    return 0, NO_TURN


@inlined
def _leeway(free: int, me: int, opponent: int, rated: int) -> int:
    """What an attack loses in rank for the room that it leaves.

    The network likes safe wins, but forcing ones have the shorter and smaller proofs.
    """
    after = after_step(free, me, rated >> 6 & 63) ^ 1 << (rated & 63)
    exits = around(opponent) & after
    return int(_PER_EXIT * count(exits) + _PER_CELL * count(grow(exits) & after))


@spliced
def _defend(state: State, free: int, me: int, opponent: int, turns: int, ply: int) -> int:
    if can_trap(free, me, opponent):
        return 0
    if turns > 2:  # Most attacks fail, and the defence that looks best usually shows it.
        length = list_turns(state, free, me, opponent, ply, _NEARBY, _ALL)
        rated = take_best(state, ply, 0, length)
        step, exclusion = rated >> 6 & 63, rated & 63
        after = after_step(free, me, step) ^ 1 << exclusion
        if not prove(state, after, opponent, step, turns - 1, ply + 1):
            return 0
    zone = 0
    steps = around(me) & free
    while steps:
        step = roomiest(free, steps)
        steps ^= 1 << step
        part = _answer_exclusions(
            state, after_step(free, me, step), opponent, step, turns - 1, ply + 1
        )
        if not part:
            return 0
        zone |= part
    return zone


@spliced
def _answer_exclusions(
    state: State, free: int, attacker: int, defender: int, turns: int, ply: int
) -> int:
    """A zone that serves against every exclusion that the defender can now make, or 0."""
    zone = prove(state, free, attacker, defender, turns, ply)
    # Having to exclude can be what loses, so a failure above does not yet save the defender.
    exclusions = zone & free if zone else free
    while exclusions:
        exclusion = lowest(exclusions & around(attacker) or exclusions)
        exclusions ^= 1 << exclusion
        part = prove(state, free ^ 1 << exclusion, attacker, defender, turns, ply)
        if not part:
            return 0
        zone |= part
    return zone
