"""Whose each file is in a learning platform's download. Only names are read here."""

import math
import re
import statistics
from collections.abc import Iterable, Sequence
from typing import NamedTuple

ANONYMOUS = "anon_"  # How Canvas begins the code that stands for a student's name and id.
_CANVAS_FILE = r"_(?:(?P<file>\d+)_(?P<rest>.+)|(?:text|link)\.html)"
_CANVAS_ANONYMOUS = re.compile(rf"(?P<late>LATE_)?(?P<id>{ANONYMOUS}[A-Za-z0-9]+){_CANVAS_FILE}")
_CANVAS = re.compile(rf"(?P<name>.*?)(?P<late>_LATE|_late)?_(?P<id>\d+){_CANVAS_FILE}")
_CANVAS_NUMBERED_GROUP = re.compile(rf"(?P<name>.*?_\d+)(?P<late>)_(?P<id>\d+){_CANVAS_FILE}")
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
    # Moodle takes a file back for this student if its name begins so. Canvas has no such name:
    # it would give her the file under the name of her own upload, such as Bot.java.
    reply: str = ""


def identify(names: Iterable[str]) -> dict[str, Item]:
    """Those of `names` that belong to a download. Empty unless most of them do."""
    names = list(names)
    from_moodle = {name: item for name in names if (item := _from_moodle(name))}
    for items in (from_moodle, _from_canvas(names)):
        if 2 * len(items) > len(names):
            return items
    return {}


def first_name_of(name: str) -> str:
    """`Bot.java` for `Bot-2.java`."""
    return _REPEAT.sub("", name)


def _from_canvas(names: Sequence[str]) -> dict[str, Item]:
    readings = {name: _canvas_readings(name) for name in names}
    certain = [
        each[0] for each in readings.values() if len(each) == 1 and each[0].owner.id.isdecimal()
    ]
    ids = [int(item.owner.id) for item in certain]
    serials = [item.serial for item in certain if item.serial]
    usual = (statistics.median(ids), statistics.median(serials)) if serials else None
    return {name: _likeliest(each, usual) for name, each in readings.items() if each}


def _canvas_readings(written: str) -> list[Item]:
    """With three numbers in a row, one ends a group's name or begins the file's own name."""
    found = _CANVAS_ANONYMOUS.fullmatch(written) or _CANVAS.fullmatch(written)
    if found is None:
        return []
    readings = [found]
    if found.re is _CANVAS and not found["late"]:
        shifted = _CANVAS_NUMBERED_GROUP.fullmatch(written)
        if shifted is not None and shifted.end("name") == found.end("id"):
            readings.append(shifted)
    return [
        Item(
            written,
            Owner(each.groupdict().get("name") or each["id"], each["id"]),
            late=bool(each["late"]),
            own_name=each["rest"],
            serial=int(each["file"] or 0),
        )
        for each in readings
    ]


def _likeliest(readings: list[Item], usual: tuple[float, float] | None) -> Item:
    """`usual` are the download's typical ids of a user and of a file, if any are beyond doubt."""
    if len(readings) == 1:
        return readings[0]
    student, group = readings
    if usual is None:
        # A group's number is short, and the two ids behind it are longer.
        digits = len(student.owner.id)
        is_longer = len(group.owner.id) > digits and len(str(group.serial)) > digits
        return group if digits <= 2 and (is_longer or group.own_name is None) else student

    def distance(item: Item) -> float:
        """In orders of magnitude."""
        total = abs(math.log1p(int(item.owner.id)) - math.log1p(usual[0]))
        if item.own_name is not None:
            total += abs(math.log1p(item.serial) - math.log1p(usual[1]))
        return total

    return min(readings, key=distance)


def _from_moodle(written: str) -> Item | None:
    if (found := _MOODLE.fullmatch(written)) is None:
        return None
    own_name = (found["rest"] or "") if found["kind"] == "file" else None
    prefix = f"{written[: found.start('kind')]}file"
    reply = f"{prefix}_" if found["rest"] else f"{prefix}{'_' * written.endswith('_')}/"
    return Item(written, Owner(found["name"], found["id"]), False, own_name, 0, reply)
