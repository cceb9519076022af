"""The engine as Python sees it: positions in, turns and proofs out, within a budget."""

import math
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from typing import NamedTuple

from arena.bots.budget import Budget
from arena.bots.engine.board import SIDE
from arena.bots.engine.entry import NO_PROOF, run
from arena.bots.engine.network import LOGIT, read_weights
from arena.bots.engine.state import MAX_TURNS, new_state
from arena.bots.engine.turns import DECIDED, WIN
from arena.bots.evaluation import Evaluation, Proof
from arena.rules.position import Cell, Outcome, Position, Turn

MIRRORS = 8

_ENDLESS = 2**62
_NARROW = 16  # Attacks to try in each position. This many find most proofs, and fail quickly.
_SHORTENING_NODES = 1_000_000


class _Board(NamedTuple):
    """A position in the engine's terms, seen in one of its mirror images."""

    free: int
    me: int
    opponent: int
    cells: dict[int, Cell]

    @classmethod
    def of(cls, position: Position, mirror: int) -> "_Board":
        if position.size > SIDE or position.outcome():
            raise ValueError(f"the engine needs an unfinished round on at most {SIDE}x{SIDE} cells")
        last = position.size - 1

        def index(cell: Cell) -> int:
            row, column = cell[::-1] if mirror & 4 else cell
            return SIDE * (last - row if mirror & 2 else row) + (
                last - column if mirror & 1 else column
            )

        cells = {index(cell): cell for cell in position.free_cells()}
        unsigned = sum(1 << cell for cell in cells)
        cells[index(position.me)] = position.me
        signed = unsigned - (unsigned >> 63 << 64)
        return cls(signed, index(position.me), index(position.opponent), cells)

    def turn(self, packed: int) -> Turn:
        return Turn(self.cells[packed >> 6], self.cells[packed & 63])


class _Limit(NamedTuple):
    deadline: float
    nodes: int

    @classmethod
    def of(cls, budget: Budget, share: float = 1) -> "_Limit":
        nodes = math.ceil(min(budget.nodes * share, _ENDLESS))
        return cls(time.perf_counter() + budget.seconds * share, nodes)


class Engine:
    """Making one compiles the engine, or loads it from the cache. It serves one thread at a time.

    Unless asked to `remember`, it keeps nothing between positions, so under a budget of nodes
    alone each answer depends on the arguments only.
    """

    def __init__(self) -> None:
        self._state = new_state(read_weights())
        run(self._state, *_Board.of(Position.start(3), 0)[:3], NO_PROOF)

    def choose(
        self, position: Position, budget: Budget, mirror: int = 0, *, remember: bool = False
    ) -> Evaluation:
        """The best turn found, without any proof. The `mirror` image only breaks ties.

        With `remember`, the search builds on the earlier ones in the same mirror image.
        """
        limit = _Limit.of(budget)
        if not remember:
            self._forget()
        return self._search(_Board.of(position, mirror), limit, hasty=False)

    def solve(self, position: Position, budget: Budget) -> Evaluation:
        """Search with up to half of the budget, then try to prove a result with the rest."""
        half, limit = _Limit.of(budget, 0.5), _Limit.of(budget)
        board = _Board.of(position, 0)
        self._forget()
        evaluation = self._search(board, half, hasty=True)
        self._forget()  # The prover and the search must not read each other's entries.
        try:
            return self._with_proof(board, evaluation, limit)._replace(nodes=self._nodes())
        finally:
            self._forget()

    def _forget(self) -> None:
        self._state["era"] += 1

    def _with_proof(self, board: _Board, evaluation: Evaluation, limit: _Limit) -> Evaluation:
        for width, turns in _attempts(board, int(self._state["score"])):
            if self._proves(board, turns, width, limit):
                return self._shortest_proof(board, evaluation, turns, limit)
            if self._nodes() >= limit.nodes or time.perf_counter() >= limit.deadline:
                break
        return evaluation

    def _search(self, board: _Board, limit: _Limit, *, hasty: bool) -> Evaluation:
        self._state["hasty"] = hasty
        self._run(board, NO_PROOF, limit)
        chance = 1 / (1 + math.exp(-int(self._state["score"]) / LOGIT))
        return Evaluation(board.turn(int(self._state["best"])), chance, self._nodes())

    def _shortest_proof(
        self, board: _Board, evaluation: Evaluation, turns: int, limit: _Limit
    ) -> Evaluation:
        """Having just proven `turns`, spend about as much again on shortening the proof."""
        limit = limit._replace(nodes=min(limit.nodes, 2 * self._nodes() + _SHORTENING_NODES))
        while True:
            if turns % 2:
                best = board.turn(int(self._state["best"]))
                evaluation = evaluation._replace(best=best, proof=Proof(Outcome.WIN, turns))
            else:
                evaluation = evaluation._replace(proof=Proof(Outcome.LOSS, turns))
            turns -= 2
            if turns < 1 or not self._proves(board, turns, MAX_TURNS, limit):
                return evaluation

    def _proves(self, board: _Board, turns: int, width: int, limit: _Limit) -> bool:
        self._state["width"] = width
        return bool(self._run(board, turns, limit))

    def _nodes(self) -> int:
        return int(self._state["nodes"])

    def _run(self, board: _Board, proof_turns: int, limit: _Limit) -> int:
        """Compiled code can neither read a clock nor see Ctrl-C, so it gets a thread of its own."""
        self._state["max_nodes"] = limit.nodes
        with ThreadPoolExecutor(1) as pool:
            try:
                job = pool.submit(run, self._state, *board[:3], proof_turns)
                while not job.done() and (left := limit.deadline - time.perf_counter()) > 0:
                    wait([job], min(left, 0.2))  # Windows shows Ctrl-C only between waits.
            finally:
                self._state["max_nodes"] = 0
        return job.result()


def _attempts(board: _Board, score: int) -> Iterator[tuple[int, int]]:
    """Widths and lengths of proofs: narrow ones for the side that `score` favours, then all."""
    end = board.free.bit_count() + 1  # Each turn uses up a cell.
    shortest = WIN - abs(score) if abs(score) > DECIDED else 1 if score >= 0 else 2
    for turns in range(shortest, end, 2):
        yield _NARROW, turns
    for turns in range(1, end):
        yield MAX_TURNS, turns
