"""Finding a class: in a folder, in a learning platform's download, or in a roster.

Every file is part of an entrant, or is named in a remark with the reason. What is wrong with the
organiser's own input raises `GamehallError`.
"""

import contextlib
import re
import tempfile
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from gamehall.errors import GamehallError, os_reason
from gamehall.submissions import downloads
from gamehall.submissions.archives import Allowance, is_archive
from gamehall.submissions.contents import files_of, open_files, stem_of
from gamehall.submissions.entrants import (
    Entrant,
    children,
    clean_name,
    entrant_at,
    examined,
    own_name,
    parts_at,
)
from gamehall.submissions.files import LITTER, Part, Unusable, write_out
from gamehall.submissions.languages import BY_SUFFIX
from gamehall.submissions.listed import listed_in
from gamehall.submissions.recipe import find_description
from gamehall.submissions.sources import text_of
from gamehall.text import printable

MAX_FILES, MAX_BYTES = 1_000_000, 20 * 1024**3  # Of a whole class's archive, unpacked.
ROSTERS = (".csv", ".tsv", ".txt", ".xlsx")
_PROJECT_NAMES = {
    "bot.toml",
    "poker.toml",
    "src",
    "bin",
    "lib",
    "out",
    "build",
    "target",
    "include",
    "test",
    "tests",
}
_PAIR_NAMES = re.compile(
    r"^(\w*poker[ _-]?)?(server|client)(ul)?$", re.IGNORECASE
)  # Of one project.
_VERSION = re.compile(r"Version (\d+)")


class Found(NamedTuple):
    entrants: list[Entrant]  # In order of name, or in a roster's own order.
    remarks: list[str]


@contextlib.contextmanager
def unpacked(path: Path) -> Iterator[Path]:
    """`path`, or for an archive a folder with its contents."""
    if not (path.is_file() and is_archive(path.name)):
        yield path
        return
    with tempfile.TemporaryDirectory(prefix="gamehall-") as scratch:
        folder = Path(scratch, stem_of(path.name))
        try:
            with contextlib.ExitStack() as stack:
                files = files_of((str(path), ""), stack, Allowance(MAX_FILES, MAX_BYTES))
                write_out(list(files), folder)
        except (Unusable, OSError) as error:
            raise GamehallError(f"Cannot unpack {printable(str(path))}: {error}") from None
        while len(inside := list(children(folder))) == 1 and not _is_download(folder):
            if not inside[0].is_dir():
                break
            folder = inside[0]
        yield folder


def find_entrants(bots: Path, *, skip: Collection[Path] = (), as_release_1: bool = False) -> Found:
    """The class in a folder or a roster. Release 1 took each subfolder and zip file as it was."""
    try:
        found = (
            _from_folder(bots, skip, plain=as_release_1)
            if bots.is_dir()
            else Found(*listed_in(bots))
        )
    except OSError as error:
        raise GamehallError(
            f"Cannot read {printable(str(bots))}: {os_reason(error)}. "
            "Give a folder of submissions, a platform's download or a roster."
        ) from None
    if not found.entrants:
        raise GamehallError(
            f"There are no bots in {printable(str(bots))}. A folder needs a subfolder, archive or "
            "source file for each, and a roster a row."
        )
    return found


def is_class(path: Path, keyword: str) -> bool:
    """As opposed to one submission. Whatever speaks the protocol has `keyword` in it."""
    if not path.is_dir():
        if not is_archive(path.name):
            return path.suffix.lower() in ROSTERS
        with contextlib.suppress(GamehallError), unpacked(path) as folder:
            return _is_download(folder) or (
                is_class(folder, keyword) and bool(entrant_at(path).problem)
            )
        return False
    inside = list(children(path))
    is_pair = (
        len({found[2].lower() for child in inside if (found := _PAIR_NAMES.search(child.stem))}) > 1
    )
    if _is_download(path) or is_pair or _PROJECT_NAMES & {child.name for child in inside}:
        return _is_download(path)
    bots = [child for child in inside if child.is_dir() or is_archive(child.name)]
    if loose := [child for child in inside if child.suffix in BY_SUFFIX and child.is_file()]:
        # One bot's modules, or a file from each student.
        bots += loose if entrant_at(path).problem else []
        bots = [bot for bot in bots if _speaks_the_protocol(bot, keyword)]
    return len(bots) > 1


def is_part_of_a_project(name: str) -> bool:
    """Whether a subfolder of this name makes its parent look like one submission, or is skipped."""
    return name in _PROJECT_NAMES or name in LITTER or bool(_PAIR_NAMES.search(Path(name).stem))


def _is_download(folder: Path) -> bool:
    return bool(downloads.identify(child.name for child in children(folder)))


def _speaks_the_protocol(path: Path, keyword: str) -> bool:
    try:
        with open_files(parts_at(path)) as files:
            sources = (file for file in files if file.path.suffix in BY_SUFFIX)
            return bool(find_description(files)) or any(
                keyword in text_of(file) for file in sources
            )
    except Unusable:
        return False


