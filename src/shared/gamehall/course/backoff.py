"""Work that failed through no fault of a student's. It is set aside, and tried again.

By then `contest.retries` has given up. A command would end there, but a course goes on.
"""

import contextlib
import math
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from typing import Generic, TypeVar

import structlog
import trio

from gamehall.errors import GamehallError, leaves, reason_of
from gamehall.lifecycle import ServerFailure

log = structlog.get_logger()

Key = TypeVar("Key", bound=Hashable)

POLL = 0.25  # Seconds between two looks for new work.
RETRY_PAUSE = 30.0
_PAUSE_PER_LOOK = 10  # In a large class a look takes long, and may use a tenth of the time.


def pause_after(began: float) -> float:
    """Seconds until the next look for new work, after one that `began` then."""
    return max(POLL, _PAUSE_PER_LOOK * (trio.current_time() - began))


@dataclass
class Attempt:
    failure: str | None = None  # The reason, if the work has failed.


@contextlib.contextmanager
def caught(what: str) -> Iterator[Attempt]:
    """A boundary: if the work inside fails, that is logged and ends nothing else."""
    attempt = Attempt()
    try:
        yield attempt
    except Exception as error:
        if any(isinstance(each, ServerFailure) for each in leaves(error)):
            raise
        attempt.failure = reason_of(error)
        if isinstance(next(leaves(error)), GamehallError):
            log.warning("work put off", work=what, hint=attempt.failure)
        else:
            log.error("internal error", ended=what, exc_info=error)


class Backoff(Generic[Key]):
    """A set that each key leaves some seconds after it was added: by default `RETRY_PAUSE`."""

    def __init__(self) -> None:
        self._until: dict[Key, float] = {}

    def add(self, key: Key, pause: float | None = None) -> None:
        self._until[key] = trio.current_time() + (RETRY_PAUSE if pause is None else pause)

    def keys(self) -> set[Key]:
        return {key for key in self._until if key in self}

    def __contains__(self, key: Key) -> bool:
        return self._until.get(key, -math.inf) > trio.current_time()
