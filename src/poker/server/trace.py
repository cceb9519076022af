"""`--trace`: every line in the log, without what would let its reader cheat or log in."""

import re

import structlog

from gamehall.text import printable
from poker.wire.protocol import COMMANDS

log = structlog.get_logger()

_HIDDEN = "***"
_SECRETS = [
    (re.compile(r"^(GAME STARTED \S+ \S+) .*"), rf"\1 {_HIDDEN}"),
    (re.compile(r"(?i)^(\s*BET\s+\S+\s+)\d+"), rf"\1{_HIDDEN}"),
    (re.compile(r"^(ERROR not enough credits).*"), rf"\1: {_HIDDEN}"),  # It would betray stakes.
]


class Trace:
    def __init__(self, client: int, *, private: bool) -> None:
        """Cards and bets are shown only in a `private` log. Passwords never are."""
        self._client, self._private = client, private

    def received(self, line: bytes | None) -> None:
        text = "(too long)" if line is None else line.decode(errors="backslashreplace")
        verb, *rest = text.split() or [""]
        # A misspelt LOGIN is an unknown command, and one may follow a forgotten newline.
        if (login := re.search(r"(?i)LOGIN", text)) is not None:
            text = f"{text[: login.end()]} {_HIDDEN}"
        elif verb.upper() not in COMMANDS and rest and line is not None:
            text = f"{verb} {_HIDDEN}"
        self._log("received", text)

    def sent(self, data: bytes) -> None:
        for line in data.decode().splitlines():
            self._log("sent", line)

    def _log(self, event: str, text: str) -> None:
        for pattern, hidden in () if self._private else _SECRETS:
            text = pattern.sub(hidden, text)
        log.info(event, client=self._client, line=printable(text, 500))
