"""Reading commands. No reason given here repeats a word of the line, which may be a password."""

import re

from poker.rules.refusal import Refused
from poker.rules.stakes import RULES, Rule

GREETING = "OK gamehall 1"
REPLACED = "BYE logged in elsewhere"
STOPPING = "the server is stopping"
ROOMS_PER_PAGE = 50
MAX_ROOM_NAME = 64
KEYWORD = "JOIN_ROOM"  # No server's source is without it.

ROOM_COMMANDS = {
    "CREATE_ROOM": "name min_bet [rule]",
    "JOIN_ROOM": "name",
    "LEAVE_ROOM": "name",
    "BET": "name credits",
}
EXTENSIONS = {
    "HELLO": "[nickname]",
    "ROOMS": "[after]",
    "BALANCE": "",
    "LOGIN": "name password",
    "RULE": "name",
    "ADD_BOT": "name level",
    "LEAVE_AFTER": "name",
}
COMMANDS = ROOM_COMMANDS | EXTENSIONS

_ARGUMENT_COUNTS = {
    verb: (len(usage.split()) - usage.count("["), len(usage.split()))
    for verb, usage in COMMANDS.items()
}
_PLAIN_BET = re.compile(rb"BET ([!-~]{1,64}) ([1-9][0-9]{0,12})\r?\n")
_MAX_DIGITS = 20  # More than any amount has, and few enough to convert at once.


def plain_bet(data: bytes) -> tuple[str, int] | None:
    """A shortcut for the usual read, which is one whole `BET` line: its room and its amount."""
    found = _PLAIN_BET.fullmatch(data)
    return (found[1].decode(), int(found[2])) if found else None


def split_command(line: bytes) -> tuple[str, list[str]]:
    """The verb, in capitals, and the arguments of a line that is not blank."""
    words = line.split()
    words[0] = words[0].upper()
    try:
        verb, *arguments = map(bytes.decode, words)
    except UnicodeDecodeError:
        raise Refused("the line is not UTF-8 text") from None
    return verb, arguments


def check_usage(verb: str, arguments: list[str]) -> None:
    if len(arguments) in _ARGUMENT_COUNTS.get(verb, ()):
        return
    if verb not in COMMANDS:
        raise Refused(f"unknown command; the commands are {', '.join(COMMANDS)}")
    raise Refused(f"wrong number of arguments; write {verb} {COMMANDS[verb]}".rstrip())


def is_word(text: str) -> bool:
    return text != "" and text.isprintable() and " " not in text


def check_room_name(name: str) -> None:
    if len(name) > MAX_ROOM_NAME or not is_word(name):
        raise Refused(
            f"a room name is 1 to {MAX_ROOM_NAME} printable characters without whitespace"
        )


def parse_amount(word: str, highest: int) -> int:
    digits = word.lstrip("0")
    readable = digits.isascii() and digits.isdigit() and len(digits) <= _MAX_DIGITS
    if readable and (amount := int(digits)) <= highest:
        return amount
    raise Refused(f"an amount is a whole number from 1 to {highest}")


def parse_rule(word: str) -> Rule:
    for rule in RULES:
        if rule == word.lower():
            return rule
    raise Refused(f"a room's rule is {' or '.join(RULES)}")
