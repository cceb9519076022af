"""Repeatable runs under a virtual clock."""

import random
from unittest import mock

import trio
import trio.testing


def run_repeatably(main, seed=0):
    """Trio shuffles its tasks on purpose. This is the switch that it keeps for Hypothesis."""
    with mock.patch.multiple(
        "trio._core._run", _ALLOW_DETERMINISTIC_SCHEDULING=True, _r=random.Random(seed)
    ):
        return trio.run(main, clock=trio.testing.MockClock(autojump_threshold=0))
