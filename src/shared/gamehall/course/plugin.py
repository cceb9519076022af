"""How a game offers its assignment to a course: an entry point in `gamehall.assignments`."""

import importlib.metadata
from collections.abc import Callable, Sequence
from typing import NamedTuple

from msgspec import Struct

from gamehall.course.materials import Materials
from gamehall.grading.exercise import Exercise


class Plugin(NamedTuple):
    make_exercise: Callable[..., Exercise]  # It takes one instance of each of `settings`.
    settings: Sequence[type[Struct]]
    usual: Sequence[str]  # The settings that a new course.toml spells out.
    without: Sequence[str]  # Those that have no effect on a grade, and so are refused there.
    materials: Callable[[Exercise], Materials]  # For the assignment's page.


def installed_plugins() -> dict[str, Plugin]:
    points = importlib.metadata.entry_points(group="gamehall.assignments")
    return {point.name: point.load() for point in sorted(points, key=lambda each: each.name)}
