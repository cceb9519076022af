"""Turning a bad answer into a fault: the rule it broke, and a hint for the usual slips."""

import re
from typing import Literal

from arena.match.results import Fault, FaultKind
from arena.rules.position import IllegalStep, IllegalTurn, Position, Turn
from arena.wire.framing import SAMPLE_SIZE, OverLimit, Unreadable
from arena.wire.protocol import Acknowledgement, Answer, ClientError, Move, WrongShape
from gamehall.contest.faults import lateness


class EndOfInput:
    pass


Reply = Answer | Unreadable | EndOfInput  # Whatever comes from a bot next.

_MAX_COORDINATE = 10**18
_SLIPS = [
    (
        re.compile(rb"\A\s*[\x00\x01][^{]\{", re.DOTALL),
        "the two bytes before the { look like the length that Java's writeUTF adds; "
        "write the text's UTF-8 bytes instead",
    ),
    (re.compile(rb"\A(\xff\xfe|\xfe\xff|\0?\{\0)"), "this looks like UTF-16; send UTF-8"),
    (
        re.compile(rb"\A\s*(GET|POST|HEAD) /"),
        "this port is for bots; the page is on the --web port",
    ),
    (
        re.compile(rb"\A\s*\{\s*'"),
        "JSON needs double quotes, not single quotes; in Python send json.dumps(x), not str(x)",
    ),
    (re.compile(rb'\A\s*"\{'), "the message is encoded as JSON twice; encode it once"),
    (re.compile(rb":\s*\(\s*\d"), "write a cell with square brackets, as in [2, 3]"),
    (re.compile(rb"\A\s*\{\s*[A-Za-z]"), "JSON needs double quotes around every key"),
    (re.compile(rb":\s*(True|False|None)\b"), "JSON spells these true, false and null"),
]
NEWLINE_HINT = (
    "messages end without a newline, so a bot that reads lines waits for ever; "
    "read whatever has arrived instead, or ask for newlines: --newline for a server, "
    "newline = true in bot.toml for a tournament"
)
_UNFINISHED = "the message is unfinished; check its quotes and braces"
_FLUSH_HINT = "if the bot did answer, check that it flushes its output"


def unexpected(player: int, reply: Reply, received: bytes, *, asked: str) -> Fault:
    """The fault of giving `reply` to the message named `asked`."""
    kind, hint = FaultKind.INVALID_INPUT, None
    match reply:
        case EndOfInput():
            kind, detail = FaultKind.DISCONNECTED, f"the connection closed with {asked} unanswered"
        case ClientError():
            kind, detail = FaultKind.CLIENT_ERROR, "the bot reported a failure"
        case Unreadable():
            detail, hint = str(reply), hint_for_bytes(received)
        case WrongShape():
            detail = reply.as_move if asked == "move" else reply.as_acknowledgement
        case Acknowledgement():
            detail = "an acknowledgement came where a turn was due"
            hint = "answer init and start once each, and move with a turn"
        case Move():
            detail = f"a turn came where the acknowledgement of {asked} was due"
            hint = "acknowledge first, and send a turn only in answer to move"
    gone = isinstance(reply, EndOfInput | OverLimit)
    return Fault(
        player=player, kind=kind, detail=detail, gone=gone, received=_text(received), hint=hint
    )


def illegal(
    player: int, position: Position, turn: Turn, why: IllegalTurn, received: bytes
) -> Fault:
    kind = FaultKind.INVALID_MOVE if isinstance(why, IllegalStep) else FaultKind.INVALID_EXCLUSION
    storable = all(abs(part) < _MAX_COORDINATE for cell in turn for part in cell)
    return Fault(
        player=player,
        kind=kind,
        detail=str(why)[:200],
        received=_text(received),
        turn=turn if storable else None,
        hint=hint_for_turn(position, turn),
    )


def out_of_time(player: int, allowance: float, received: bytes, *, took: float | None) -> Fault:
    """`took` is how long the answer took, or `None` while there is none."""
    return Fault(
        player=player,
        kind=FaultKind.TIME,
        detail=lateness(allowance, took),
        received=_text(received),
        hint=_UNFINISHED if took is None and received.strip() else None,
    )


def unconfirmed(
    player: int, ack_time: float, received: bytes, *, asked: str, newline: bool
) -> Fault:
    # A bot that has answered `init` reads whole messages and flushes its output.
    silent = None if asked != "init" else _FLUSH_HINT if newline else NEWLINE_HINT
    return Fault(
        player=player,
        kind=FaultKind.NOT_CONFIRMED,
        detail=f"no answer to {asked} within {ack_time:g} s",
        gone=True,
        received=_text(received),
        hint=_UNFINISHED if received.strip() else silent,
    )


def departed(player: int, departure: Literal["resigned", "stayed away"]) -> Fault:
    """To a bot this is a disconnection like any other."""
    if departure == "resigned":
        detail = "the player resigned"
    else:
        detail = "the player left, and did not come back in time"
    return Fault(
        player=player, kind=FaultKind.DISCONNECTED, detail=detail, gone=True, departure=departure
    )


def hint_for_bytes(received: bytes) -> str | None:
    return next((hint for slip, hint in _SLIPS if slip.search(received)), None)


def hint_for_turn(position: Position, turn: Turn) -> str | None:
    (row, column), (excluded_row, excluded_column) = turn
    if turn.step == position.me:
        return "a bot must step in every turn"
    if turn.exclusion == turn.step and turn.step in position.legal_steps():
        return "the cell just stepped on is taken; the cell just left is free"
    if _is_legal(position, Turn((column, row), (excluded_column, excluded_row))):
        return "with row and column swapped this turn would be legal; a cell is [row, column]"
    if position.size in (row, column, excluded_row, excluded_column):
        return f"rows and columns count from 0 to {position.size - 1}"
    return None


def _is_legal(position: Position, turn: Turn) -> bool:
    try:
        position.play(turn)
    except IllegalTurn:
        return False
    return True


def _text(received: bytes) -> str | None:
    return received[:SAMPLE_SIZE].decode(errors="replace") or None
