"""The one compiled function that Python calls."""

from collections.abc import Callable

from arena.bots.engine.alphabeta import deepen
from arena.bots.engine.jit import entry_point, int64, source_digest
from arena.bots.engine.prover import prove
from arena.bots.engine.state import State

NO_PROOF = 0


def _make_run(digest: int) -> Callable[[State, int, int, int, int], int]:
    def run(state: State, free: int, me: int, opponent: int, proof_turns: int) -> int:
        """Search, or if `proof_turns` is given, return whether that result is proven."""
        if proof_turns != NO_PROOF:
            return prove(state, free, me, opponent, proof_turns, int64(0)) != 0
        deepen(state, free, me, opponent)
        return digest  # Of no use to the caller, but see `source_digest`.

    return entry_point(run)


run = _make_run(source_digest())
