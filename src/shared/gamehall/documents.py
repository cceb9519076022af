"""Files that people write, as their editors really save them."""

import difflib
import re
import tomllib
import unicodedata
from collections.abc import Collection
from typing import Any

MAX_FILE_SIZE = 1024 * 1024
_UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
# Left to choose between the two code pages, chardet misreads four in ten short Hungarian rosters,
# and charset-normalizer most Western ones. So it gets the one that release 1 took: cp1250 where
# that gives ő or ű, unless cp1252 gives ã, ç or ñ.
_HUNGARIAN = re.compile(rb"(?=.*?[\xf5\xfb\xd5\xdb])(?!.*?[\xe3\xe7\xf1])", re.DOTALL)


def decode(data: bytes) -> tuple[str, str]:
    """The text, with plain line ends, and the encoding that it was taken to have.

    Raises ValueError if it is no text.
    """
    import chardet

    page = "cp1250" if _HUNGARIAN.match(data) else "cp1252"
    found = chardet.detect(
        data, include_encodings=(*_UNICODE, page), no_match_encoding=page, max_bytes=len(data) + 1
    )["encoding"]
    if found is None:
        raise ValueError("it is not text. Save it as UTF-8.")
    # Old Windows programs end a text with Ctrl-Z.
    text = data.decode(found, errors="replace").lstrip("\ufeff").rstrip("\x1a")
    return re.sub(r"\r\n?", "\n", text), found


def read_text(data: bytes) -> str:
    """For a file that someone types by hand. Raises ValueError."""
    if len(data) > MAX_FILE_SIZE:
        raise ValueError(f"it is larger than {MAX_FILE_SIZE:,} bytes.")
    return decode(data)[0]


def parse_toml(text: str) -> dict[str, Any]:
    """A ValueError says what is wrong with it."""
    try:
        return tomllib.loads(text)
    except RecursionError:
        raise ValueError("it is nested too deeply.") from None
    except ValueError as error:
        raise ValueError(f"it is not valid TOML: {error}.{_hint(text, str(error))}") from None


def require_known(table: dict[str, Any], known: Collection[str]) -> None:
    for key in sorted(table.keys() - set(known)):
        close = difflib.get_close_matches(key.lower(), known, n=1)
        cure = f"Did you mean '{close[0]}'?" if close else f"There are {', '.join(known)}."
        raise ValueError(f"there is no '{key}'. {cure}")


def _hint(text: str, complaint: str) -> str:
    char = ""
    if place := re.search(r"line (\d+), column (\d+)", complaint):
        char = text.split("\n")[int(place[1]) - 1][int(place[2]) - 1 :][:1]
    if "\\" in complaint or "hex value" in complaint:
        return " A backslash in double quotes begins an escape. Write / in a path."
    if not char.isascii() and not char.isalnum():
        name = f"U+{ord(char):04X} {unicodedata.name(char, '')}".strip()
        cure = (
            "straight quotes" if "QUOTATION" in name else "it again on the keyboard, or delete it"
        )
        return f" The character there is {name}. Type {cure}."
    return ' A text needs straight quotes, as in "text".' * ("Invalid value" in complaint)
