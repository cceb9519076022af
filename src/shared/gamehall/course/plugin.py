"""What a game offers to a course, through the entry points of `gamehall.assignments`."""

import importlib.metadata
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from pathlib import Path
from typing import NamedTuple, Protocol

from msgspec import Struct

from gamehall.grading.exercise import Exercise, Grader
from gamehall.submissions.entrants import Entrant


class Played(NamedTuple):
    score: tuple[int, int]
    faults: tuple[str, str]  # The kind of each side's fault, which its opponent may know.
    outputs: tuple[str, str]
    replay: bytes


class Contest(Protocol):
    @property
    def remote_slots(self) -> int:
        """Matches that can be played at once on other machines."""

    async def play(self, first: Entrant, second: Entrant, seed: int) -> Played:
        """An exception is our failure, never a bot's."""


class LadderPlugin(NamedTuple):
    levels: Mapping[str, float]  # The built-in opponents, with their fixed ratings.
    open_contest: Callable[[Grader, str | None], AbstractAsyncContextManager[Contest]]
    # From a replay, its number, the names to show and the viewer's own sides, to what she may see.
    replay: Callable[[bytes, int, tuple[str, str], Collection[int]], object]
    static: Path  # Has replay.css, and replay.js, whose `replay` makes an element of that.


class Plugin(NamedTuple):
    make: Callable[..., Exercise]  # Takes one of each of `settings`.
    settings: Sequence[type[Struct]]
    usual: Sequence[str]  # The settings that a new course spells out.
    without: Sequence[str]  # Those that have no effect on a grade.
    ladder: LadderPlugin | None = None


def installed_plugins() -> dict[str, Plugin]:
    points = importlib.metadata.entry_points(group="gamehall.assignments")
    return {point.name: point.load() for point in sorted(points, key=lambda each: each.name)}
