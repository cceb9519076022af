"""Finding names as people type them, and listing them where people look."""

import functools
import heapq
import re
import unicodedata
from collections.abc import Iterable

# Entering a poker name turns its spaces into `_`, and the page shows `guest#7:ann` with spaces.
# People also type a space for the hyphen of a double name.
_SEPARATORS = re.compile(r"[\s_#:-]+")
_ACCENTS = re.compile("[\u0300-\u036f]")
# Unicode does not take these letters apart into a plain one and a mark.
_STROKED = str.maketrans("łøđħı", "lodhi")


# Every player's page lists the rooms every few seconds, so the keys of all rooms should fit here.
@functools.lru_cache(maxsize=32_768)
def search_key(name: str) -> str:
    """Equal for names that differ only in case, in accents, or in what separates their words."""
    key = name.casefold()
    if not key.isascii():
        key = _ACCENTS.sub("", unicodedata.normalize("NFKD", key)).translate(_STROKED)
    return _SEPARATORS.sub(" ", key)


def find_names(names: Iterable[str], text: str, *, after: str, limit: int) -> list[str]:
    """The first of `names` that contain `text` and follow the name `after`, alphabetically."""
    wanted, past = search_key(text.strip()), (search_key(after), after)
    keyed = ((search_key(name), name) for name in names)
    found = ((key, name) for key, name in keyed if wanted in key and (key, name) > past)
    return [name for _, name in heapq.nsmallest(limit, found)]
