"""The search that chooses a turn: principal variation search, deepened turn by turn.

Turns are tried in the order of their static scores. The later and the worse a turn, the less deep
it is searched, and the hopeless ones are left out. So a decided score here is no proof: see
`prover`. Depths are in sixteenths of a turn. The constants were chosen by paired matches.
"""

import numpy as np

from arena.bots.engine.board import CELLS, NO_TURN, after_step, can_trap, trapping_turn
from arena.bots.engine.jit import inlined, int64, kernel, spliced
from arena.bots.engine.state import MAX_TURNS, State
from arena.bots.engine.table import claim, holds, read_bounds, slot_of, write_bounds
from arena.bots.engine.turns import (
    ANYWHERE,
    DECIDED,
    TURN_BITS,
    TURN_MASK,
    WIN,
    last_turn,
    list_turns,
    take_best,
)

TURN = 16

_MAX_DEPTH = 200 * TURN  # Reductions make a depth worth less than its number of turns.
_UNBOUNDED = 2 * WIN
_MARGIN, _MARGIN_PER_TURN = 150, 65  # How far a search may move a static score.
_SURE = 150  # Added to the margin for a cut-off without any search.
_TRIES, _TRIES_PER_TURN = 10, 4
_WIDE_DEPTH = 3 * TURN  # From here on, exclusions reach three steps from the opponent, not two.
_OVERWHELMING, _PATIENCE = 1000, 5_000_000  # From here on, the prover makes better use of time.
_SHALLOW = 3 * TURN
_PROMISING = 20  # A static score this far above beta makes a turn worth trying before any other.
_ASPIRATION = 50  # How far the root's score is expected to move from one depth to the next.
_RANK_REDUCTIONS = np.rint(3 + 9 * np.log2(np.arange(1, MAX_TURNS + 1))).astype(np.int16)
_GAP_PER_REDUCTION, _DEFICIT_PER_REDUCTION, _MAX_DEFICIT = 43, 13, 300


