"""Logs on stderr, as JSON lines or as readable text.

A thread does the writing, so a log reader that stalls costs log lines and never holds up a game.
"""

import contextlib
import logging
import os
import sys
import threading
import time
import traceback
from collections import deque
from collections.abc import Callable, Iterator
from datetime import UTC, datetime

import msgspec
import structlog
from structlog.typing import EventDict

from gamehall.settings import LogSettings
from gamehall.text import printable

MAX_PENDING_LINES = 20_000
_BATCH_TIME = 0.02  # Waking the thread for every line would cost more than rendering the line.
_EXIT_WAIT = 1.0
_COLOURS = {"debug": 2, "info": 32, "warning": 33, "error": 31, "critical": 31}

Renderer = Callable[[object, str, EventDict], bytes]


@contextlib.contextmanager
def logging_to_stderr(settings: LogSettings) -> Iterator[None]:
    readable = settings.log_format == "text" or (not settings.log_format and sys.stderr.isatty())
    render: Renderer = _render_text if readable else _render_json
    writer = _Writer(sys.stderr.fileno(), render)
    level = logging.getLevelNamesMapping()[settings.log_level.upper()]
    structlog.configure(
        processors=[render],
        wrapper_class=structlog.make_filtering_bound_logger(level),
        logger_factory=lambda *_: writer,
        cache_logger_on_first_use=True,
    )
    try:
        yield
    finally:
        writer.close()


def _take_traceback(event: EventDict) -> None:
    if "exc_info" in event:
        event["exception"] = "".join(traceback.format_exception(event.pop("exc_info")))


def _render_json(_logger: object, level: str, event: EventDict) -> bytes:
    _take_traceback(event)
    line = {"event": event["event"], "level": level, "timestamp": datetime.now(UTC), **event}
    try:
        return msgspec.json.encode(line, enc_hook=str)
    except UnicodeEncodeError:  # A lone surrogate, as in a file name that is not UTF-8.
        return msgspec.json.encode({key: printable(str(value)) for key, value in line.items()})


def _render_text(_logger: object, level: str, event: EventDict) -> bytes:
    _take_traceback(event)
    label = f"{level:7}"
    if sys.stderr.isatty() and not os.environ.get("NO_COLOR"):
        label = f"\x1b[{_COLOURS[level]}m{label}\x1b[0m"
    head = [time.strftime("%H:%M:%S"), label, printable(event.pop("event"))]
    below = []
    for key, value in event.items():
        if key in ("hint", "board", "exception"):
            below += [f"    {printable(line)}" for line in str(value).splitlines()]
        else:
            text = printable(str(value))
            head.append(f'{key}="{text}"' if " " in text else f"{key}={text}")
    return "\n".join([" ".join(head), *below]).encode()


class _Writer:
    def __init__(self, descriptor: int, render: Renderer) -> None:
        # Not `os.write`: on Windows only a file object knows how to talk to a console.
        self._stream = open(descriptor, "wb", buffering=0, closefd=False)  # noqa: SIM115
        self._render = render
        self._lines: deque[bytes] = deque()
        self._lost = 0
        self._closing = False
        self._wake = threading.Event()
        self._thread = threading.Thread(target=self._run, name="logs", daemon=True)
        self._thread.start()

    def msg(self, line: bytes) -> None:
        if len(self._lines) >= MAX_PENDING_LINES:
            self._lost += 1
            return
        self._lines.append(line)
        if not self._wake.is_set():
            self._wake.set()

    debug = info = warning = error = critical = msg

    def close(self) -> None:
        self._closing = True
        self._wake.set()
        self._thread.join(_EXIT_WAIT)

    def _run(self) -> None:
        reported = 0
        while not self._closing or self._lines:
            self._wake.wait(None if not self._closing else 0)
            self._wake.clear()
            batch = [self._lines.popleft() for _ in range(len(self._lines))]
            if (lost := self._lost) > reported:
                event = {"event": "log lines lost", "count": lost - reported}
                batch.append(self._render(None, "warning", event))
                reported = lost
            self._write(b"\n".join([*batch, b""]))
            if not self._closing:
                time.sleep(_BATCH_TIME)
        self._stream.close()

    def _write(self, data: bytes) -> None:
        rest = memoryview(data)
        with contextlib.suppress(OSError):  # Nobody reads the log any more.
            while rest and (written := self._stream.write(rest)):
                rest = rest[written:]
