"""All the memory that a search uses, as one record: passing it costs a single pointer."""

from typing import Any

import numpy as np

from arena.bots.engine.board import CELLS
from arena.bots.engine.native import LANES
from arena.bots.engine.network import ROWS, Weights

TABLE_BITS = 20  # 32 MB, which holds what several seconds of search store.
MAX_TURNS = 8 * CELLS  # In one position.
_CACHE_LINE = 64

State = Any

_LAYOUT = np.dtype(
    [
        ("table", np.int64, (1 << TABLE_BITS, 4)),
        ("weights", np.int16, (ROWS, LANES)),
        ("turns", np.int64, (CELLS, MAX_TURNS)),  # For each ply, the turns still to be tried.
        ("killers", np.int64, (CELLS,)),  # For each ply, the turn that was last best there.
        ("era", np.int64),  # Table entries of other eras count as empty.
        ("nodes", np.int64),  # Positions evaluated.
        ("max_nodes", np.int64),  # Another thread may lower this to stop the search.
        ("best", np.int64),  # The turn to play at the root.
        ("score", np.int64),
        ("hasty", np.int64),  # Whether the search stops as soon as the winner is clear.
        ("width", np.int64),  # How many turns the prover tries for the attacker.
    ],
    align=True,
)


def aligned_bytes(size: int) -> Any:
    """Zeros that begin on a cache line."""
    memory = np.zeros(size + _CACHE_LINE, np.uint8)
    start = -memory.ctypes.data % _CACHE_LINE
    return memory[start : start + size]


def new_state(weights: Weights) -> State:
    state = aligned_bytes(_LAYOUT.itemsize).view(_LAYOUT)[0]
    state["weights"] = weights
    return state
