"""Trying a position's turns one deep: each gets the static score of the position it leads to.

A rated turn is `score << 12 | turn`, so that comparing two compares their scores. The player must
not be able to trap its opponent at once; the callers settle that case themselves.

Players who stand close together share their ground, so every exclusion near the opponent may hurt
its maker more. They then also try one far away, which amounts to waiting.
"""

from arena.bots.engine.board import after_step, around, can_trap, remotest, roomiest, within
from arena.bots.engine.jit import inlined, kernel
from arena.bots.engine.native import lowest
from arena.bots.engine.network import estimate
from arena.bots.engine.state import State

WIN = 10_000  # Less the turns that it takes, counted from the root.
DECIDED = WIN - 100
TURN_BITS = 12
TURN_MASK = (1 << TURN_BITS) - 1
ANYWHERE = 0  # As a radius.

_HOPELESS = 60  # No other exclusion is likely to gain this much over the favourite one.


@inlined
def _rate(state: State, stepped: int, step: int, opponent: int, exclusion: int, ply: int) -> int:
    state.nodes += 1
    after = stepped ^ 1 << exclusion
    if not around(step) & after:
        score = ply + 1 - WIN
    elif can_trap(after, opponent, step):
        score = ply + 2 - WIN
    else:
        score = -estimate(state.weights, after, opponent, step)
    return score << TURN_BITS | step << 6 | exclusion


@inlined
def _next_step(state: State, free: int, steps: int, ply: int) -> int:
    killer: int = state.killers[ply] >> 6
    return killer if steps >> killer & 1 else roomiest(free, steps)


@kernel
def list_turns(
    state: State, free: int, me: int, opponent: int, ply: int, radius: int, enough: int
) -> int:
    """Fill `state.turns[ply]` with rated turns, and return how many there are.

    Except to wait, only cells within `radius` steps of the opponent are excluded. The list ends
    early with the first turn that scores `enough`.
    """
    length = 0
    steps = around(me) & free
    while steps:
        step = _next_step(state, free, steps, ply)
        steps ^= 1 << step
        stepped = after_step(free, me, step)
        exclusions = stepped
        if radius != ANYWHERE:  # The way may lead through `step`, which will be free again.
            exclusions &= within(free | 1 << me, opponent, radius)
        if around(step) & around(opponent):
            exclusions |= remotest(stepped, step, opponent)
        while exclusions:
            exclusion = lowest(exclusions & around(opponent) or exclusions)
            exclusions ^= 1 << exclusion
            state.turns[ply, length] = rated = _rate(state, stepped, step, opponent, exclusion, ply)
            length += 1
            if rated >> TURN_BITS >= enough:
                return length
    return length


@inlined
def take_best(state: State, ply: int, start: int, length: int) -> int:
    """Swap the best listed turn from `start` on into `start`, and return it."""
    best, where = state.turns[ply, start], start
    for index in range(start + 1, length):
        if state.turns[ply, index] > best:
            best, where = state.turns[ply, index], index
    state.turns[ply, where] = state.turns[ply, start]
    state.turns[ply, start] = best
    return int(best)


@kernel
def last_turn(
    state: State, free: int, me: int, opponent: int, ply: int, alpha: int, beta: int
) -> int:
    """The best rated turn at the horizon.

    It excludes a cell next to the opponent, or the one that was last best, or waits.
    """
    best = -WIN << TURN_BITS | state.killers[ply]
    steps = around(me) & free
    while steps:
        step = _next_step(state, free, steps, ply)
        steps ^= 1 << step
        stepped = after_step(free, me, step)
        exclusions = around(opponent) & stepped | stepped & 1 << (best & 63)
        if around(step) >> opponent & 1:
            exclusions |= remotest(stepped, step, opponent)
        while exclusions:
            favourite = exclusions & 1 << (best & 63)
            exclusion = lowest(favourite or exclusions)
            exclusions ^= 1 << exclusion
            rated = _rate(state, stepped, step, opponent, exclusion, ply)
            score, to_beat = rated >> TURN_BITS, best >> TURN_BITS
            if score >= beta:
                return rated
            best = max(best, rated)
            if (
                favourite
                and min(score, to_beat) > -DECIDED
                and score < max(to_beat, alpha) - _HOPELESS
            ):
                break
    return int(best)
