"""The evaluation: a network with one hidden layer, fitted on self-play by `scripts/train/`.

The hidden layer is the sum of the rows of a position's features. Its lanes are clipped, squared
and weighted by the last row, which gives the logarithm of the odds that the player to move wins.
"""

from pathlib import Path
from typing import Any

import numpy as np

from arena.bots.engine.features import FEATURE_ROWS, feature_rows
from arena.bots.engine.jit import kernel
from arena.bots.engine.native import CEILING, activate

WEIGHTS_FILE = Path(__file__).with_name("weights.npz")

OUTPUT_ROW = FEATURE_ROWS
ROWS = OUTPUT_ROW + 1
OUTPUT_SCALE = 64  # An output weight of 1, as stored. For the other weights it is `CEILING`.
LOGIT = 128  # The score at which the odds of winning are e to 1.
MAX_ESTIMATE = 20 * LOGIT

Weights = Any  # An int16 matrix of `ROWS` by `LANES`.


def read_weights(path: Path = WEIGHTS_FILE) -> Weights:
    with np.load(path) as archive:
        return archive["weights"]


@kernel
def estimate(weights: Weights, free: int, me: int, opponent: int) -> int:
    """The score for `me`, who is to move."""
    rows = feature_rows(free, me, opponent)
    total: int = activate(weights, (*rows, OUTPUT_ROW))
    score = total // (CEILING * CEILING * OUTPUT_SCALE // LOGIT)
    return max(-MAX_ESTIMATE, min(score, MAX_ESTIMATE))