def _from_folder(folder: Path, skip: Collection[Path], *, plain: bool) -> Found:
    skipped, remarks = {path.resolve() for path in skip}, list[str]()
    paths = [child for child in children(folder) if child.resolve() not in skipped]
    items = {} if plain else downloads.identify(path.name for path in paths)
    by_owner: defaultdict[str, list[downloads.Item]] = defaultdict(list)
    entrants = []
    for path in paths:
        if path.name in items:
            by_owner[items[path.name].owner.id].append(items[path.name])
        elif _is_submission(path, plain=plain):
            work = path if plain else _last_version(path, remarks)
            entrant = examined(None, own_name(path), parts_at(work.resolve()), ())
            entrants.append(replace(entrant, submission=printable(path.name)))
        else:
            remarks.append(f"{path.name} is left out: it is no folder, archive or source file.")
    entrants += [_handed_in(folder.resolve(), own, remarks) for own in by_owner.values()]
    ordered = sorted(_told_apart(entrants), key=lambda each: (each.name.casefold(), each.name))
    return Found(ordered, list(map(printable, remarks)))


def _is_submission(path: Path, *, plain: bool) -> bool:
    suffix = path.suffix.lower()
    others = not plain and (is_archive(path.name) or suffix in (*BY_SUFFIX, ".jar"))
    return path.is_dir() or suffix == ".zip" or others


def _last_version(path: Path, remarks: list[str]) -> Path:
    """Microsoft Teams keeps each upload, as STUDENT/ASSIGNMENT/Version N."""
    found = [each for pattern in ("Version *", "*/Version *") for each in path.glob(pattern)]
    versions = {int(m[1]): each for each in found if (m := _VERSION.fullmatch(each.name))}
    if len(versions) < 2 or len(versions) != len(found):
        return path
    last = versions.pop(max(versions))
    remarks += [
        f"{path.name}: {v.name} is left out: {last.name} is later." for v in versions.values()
    ]
    return last


def _handed_in(folder: Path, items: list[downloads.Item], remarks: list[str]) -> Entrant:
    uploads: list[tuple[Path, str]] = []
    for item in (items := sorted(items, key=lambda each: (each.serial, each.own_name is not None))):
        path = folder / item.written
        if item.own_name is None:
            remarks.append(f"{item.written} is left out: it is typed text or a link.")
        else:
            uploads += (
                [(p, p.name) for p in children(path)] if path.is_dir() else [(path, item.own_name)]
            )
    (name, key), reply = items[-1].owner, items[-1].reply
    entrant = examined(name, key, _latest_parts(uploads, remarks), ())
    problem = (
        entrant.problem if uploads else "Only typed text or a link was handed in, and no file."
    )
    late = any(item.late for item in items)
    return replace(entrant, submission=key, id=key, late=late, reply=reply, problem=problem)


def _latest_parts(uploads: list[tuple[Path, str]], remarks: list[str]) -> tuple[Part, ...]:
    sources = (path for path, name in uploads if Path(name).suffix in BY_SUFFIX and path.is_file())
    mentions = b"".join(path.read_bytes() for path in sources if path.stat().st_size < 1024**2)
    latest: dict[str, Path] = {}
    for path, name in uploads:
        # A program that opens level-1.txt means that very name.
        place = name if name.encode(errors="replace") in mentions else downloads.first_name_of(name)
        if place in latest:
            earlier, path = sorted((latest[place], path), key=_numbers)
            remarks.append(f"{earlier.name} is left out: {path.name} is a later version.")
        latest[place] = path
    shut = [name for name, path in latest.items() if is_archive(name) and path.is_file()]
    shut = [name for name in shut if name.encode(errors="replace") not in mentions]
    places = {name: f"{stem_of(name)}/" if shut[1:] else "" for name in shut}
    return tuple((str(path), places.get(name, name)) for name, path in latest.items())


def _numbers(path: Path) -> list[int]:
    """Canvas's file id, and else the number that a repeated name has got."""
    return [int(digits) for digits in re.findall(r"\d+", path.name)]


def _told_apart(entrants: list[Entrant]) -> list[Entrant]:
    """Students who keep a starter's name must not stop the event: such bots go by file name."""
    names = [entrant.name for entrant in entrants]
    for _ in entrants:  # A file name can in turn be a name that another bot chose.
        counts = Counter(names)
        if len(counts) == len(names):
            break
        names = [
            name if counts[name] == 1 else _other_name(name, each)
            for name, each in zip(names, entrants, strict=True)
        ]
    counts = Counter(names)  # Even file names can be equal, once they are cleaned and cut.
    names = [name if counts[name] == 1 else f"{name} ({n})" for n, name in enumerate(names, 1)]
    return [entrant.renamed(name) for entrant, name in zip(entrants, names, strict=True)]


def _other_name(taken: str, entrant: Entrant) -> str:
    if entrant.id:
        return f"{entrant.name} ({entrant.id})"
    whole = clean_name(entrant.submission)
    own = clean_name(stem_of(entrant.submission))
    return whole if taken in (own, whole) else own
