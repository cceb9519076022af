"""The one policy for work that fails through no fault of a student's: a build, check or match."""

from collections.abc import Awaitable, Callable
from typing import TypeVar

import structlog
import trio

from gamehall.errors import GamehallError, leaves, reason_of
from gamehall.launch.startup import LaunchError

log = structlog.get_logger()

T = TypeVar("T")
OnFailure = Callable[[str], Awaitable[None]]  # Takes the reason why a try has failed.

TRIES = 3
MAX_WORKERS_LOST = 10  # When so many workers fail at one match, it is the match that harms them.
PAUSE = 0.5  # Seconds before the next try.


class WorkerLost(GamehallError):
    """The trouble is with one machine of several, so it costs the work none of its tries."""


async def with_retries(
    what: str,
    work: Callable[[], Awaitable[T]],
    on_failure: OnFailure | None = None,
    **log_fields: object,
) -> T:
    """Return what `work` returns, or raise `GamehallError` when more tries would not help."""
    failures = workers_lost = 0
    while True:
        try:
            return await work()
        except Exception as error:
            cause = next(leaves(error))
            if isinstance(cause, GamehallError) and not isinstance(cause, LaunchError | WorkerLost):
                raise cause from None  # Somebody has to act first, as for a missing compiler.
            reason = reason_of(cause)
            log.warning(f"{what} not scored", reason=reason, **log_fields)
            if on_failure is not None:
                await on_failure(reason)
            if isinstance(cause, WorkerLost):
                workers_lost += 1
            else:
                failures += 1
            if failures == TRIES or workers_lost == MAX_WORKERS_LOST:
                raise GamehallError(
                    f"A {what} failed {failures + workers_lost} times, and is charged to no "
                    f"program: {reason}"
                ) from cause
        await trio.sleep(PAUSE)