@kernel
def deepen(state: State, free: int, me: int, opponent: int) -> None:
    """Search until `state.max_nodes`, and leave the result in `state.best` and `state.score`."""
    state.nodes = 0
    for ply in range(CELLS):
        state.killers[ply] = 0
    if can_trap(free, me, opponent):
        state.best, state.score = trapping_turn(free, me, opponent), WIN - 1
        return
    root, widest = int64(0), int64(WIN)
    rated = last_turn(state, free, me, opponent, root, -widest, widest)
    state.best, state.score = rated & TURN_MASK, rated >> TURN_BITS
    for depth in range(2 * TURN, _MAX_DEPTH, TURN):
        _search_root(state, free, me, opponent, depth)
        if state.nodes >= state.max_nodes:
            return
        # Going on for a while after the end is in sight may show a defence that was left out.
        turns_left = WIN - abs(state.score)
        if abs(state.score) > DECIDED and (state.hasty or depth >= turns_left * TURN * 3 // 2):
            return
        if state.hasty and abs(state.score) > _OVERWHELMING and state.nodes > _PATIENCE:
            return


@inlined
def _search_root(state: State, free: int, me: int, opponent: int, depth: int) -> None:
    """Begin with a narrow window around the last score, and open the side on which it fails."""
    alpha, beta = int64(-WIN), int64(WIN)
    if depth > 4 * TURN and abs(state.score) < DECIDED:
        alpha, beta = state.score - _ASPIRATION, state.score + _ASPIRATION
    while state.nodes < state.max_nodes:
        score = _search(state, free, me, opponent, depth, int64(0), alpha, beta)
        if score <= alpha and alpha > -WIN:
            alpha = -WIN
        elif score >= beta and beta < WIN:
            beta = WIN
        else:
            return


@kernel
def _search(
    state: State, free: int, me: int, opponent: int, depth: int, ply: int, alpha: int, beta: int
) -> int:
    """The score for `me`, who cannot trap at once. It is meaningless once the nodes are spent."""
    if alpha >= WIN - ply - 3:
        return WIN - ply - 3
    if depth <= TURN:
        rated = last_turn(state, free, me, opponent, ply, alpha, beta)
        state.killers[ply] = rated & TURN_MASK
        return rated >> TURN_BITS
    slot, first = slot_of(free, me, opponent), NO_TURN
    if holds(state, slot, free, me, opponent):
        lower, upper, searched, first = read_bounds(state, slot)
        lower, upper = _later(lower, ply), _later(upper, ply)
        if ply and lower >= beta and (searched >= depth or lower > DECIDED):
            return lower
        if ply and upper <= alpha and (searched >= depth or upper < -DECIDED):
            return upper
    if first == NO_TURN and depth <= _SHALLOW and abs(beta) < DECIDED:
        # Near the horizon, listing every turn costs more than searching a good one.
        goal = beta + _PROMISING
        rated = last_turn(state, free, me, opponent, ply, goal - 1, goal)
        if rated >> TURN_BITS >= beta + _margin(depth, ply) + _SURE:
            return beta
        if rated >> TURN_BITS >= goal:
            first = rated & TURN_MASK
    score, turn = _try_turns(state, free, me, opponent, depth, ply, alpha, beta, first)
    if state.nodes >= state.max_nodes:  # The table outlives this search, so store nothing false.
        return score
    if turn != NO_TURN:
        state.killers[ply] = turn
    kept = _later(score, -ply)
    lower, upper = kept if score > alpha else -_UNBOUNDED, kept if score < beta else _UNBOUNDED
    claim(state, slot, free, me, opponent)
    write_bounds(state, slot, lower, upper, depth, turn)
    return score


@spliced
def _try_turns(
    state: State,
    free: int,
    me: int,
    opponent: int,
    depth: int,
    ply: int,
    alpha: int,
    beta: int,
    first: int,
) -> tuple[int, int]:
    """The best score, and the turn to try first next time. `first` often saves listing the rest."""
    best, best_turn = -WIN, first
    margin = _margin(depth, ply)
    enough = beta + margin + _SURE if beta > -DECIDED else _UNBOUNDED
    index, length, tried = -1 if first != NO_TURN else 0, 1, 0
    while best < beta:
        if index == 0:
            length = list_turns(state, free, me, opponent, ply, _radius(depth, ply), enough)
        if index == length:
            break
        turn, static, reduction = first, 0, 0
        if index >= 0:
            rated = take_best(state, ply, index, length)
            turn, static = rated & TURN_MASK, rated >> TURN_BITS
            if static >= enough:
                return static - margin - _SURE, turn
            if static < -DECIDED:  # This turn and the rest lose at once.
                return max(best, static), best_turn
            if static + margin <= alpha < DECIDED:
                return max(best, static + margin), best_turn
            if ply and best > -DECIDED and tried >= _TRIES + _TRIES_PER_TURN * depth // TURN:
                break
            gap = (state.turns[ply, 0] >> TURN_BITS) - static
            reduction = _reduction(depth, tried, static, gap, alpha, beta)
        index += 1
        if index and turn == first:
            continue
        after = after_step(free, me, turn >> 6) ^ 1 << (turn & 63)
        if reduction >= depth - TURN and best > -DECIDED and static <= alpha:
            score = static
        else:
            child = (after, opponent, turn >> 6)
            score = _probe(state, child, depth - TURN, reduction, ply + 1, alpha, beta, tried > 0)
        tried += 1
        if state.nodes >= state.max_nodes:
            break
        if score > alpha or best_turn == NO_TURN:
            best_turn = turn
        if score > alpha and not ply:
            state.best, state.score = turn, score
        best, alpha = max(best, score), max(alpha, score)
    return best, best_turn


@spliced
def _probe(
    state: State,
    child: tuple[int, int, int],
    depth: int,
    reduction: int,
    ply: int,
    alpha: int,
    beta: int,
    doubtful: bool,
) -> int:
    """The score of the turn to `child`. A `doubtful` one must first pass the cheaper searches."""
    free, me, opponent = child
    if reduction:
        score = -_search(state, free, me, opponent, depth - reduction, ply, -alpha - 1, -alpha)
        if score <= alpha:
            return score
    if doubtful and beta - alpha > 1:
        score = -_search(state, free, me, opponent, depth, ply, -alpha - 1, -alpha)
        if not alpha < score < beta:
            return score
    return -_search(state, free, me, opponent, depth, ply, -beta, -alpha)


@inlined
def _margin(depth: int, ply: int) -> int:
    return (_MARGIN + _MARGIN_PER_TURN * (depth - TURN) // TURN) * (1 if ply else 2)


@inlined
def _radius(depth: int, ply: int) -> int:
    if not ply and depth >= _WIDE_DEPTH + 2 * TURN:
        return ANYWHERE
    return 3 if depth >= _WIDE_DEPTH else 2


@inlined
def _reduction(depth: int, tried: int, static: int, gap: int, alpha: int, beta: int) -> int:
    """`gap` is how far the turn's static score lies below the best one."""
    if not tried:
        return 0
    reduction = int(_RANK_REDUCTIONS[tried]) + gap // _GAP_PER_REDUCTION
    if beta - alpha > 1:
        reduction = reduction * 5 // 8
    reduction += reduction * (depth - _SHALLOW) // (32 * TURN)
    if abs(alpha) < DECIDED:
        reduction += max(-_MAX_DEFICIT, min(alpha - static, _MAX_DEFICIT)) // _DEFICIT_PER_REDUCTION
    return max(reduction, 0)


@inlined
def _later(score: int, plies: int) -> int:
    """The table counts a round's end from the entry's position, and a search from its root."""
    if score > DECIDED:
        return score - plies
    return score + plies if score < -DECIDED else score
