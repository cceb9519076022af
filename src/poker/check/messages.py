"""Reading what a stranger's server writes.

A message with a flaw is still read as far as it can be, so that one slip of spelling does not
keep everything else from being judged.
"""

import re
from typing import NamedTuple

from poker.rules.cards import HAND_SIZE, Cards

MAX_LINE = 256 * 1024  # A server may quote our longest line of garbage.

_NUMBER = re.compile(r"[-+]?\d{1,30}(\.\d*)?([eE][-+]?\d{1,2})?", re.ASCII)
_KEYWORD = re.compile(r"(OK|ERROR|GAME[ _](?:STARTED|WON|LOST))(?![A-Z_])(.*)", re.I | re.S)
_SPELLINGS = {"GAME_STARTED": "GAME STARTED", "GAME WON": "GAME_WON", "GAME LOST": "GAME_LOST"}
_MESSAGE_START = re.compile(rb"(?=GAME[ _](?:STARTED|WON|LOST) |ERROR|OK)")


class AnswerMessage(NamedTuple):
    ok: bool
    text: str


class DealMessage(NamedTuple):
    room: str
    total: float | None  # None if it is no number.
    cards: Cards
    time: float


class ResultMessage(NamedTuple):
    room: str
    won: bool
    credits: float | None
    time: float


class Flaw(NamedTuple):
    expected: str
    cause: str


Message = AnswerMessage | DealMessage | ResultMessage


class Splitter:
    """Cuts input into lines, or at the keywords for a server that ends nothing with a newline."""

    def __init__(self) -> None:
        self.rest = b""

    def feed(self, data: bytes, *, unterminated: bool) -> list[bytes]:
        *lines, self.rest = (self.rest + data).split(b"\n")
        if unterminated:
            lines, self.rest = [*lines, *_MESSAGE_START.split(self.rest)], b""
        elif len(self.rest) > MAX_LINE:
            lines, self.rest = [*lines, self.rest], b""
        return [text for line in lines if (text := line.strip(b" \t\r\0"))]


def parse(line: str, time: float) -> tuple[Message | None, Flaw | None]:
    """The message, if `line` is one, and what is wrong with it."""
    if (found := _KEYWORD.fullmatch(line.removeprefix("\ufeff"))) is None:
        return None, None
    written, words = found[1], found[2].split()
    keyword = _SPELLINGS.get(written.upper(), written.upper())
    message: Message | None
    if keyword in ("OK", "ERROR"):
        message, flaw = AnswerMessage(keyword == "OK", line), None
        if keyword == "ERROR" and not words:
            flaw = Flaw("ERROR and a reason", "the reason is left out")
    elif keyword == "GAME STARTED":
        message, flaw = _deal(words, time)
    else:
        message, flaw = _result(keyword, words, time)
    if written != keyword:
        flaw = Flaw(f"the spelling {keyword}", f"the server writes {written} for {keyword}")
    return message, flaw


def _deal(words: list[str], time: float) -> tuple[DealMessage | None, Flaw | None]:
    form = "GAME STARTED room total, and six cards"
    if not words:
        return None, Flaw(form, "the room's name is left out")
    room, *rest = words
    if len(rest) == HAND_SIZE and _number(rest[0]) is None:
        return DealMessage(room, None, tuple(rest), time), Flaw(form, "the total is left out")
    total = _number(rest[0]) if rest else None
    return DealMessage(room, total, tuple(rest[1:]), time), _no_number(
        form
    ) if total is None else None


def _result(
    keyword: str, words: list[str], time: float
) -> tuple[ResultMessage | None, Flaw | None]:
    form = f"{keyword} room credits"
    if len(words) != 2:
        flaw = Flaw(form, "a field is left out, or one is added")
        return ResultMessage(words[0], keyword == "GAME_WON", None, time) if words else None, flaw
    credits = _number(words[1])
    result = ResultMessage(words[0], keyword == "GAME_WON", credits, time)
    return result, _no_number(form) if credits is None else None


def _number(word: str) -> float | None:
    return float(word) if _NUMBER.fullmatch(word) else None


def _no_number(form: str) -> Flaw:
    return Flaw(
        f"{form}, with the credits as a number",
        "the amount is computed from a bet that is missing, or divided by zero winners",
    )
