"""What a version is waiting for: its place in the queue, an estimate, and what is known so far."""

import math
from collections.abc import Mapping
from sqlite3 import Connection
from typing import Literal, NamedTuple

from gamehall.course.queries import assignments, versions
from gamehall.course.queries.assignments import QueueState
from gamehall.course.queries.versions import Version
from gamehall.grading.exercise import Score
from gamehall.grading.interim import Interim


class Wait(NamedTuple):
    kind: Literal["check", "points"]
    place: int  # In the queue, from 1. It is 0 once the work has begun.
    seconds: float | None  # Until that work is done, going by how long the last ones took.
    interim: Interim
    long_build: bool = False  # Then nothing says how long it will take.

    def scores(self, final: Mapping[str, Score]) -> dict[str, Score]:
        return {**final, **self.interim.decided}


def wait_of(db: Connection, version: Version) -> Wait | None:
    """`None` if nothing is to be done for it."""
    if not version.is_waiting and not version.wants_points:
        return None
    state = assignments.queue_state(db, version.assignment)
    interim = versions.interim(db, version.id)
    if version.status == "checking" and version.id in state.long_builds:
        return Wait("check", 0, None, interim, long_build=True)
    if version.status == "checking":
        return Wait("check", 0, _seconds_for(state, "check", 1), interim)
    if version.status == "queued":
        # The worker has not seen it yet if it has only just arrived.
        ahead = state.checks.index(version.id) if version.id in state.checks else len(state.checks)
        return Wait("check", ahead + 1, _seconds_for(state, "check", ahead + 2), interim)
    if version.id not in state.points:
        seconds = interim.seconds_left or _seconds_for(state, "points", 1)
        return Wait("points", 0, seconds, interim)
    ahead = state.points.index(version.id)
    seconds = _seconds_for(state, "points", ahead + 2)
    if seconds is not None:  # All checks go first.
        seconds += _seconds_for(state, "check", len(state.checks)) or 0
    return Wait("points", ahead + 1, seconds, interim)


def _seconds_for(state: QueueState, kind: str, count: int) -> float | None:
    """For so many, the first of which is under way."""
    if kind not in state.seconds:
        return None
    if count == 0:
        return 0
    return math.ceil(state.seconds[kind] * (1 + (count - 1) / state.at_once))
