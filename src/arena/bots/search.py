"""The `search` level: iteratively deepened alpha-beta in plain Python, for any board.

It only tries exclusions next to the opponent, so what it takes for a win is not a proof.
"""

import contextlib
import math
import time
from random import Random

from arena.bots.budget import Budget
from arena.bots.evaluation import Evaluation
from arena.bots.grid import Grid, grid_of, indices
from arena.rules.position import Position

WIN = 10_000  # Less the turns that it takes.
DECIDED = WIN - 2_000
_CLEAR_LEAD = 25  # A rough guess at the score that wins nine rounds in ten.

_Move = tuple[int, int]  # The indices of the step and the exclusion.


class _Spent(Exception):
    pass


def search(position: Position, budget: Budget, random: Random) -> Evaluation:
    """The best turn found within `budget`. `random` only breaks ties."""
    grid = grid_of(position.size)
    return _Search(grid, budget).deepen(*grid.unpack(position), random)


class _Search:
    def __init__(self, grid: Grid, budget: Budget) -> None:
        self._grid = grid
        self._deadline = time.perf_counter() + budget.seconds
        self._max_nodes = budget.nodes
        self._nodes = 0
        self._killers: dict[int, _Move] = {}  # By ply, the turn that last caused a cut-off.

    def deepen(self, free: int, me: int, opponent: int, random: Random) -> Evaluation:
        moves = self._moves(free, me, opponent)
        random.shuffle(moves)
        score = 0
        with contextlib.suppress(_Spent):
            for depth in range(1, free.bit_count() + 1):
                score = self._root(free, me, opponent, moves, depth)
                if abs(score) > DECIDED:
                    break
        chance = (1 + math.tanh(score / _CLEAR_LEAD)) / 2
        return Evaluation(self._grid.turn(*moves[0]), chance, self._nodes)

    def _root(self, free: int, me: int, opponent: int, moves: list[_Move], depth: int) -> int:
        """Keeps the best turn so far at the front of `moves`, so a search may end at any time."""
        best = -WIN
        for move in list(moves):
            step, exclusion = move
            after = (free ^ 1 << step | 1 << me) ^ 1 << exclusion
            score = -self._value(after, opponent, step, depth - 1, 1, -WIN, -best)
            if score > best:
                best = score
                moves.remove(move)
                moves.insert(0, move)
        return best

    def _value(
        self, free: int, me: int, opponent: int, depth: int, ply: int, alpha: int, beta: int
    ) -> int:
        self._nodes += 1
        if self._nodes >= self._max_nodes or time.perf_counter() >= self._deadline:
            raise _Spent
        around = self._grid.around
        mine, theirs = around[me] & free, around[opponent] & free
        if not mine:
            return ply - WIN
        if not theirs:
            return WIN - ply
        if depth == 0:
            return self._room(mine, free) - self._room(theirs, free)
        moves = self._moves(free, me, opponent)
        if (killer := self._killers.get(ply)) in moves:
            moves.remove(killer)
            moves.insert(0, killer)
        for move in moves:
            step, exclusion = move
            after = (free ^ 1 << step | 1 << me) ^ 1 << exclusion
            alpha = max(
                alpha, -self._value(after, opponent, step, depth - 1, ply + 1, -beta, -alpha)
            )
            if alpha >= beta:
                self._killers[ply] = move
                break
        return alpha

    def _room(self, steps: int, free: int) -> int:
        """The cells within two steps, where the first step counts three times."""
        return 2 * steps.bit_count() + (self._grid.grow(steps) & free).bit_count()

    def _moves(self, free: int, me: int, opponent: int) -> list[_Move]:
        """Roomy cells first: they are the best to step to, and the best to take away."""
        around = self._grid.around

        def by_room(mask: int) -> list[int]:
            return sorted(indices(mask), key=lambda cell: -(around[cell] & free).bit_count())

        targets = by_room(around[opponent] & (free | 1 << me))
        return [
            (step, exclusion)
            for step in by_room(around[me] & free)
            for exclusion in [cell for cell in targets if cell != step] or [me]
        ]
