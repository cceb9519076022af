"""Work that failed through no fault of a student's. It is set aside, and tried again."""

import contextlib
import math
from collections.abc import Hashable, Iterator
from typing import Generic, TypeVar

import structlog
import trio

from gamehall.errors import GamehallError, leaves, reason_of
from gamehall.lifecycle import ServerFailure

log = structlog.get_logger()

Key = TypeVar("Key", bound=Hashable)

POLL = 0.25  # Seconds between two looks for new work.
RETRY_PAUSE = 30.0


class Backoff(Generic[Key]):
    """A key is in it for `RETRY_PAUSE` seconds after its work has failed."""

    def __init__(self) -> None:
        self._until: dict[Key, float] = {}

    def __contains__(self, key: Key) -> bool:
        return self._until.get(key, -math.inf) > trio.current_time()

    @contextlib.contextmanager
    def noted(self, what: str, *keys: Key) -> Iterator[list[str]]:
        """A boundary. Afterwards the list has the reason, if the work inside failed."""
        reasons: list[str] = []
        try:
            yield reasons
        except Exception as error:
            if any(isinstance(each, ServerFailure) for each in leaves(error)):
                raise
            reasons.append(reason_of(error))
            if isinstance(next(leaves(error)), GamehallError):
                log.warning("work put off", work=what, hint=reasons[0])
            else:
                log.error("internal error", ended=what, exc_info=error)
            self._until |= dict.fromkeys(keys, trio.current_time() + RETRY_PAUSE)
