"""What players and ledger accounts are called.

Only the names of accounts lack a `#`, so an account can pass for nothing else in any script.
"""

import re
import unicodedata
from collections.abc import Container

from poker.rules.refusal import Refused
from poker.wire.protocol import is_word

HOUSE = "#house"
MAX_NAME = 32

_RESERVED = re.compile(r"(guest|bot)([-_.\d].*)?|house|server")


def guest_name(number: int, nickname: str = "") -> str:
    return f"guest#{number}:{nickname}" if nickname else f"guest#{number}"


def is_guest(name: str) -> bool:
    return name.startswith("guest#")


def ledger_account(player: str) -> str:
    """A guest's nickname is no part of its account in the ledger."""
    return player.partition(":")[0]


def pot_account(room: str) -> str:
    return f"pot#{room}"


def check_nickname(nickname: str) -> None:
    if len(nickname) > MAX_NAME or not is_word(nickname):
        raise Refused(f"a nickname is 1 to {MAX_NAME} printable characters without whitespace")


def account_key(name: str) -> str:
    """Equal for names that differ only in letter case or in how their accents are encoded."""
    return unicodedata.normalize("NFKC", name).casefold()


def check_account_name(name: str) -> None:
    allowed = all(unicodedata.category(char)[0] in "LMN" or char in "_-." for char in name)
    if not (allowed and name[:1].isalnum() and len(name) <= MAX_NAME):
        raise Refused(
            f"an account name is 1 to {MAX_NAME} letters and digits, with _ - or . after the first"
        )
    if _RESERVED.fullmatch(account_key(name)):
        raise Refused("that name is reserved for guests, built-in bots or the server")


def appearance(name: str) -> str:
    """Equal for names that look alike across scripts. Within ASCII, `l` and `1` stay apart."""
    if name.isascii():
        return name.lower()
    from confusable_homoglyphs.confusables import confusables_data

    def plainest(char: str) -> str:
        twins = [each["c"] for each in confusables_data.get(char, ())]
        return char if char.isascii() else min([char, *filter(str.isalnum, twins)])

    return account_key("".join(map(plainest, unicodedata.normalize("NFKC", name))))


def check_new_account(name: str, appearances: Container[str]) -> None:
    if appearance(name) in appearances or _RESERVED.fullmatch(appearance(name)):
        raise Refused("that name looks like another account's, or a reserved one; choose another")
