"""Whose each file is in a learning platform's download. Only names are read here."""

import re
from collections.abc import Iterable
from typing import NamedTuple

_CANVAS = re.compile(
    r"(?:(?P<early>LATE_)?anon_(?P<code>[A-Za-z0-9]+)|(?P<name>.*?)(?P<late>_LATE|_late)?_(?P<id>\d+))"
    r"_(?:(?P<file>\d+)_(?P<rest>.+)|(?:text|link)\.html)"
)
_MOODLE = re.compile(
    r"(?P<name>.*)_(?P<id>\d+)_assignsubmission_(?P<kind>[a-z]+)(?:_(?P<rest>.*))?"
)
# Canvas numbers a file whose name was uploaded before, and a browser one that it saves again.
_REPEAT = re.compile(r"(-\d{1,3}| ?\(\d{1,3}\))+(?=(\.tar)?\.\w+$)")


class Owner(NamedTuple):
    name: str
    id: str


class Item(NamedTuple):
    """A file or folder at the top of a download."""

    written: str
    owner: Owner
    late: bool
    own_name: str | None  # As its author called it. Empty for a folder, `None` for typed text.
    serial: int  # Of two versions, the later has the higher.
    reply: str  # The platform takes a file back for this student if its name begins so.


def identify(names: Iterable[str]) -> dict[str, Item]:
    """Those of `names` that belong to a download. Empty unless most of them do."""
    names = list(names)
    for read in (_from_moodle, _from_canvas):
        items = {name: item for name in names if (item := read(name))}
        if 2 * len(items) > len(names):
            return items
    return {}


def first_name_of(name: str) -> str:
    """`Bot.java` for `Bot-2.java`."""
    return _REPEAT.sub("", name)


def _from_canvas(written: str) -> Item | None:
    if (found := _CANVAS.fullmatch(written)) is None:
        return None
    code = found["code"] and f"anon_{found['code']}"
    owner = Owner(code or found["name"] or found["id"], code or found["id"])
    reply = written[: found.start("rest")] if found["rest"] else written.rpartition("_")[0] + "_"
    late = bool(found["early"] or found["late"])
    return Item(written, owner, late, found["rest"], int(found["file"] or 0), reply)


def _from_moodle(written: str) -> Item | None:
    if (found := _MOODLE.fullmatch(written)) is None:
        return None
    own_name = (found["rest"] or "") if found["kind"] == "file" else None
    prefix = f"{written[: found.start('kind')]}file"
    reply = f"{prefix}_" if found["rest"] else f"{prefix}{'_' * written.endswith('_')}/"
    return Item(written, Owner(found["name"], found["id"]), False, own_name, 0, reply)
