"""Rounds that the engine plays against itself, as positions labelled with their value."""

from typing import Any

import numba
import numpy as np

from arena.bots.engine.alphabeta import deepen
from arena.bots.engine.board import SIDE, after_step, around, can_trap, within
from arena.bots.engine.jit import int64, kernel
from arena.bots.engine.native import count, lowest
from arena.bots.engine.network import LOGIT
from arena.bots.engine.state import State
from arena.bots.engine.turns import DECIDED, WIN

SAMPLE = np.dtype([("free", "i8"), ("me", "i1"), ("opponent", "i1"), ("logit", "f4")], align=True)

_SIZES = np.array([7] * 28 + [8] * 3 + [6] * 4 + [5] * 4 + [4])
_STRAY = 0.04  # The share of turns with a random step or exclusion, for variety.
_SIBLINGS = 0.3
_EARLY, _LOPSIDED = 6, 3 * LOGIT  # A round that is decided so soon teaches little.
_MOST_IN_ROUND = 2 * SIDE * SIDE
_HINDSIGHT = 0.7  # The weight in a label of how the round went on.
_MAX_LOGIT = 9.0


@kernel
def _any_of(cells: int) -> int:
    for _ in range(np.random.randint(count(cells))):
        cells &= cells - 1
    return int(lowest(cells))


@kernel
def _opening() -> tuple[int, int, int]:
    size = _SIZES[np.random.randint(len(_SIZES))]
    free = 0
    for row in range(size):
        free |= (1 << size) - 1 << SIDE * row
    me, opponent = size // 2, SIDE * (size - 1) + size // 2
    if np.random.random() < 0.7:
        me = _any_of(free)
        opponent = _any_of(free ^ 1 << me)
    return free ^ 1 << me ^ 1 << opponent, me, opponent


@kernel
def _logit(score: int) -> float:
    """A quick win counts for more than a slow one, so that the network learns to finish."""
    if abs(score) > DECIDED:
        return float(np.sign(score) * max(_MAX_LOGIT - 0.3 * (WIN - abs(score)), 5.0))
    return max(-_MAX_LOGIT, min(score / LOGIT, _MAX_LOGIT))


@kernel
def _is_open(free: int, me: int, opponent: int) -> bool:
    """Whether a search would ask the network about this position."""
    both_can_step = around(me) & free != 0 and around(opponent) & free != 0
    return both_can_step and not can_trap(free, me, opponent)


@kernel
def _label(state: State, sample: Any, free: int, me: int, opponent: int) -> None:
    state.era += 1
    deepen(state, free, me, opponent)
    sample.free, sample.me, sample.opponent = free, me, opponent
    sample.logit = _logit(state.score)


@kernel
def _play_round(state: State, samples: Any, start: int) -> int:
    free, me, opponent = _opening()
    end = unbroken = start
    while _is_open(free, me, opponent):
        _label(state, samples[end], free, me, opponent)
        end += 1
        if end - start < _EARLY and abs(state.score) > _LOPSIDED and np.random.random() < 0.5:
            break
        step, exclusion = state.best >> 6, state.best & 63
        if np.random.random() < _STRAY or end - start <= np.random.randint(3):
            if np.random.random() < 0.4:
                step = _any_of(around(me) & free)
            stepped = after_step(free, me, step)
            exclusion = _any_of(within(stepped, opponent, np.random.randint(1, 5)))
            _blend(samples, unbroken, end)
            unbroken = end
        free, me, opponent = after_step(free, me, step) ^ 1 << exclusion, opponent, step
    _blend(samples, unbroken, end)
    return end


@kernel
def _add_siblings(state: State, samples: Any, start: int, end: int) -> int:
    """Label some turns that the round did not take: most of what a search rates is of this kind."""
    for index in range(start, end - 1):
        if np.random.random() < _SIBLINGS:
            sample = samples[index]
            free, me, opponent = sample.free, int64(sample.me), int64(sample.opponent)
            played = int64(samples[index + 1].opponent)
            step = played if np.random.random() < 0.5 else _any_of(around(me) & free)
            free = after_step(free, me, step)
            free ^= 1 << _any_of(within(free, opponent, np.random.randint(1, 3)))
            if _is_open(free, opponent, step):
                _label(state, samples[end], free, opponent, step)
                end += 1
    return end


@kernel
def _blend(samples: Any, start: int, end: int) -> None:
    """Mix into each label the one that followed it: temporal-difference learning."""
    for index in range(end - 2, start - 1, -1):
        now, later = samples[index].logit, -samples[index + 1].logit
        chance = (1 - _HINDSIGHT) / (1 + np.exp(-now)) + _HINDSIGHT / (1 + np.exp(-later))
        samples[index].logit = np.log(chance / (1 - chance))


@numba.njit
def _fill(state: State, samples: Any, seed: int) -> int:
    np.random.seed(seed)
    end = int64(0)
    while end + _MOST_IN_ROUND <= len(samples):
        end = _add_siblings(state, samples, end, _play_round(state, samples, end))
    return end


def play(state: State, positions: int, nodes: int, seed: int) -> Any:
    """About `positions` samples, each searched for `nodes` nodes."""
    samples = np.zeros(positions + _MOST_IN_ROUND, SAMPLE)
    state["max_nodes"], state["hasty"] = nodes, True
    return samples[: _fill(state, samples, seed)]
