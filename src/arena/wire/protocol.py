"""The messages that the server writes, and the answers that it reads.

The written ones are exact to the byte: bots made for the original server parse one `recv`.
"""

import functools
import json
import re
from typing import Any

import msgspec

from arena.rules.position import Cell, Turn
from arena.wire.framing import Unreadable

MAX_MESSAGE_WRITTEN = 256  # With the newline, if there is one.
MAX_NAME = 40
KEYWORD = "coords"  # No source that speaks this protocol is without it.
_MAX_DIGITS = 18  # Longer numbers are off any board, and would not fit in the records.
_SHORT = 64
_FLAT_OBJECT = re.compile(rb"\{([^{}\[\]]|\[[^{}\[\]\"]*\])*\}\s*")  # Within any nesting limit.
_KNOWN_ANSWERS = 8192  # A 7×7 board has under 2,401 turns, and bots write them in few ways.

FIRST_MOVE = b'{"cmd": "move", "move": null, "exclude": null}'


def init_message(size: int, bot_id: int) -> bytes:
    return b'{"cmd": "init", "K": %d, "id": %d}' % (size, bot_id)


def start_message(own: Cell, opponent: Cell) -> bytes:
    return b'{"cmd": "start", "coords": [%d, %d], "op_coords": [%d, %d]}' % (own + opponent)


def move_message(turn: Turn) -> bytes:
    return b'{"cmd": "move", "move": [%d, %d], "exclude": [%d, %d]}' % (turn[0] + turn[1])


def error_message(text: str, offender: int) -> bytes:
    # Without braces, a bot that finds a message's end by its `}` reads this one too.
    text = text.replace("{", "(").replace("}", ")")[:MAX_MESSAGE_WRITTEN]
    while True:
        message = json.dumps({"cmd": "error", "msg": text, "id": offender}).encode()
        if len(message) < MAX_MESSAGE_WRITTEN:
            return message
        text = text[:-4] + "..."


def over_message(winner: int | None) -> bytes:
    return json.dumps({"cmd": "over", "winner": winner}).encode()


class Acknowledgement(msgspec.Struct, frozen=True):
    name: str = ""
    table: str = ""


class Move(msgspec.Struct, frozen=True):
    turn: Turn
    relayed: bytes  # The message that tells the opponent of it.


class ClientError(msgspec.Struct, frozen=True):
    pass


class WrongShape(msgspec.Struct, frozen=True):
    """An object that is no answer. The reason depends on what was asked for."""

    as_move: str
    as_acknowledgement: str


Answer = Acknowledgement | Move | ClientError | WrongShape


def plain_answer(data: bytes) -> Answer | None:
    """A shortcut for the usual read, which is one short answer and perhaps a line end."""
    return _short_answer(data) if len(data) <= _SHORT else None


@functools.lru_cache(maxsize=_KNOWN_ANSWERS)
def _short_answer(data: bytes) -> Answer | None:
    if not _FLAT_OBJECT.fullmatch(data):
        return None
    try:
        answer = parse_answer(data, move_expected=True)
    except Unreadable:
        return None
    return answer if answer == parse_answer(data, move_expected=False) else None


def parse_object(frame: bytes) -> dict[str, Any]:
    # The standard parser, because it takes what the original server took, such as `NaN`.
    try:
        document: dict[str, Any] = json.loads(frame.decode(errors="replace"), parse_int=_integer)
    except json.JSONDecodeError as error:
        raise Unreadable(f"not JSON: {error.msg} (character {error.pos + 1})", frame) from None
    return document


def _integer(digits: str) -> int:
    return int(digits[:_MAX_DIGITS])


def parse_answer(frame: bytes, *, move_expected: bool) -> Answer:
    document = parse_object(frame)
    if document.get("client_error"):
        return ClientError()
    move_problem = _cell_problem(document, "move") or _cell_problem(document, "exclude")
    status = document.get("status")
    acknowledges = isinstance(status, str) and status.isascii() and status.upper() == "OK"
    if move_problem is None and (move_expected or not acknowledges):
        turn = Turn(tuple(document["move"]), tuple(document["exclude"]))
        return Move(turn, move_message(turn))
    if acknowledges and not (move_expected and "move" in document):
        return Acknowledgement(label(document.get("name")), label(document.get("table")))
    wrong_status = "the key 'status' is missing" if status is None else "'status' must be 'OK'"
    return WrongShape(as_move=str(move_problem), as_acknowledgement=wrong_status)


def is_acknowledgement(frame: bytes) -> bool:
    try:
        return isinstance(parse_answer(frame, move_expected=True), Acknowledgement)
    except Unreadable:
        return False


def _cell_problem(document: dict[str, Any], key: str) -> str | None:
    if key not in document:
        return f"the key '{key}' is missing"
    cell = document[key]
    if isinstance(cell, list) and [type(part) for part in cell] == [int, int]:
        return None
    return f"'{key}' must be two integers, as in [2, 3]"


def label(value: object) -> str:
    """`value` as a name or a table."""
    text = str(value) if type(value) in (str, int) else ""
    return "".join(filter(str.isprintable, text)).strip()[:MAX_NAME]
