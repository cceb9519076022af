"""How much a searching level may spend on one turn."""

from typing import NamedTuple


class Budget(NamedTuple):
    """A search ends at whichever limit it meets first. `None` is no limit."""

    seconds: float | None = None
    nodes: int | None = None
