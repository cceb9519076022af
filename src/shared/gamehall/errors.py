"""The failures that are shown as a message, without a traceback."""

import contextlib
import os
from collections.abc import Iterator

from gamehall.text import printable


class GamehallError(Exception):
    """A job cannot be done. The text names the cause and, where there is one, the cure."""


def leaves(error: BaseException) -> Iterator[BaseException]:
    """The exceptions inside `error`, however deeply nurseries have wrapped them."""
    if isinstance(error, BaseExceptionGroup):
        for inner in error.exceptions:
            yield from leaves(inner)
    else:
        yield error


def os_reason(error: OSError) -> str:
    """The system's own words for `error`, without Python's number and file name."""
    reason = error.strerror or (os.strerror(error.errno) if error.errno else str(error))
    return reason[:1].lower() + reason[1:]


def reason_of(error: BaseException) -> str:
    cause = next(leaves(error))
    return printable(str(cause) if isinstance(cause, GamehallError) else repr(cause), 500)


@contextlib.contextmanager
def lone_errors_unwrapped() -> Iterator[None]:
    """For nurseries that are not the caller's business."""
    try:
        yield
    except BaseExceptionGroup as group:
        first, *others = leaves(group)
        if others:
            raise
        raise first from first.__cause__
