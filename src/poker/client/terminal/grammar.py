"""What the player can type. A line that is not understood is never repeated or sent."""

import difflib
from typing import NamedTuple

from poker.rules.refusal import Refused
from poker.rules.stakes import Rule
from poker.wire.protocol import COMMANDS, parse_amount

USAGES = {
    "rooms": ("[TEXT]", "list the rooms, or those that begin with TEXT"),
    "create": ("ROOM [MIN_BET]", "make a room and sit down; add `high-stakes` for that rule"),
    "join": ("ROOM", "sit down; a game starts when there are two of you"),
    "bet": ("[ROOM] [CREDITS]", "bet; `20` alone means `bet 20`, and `bet` the minimum"),
    "leave": ("[ROOM] [now]", "leave after this game, or at once and lose the stake"),
    "status": ("", "your hands, the time left and your net result"),
    "balance": ("", "your balance on the server"),
    "wait": ("[ROOM]", "wait for a hand to bet on (for scripts)"),
    "finish": ("", "quit after the current games"),
    "quit": ("", "quit at once, as do Ctrl-C and Ctrl-D"),
    "help": ("", "show this"),
}
HELP = "\n".join(
    [
        *(f"  {f'{verb} {usage}':22} {text}" for verb, (usage, text) in USAGES.items()),
        "A first letter is enough, and Tab completes. The protocol's commands work too.",
        "The highest four of a kind wins, else three of a kind, else pair. The winner",
        "takes the whole pot whatever it staked: a bet above the minimum never wins more.",
        "With high stakes, only the highest bets contest the pot, up to ten times the minimum.",
    ]
)

_ALIASES = {verb[0]: verb for verb in reversed(USAGES)} | {"?": "help", "exit": "quit"}
_PROTOCOL = {"CREATE_ROOM": "create", "JOIN_ROOM": "join", "LEAVE_ROOM": "leave"}
_ANY_AMOUNT = 10**18  # The server has the last word on how much is too much.


class Mistake(Exception):
    """A command cannot be followed. The text says what to type instead."""


class Order(NamedTuple):
    verb: str
    room: str = ""
    credits: int | None = None
    literal: bool = False  # As in the protocol: creating does not join, and leaving does not wait.
    line: str = ""
    rule: Rule = "original"


def verb_of(word: str) -> str:
    return _PROTOCOL.get(word.upper()) or _ALIASES.get(word.lower(), word.lower())


def parse_order(line: str) -> Order:
    first, *words = line.split()
    verb, literal = verb_of(first), first.upper() in _PROTOCOL
    if verb in ("hello", "login") or first in ("ROOMS", "BALANCE", "RULE", "ADD_BOT"):
        return Order("send", line=line.strip())
    match [verb, *words]:
        case ["create", _, *_, "high-stakes"] if len(words) < 4:
            return parse_order(" ".join([first, *words[:-1]]))._replace(rule="high-stakes")
        case [amount] if amount.isdecimal():
            return Order("bet", credits=_credits(amount))
        case ["bet", amount] if amount.lstrip("-+")[:1].isdecimal():
            return Order("bet", credits=_credits(amount))
        case ["bet" | "create", amount, room] if amount.isdecimal() and room.isalpha():
            raise Mistake(f"The room comes first: `{verb} {USAGES[verb][0]}`.")
        case ["bet" | "create", room, amount]:
            return Order(verb, room, _credits(amount), literal)
        case ["leave", "now"] if not literal:
            return Order(verb, literal=True)
        case ["leave", room, "now"]:
            return Order(verb, room, literal=True)
        case ["bet" | "create" | "join" | "leave" | "rooms" | "wait", room]:
            return Order(verb, room, literal=literal)
        case [_] if verb in USAGES and verb not in ("create", "join"):
            return Order(verb, literal=literal)
    if verb in USAGES:
        raise Mistake(f"Write it as `{f'{verb} {USAGES[verb][0]}'.strip()}`.")
    close = difflib.get_close_matches(verb[:20], [*USAGES, *map(str.lower, COMMANDS)], n=1)
    raise Mistake("Unknown command. " + (f"Did you mean `{close[0]}`?" if close else "Try `help`."))


def completions(typed: str, seated: list[str], listed: list[str]) -> list[str]:
    """The words that the last one of `typed` may become."""
    before, _, word = typed.rpartition(" ")
    words = before.split()
    match [*map(verb_of, words[:1]), *words[1:]]:
        case []:
            choices = list(USAGES)
        case ["join"]:
            choices = [name for name in listed if name not in seated]
        case ["bet" | "leave" | "wait"]:
            choices = seated
        case ["leave", _]:
            choices = ["now"]
        case _:
            choices = []
    return [choice for choice in choices if choice.startswith(word) and choice.isprintable()]


def _credits(word: str) -> int:
    try:
        return parse_amount(word, _ANY_AMOUNT)
    except Refused:
        raise Mistake("An amount is a whole number of credits, from 1 up.") from None
