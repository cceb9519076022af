"""Remarks for staff on work that is not a student's own: a kit, our source, or another's.

`comparison` needs a good deal of code to call two submissions similar. These findings hold however
short a submission is. None of them changes a grade.
"""

import contextlib
import functools
import io
import zipfile
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from gamehall.grading import similarity
from gamehall.grading.exercise import Exercise
from gamehall.grading.similarity import Listing
from gamehall.launch.own_code import own_packages
from gamehall.submissions.contents import open_files
from gamehall.submissions.entrants import Entrant, parts_at
from gamehall.submissions.files import File, Unusable

_FEW_RUNS = 40  # A line or two that were changed make about so many new runs of tokens.
_COPIED_RUNS = 80  # So many in a row, some ten lines, do not agree with ours by chance.
_VARIED_RUNS = 60  # Of those, so many must differ. The rows of any two tables are alike.
_COPIED_LINES = 15
_SHORTEST_LINE = 30  # Bytes. Everybody writes the shorter ones.
_MAX_FILE = 200_000  # Bytes. None of our modules comes near that.
_MAX_ARCHIVE, _MAX_MEMBERS = 20 * 1024**2, 2000  # Of a zip file that is looked into.
_NAMES_SHOWN = 3


class _Code(NamedTuple):
    fingerprint: tuple[int, ...]  # Equal for sources that differ only in names and layout.
    runs: set[int]


def remarks_on(
    entrants: Sequence[Entrant], exercise: Exercise, templates: Iterable[Path] = ()
) -> list[str]:
    """Submissions that cannot be read are left out, since `comparison` reports those."""
    kits = _kits(exercise.starters)
    handed_out = list(kits)
    for path in templates:
        with contextlib.suppress(Unusable):
            handed_out.append(_code_of(list(similarity.listings_of(parts_at(path)))))
    given = {run for each in handed_out for run in each.runs}

    remarks = []
    equals: defaultdict[object, list[str]] = defaultdict(list)
    for entrant in entrants:
        try:
            listings = list(similarity.listings_of(entrant.parts))
            ours = _verbatim_copies(entrant) | _disguised_copies(listings, exercise.name, given)
        except Unusable:
            continue
        code = _code_of(listings)
        if ours:
            remarks.append(f"{entrant.name} holds Gamehall's own source: {_some_of(ours)}.")
        if any(code.fingerprint == each.fingerprint for each in handed_out if each.fingerprint):
            remarks.append(f"{entrant.name} has handed in a kit unchanged.")
            continue
        if any(each.runs and each.runs <= code.runs for each in kits):
            remarks.append(f"{entrant.name} has added to a kit, and changed nothing in it.")
        elif len(code.runs - given) < _FEW_RUNS <= len(code.runs & given):
            remarks.append(f"{entrant.name} has handed in a kit with next to no change.")
        if entrant.parts:
            equals[code.fingerprint or entrant.digest or entrant.name].append(entrant.name)
    for names in equals.values():
        if len(names) > 1:
            remarks.append(
                f"These have handed in the same code, but for names and layout: {'; '.join(names)}."
            )
    return remarks


def _code_of(listings: Sequence[Listing]) -> _Code:
    fingerprint = sorted(each.fingerprint for each in listings if each.fingerprint is not None)
    return _Code(tuple(fingerprint), {run for each in listings for run, _, _ in each.runs})


@functools.cache
def _kits(starters: Path) -> tuple[_Code, ...]:
    """Each folder with sources in it is a kit."""
    by_folder = defaultdict(list)
    for listing in similarity.listings_of(parts_at(starters)):
        by_folder[PurePosixPath(listing.path).parent].append(listing)
    return tuple(map(_code_of, by_folder.values()))


def _own_modules(package: str) -> Iterator[tuple[str, Path]]:
    """Each with its name, such as arena/bots/levels.py."""
    folder = own_packages().get(package)
    if folder is not None:
        for path in sorted(folder.rglob("*.py")):
            name = path.relative_to(folder.parent)
            if "starters" not in name.parts and "examples" not in name.parts:
                yield name.as_posix(), path


def _disguised_copies(listings: Sequence[Listing], package: str, given: set[int]) -> set[str]:
    """The game's modules of which a long stretch is there, under any names and in any layout."""
    found = set()
    for listing in listings:
        runs = [run for run, _, _ in listing.runs if run not in given]
        if not listing.path.lower().endswith(".py") or len(runs) < _COPIED_RUNS:
            continue
        for module, ours in _own_runs(package).items():
            if len(ours.intersection(runs)) >= _VARIED_RUNS and _has_stretch(runs, ours):
                found.add(module)
    return found


def _has_stretch(runs: Sequence[int], ours: set[int]) -> bool:
    stretch: list[int] = []
    for run in runs:
        if run not in ours:
            stretch = []
            continue
        stretch.append(run)
        if len(stretch) >= _COPIED_RUNS and len(set(stretch)) >= _VARIED_RUNS:
            return True
    return False


@functools.cache
def _own_runs(package: str) -> dict[str, set[int]]:
    return {name: similarity.runs_of(parts_at(path)) for name, path in _own_modules(package)}


def _verbatim_copies(entrant: Entrant) -> set[str]:
    """Our modules in any file: also in a wheel, compiled, or in a folder of libraries."""
    modules_of = _own_lines()
    modules = {module for each in modules_of.values() for module in each}
    found = set()
    with open_files(entrant.parts) as files:
        for path, content in (each for file in files for each in _contents(file)):
            compiled = "/".join(path.with_suffix(".py").parts[-3:])
            if path.suffix == ".pyc" and compiled in modules:
                found.add(compiled)
            counts = Counter(
                module for line in _lines_in(content) for module in modules_of.get(line, ())
            )
            found.update(module for module, count in counts.items() if count >= _COPIED_LINES)
    return found


def _contents(file: File) -> Iterator[tuple[PurePosixPath, bytes]]:
    """The file, or what is in it if it is a zip file, from which Python can import."""
    if file.link is not None or file.size > _MAX_ARCHIVE:
        return
    content = b"".join(file.chunks())
    if not zipfile.is_zipfile(io.BytesIO(content)):
        if file.size < _MAX_FILE:
            yield file.path, content
        return
    # A damaged archive can raise nearly anything, and Python cannot import from it either.
    with contextlib.suppress(Exception), zipfile.ZipFile(io.BytesIO(content)) as archive:
        sources = [name for name in archive.namelist() if name.endswith((".py", ".pyc"))]
        for name in sources[:_MAX_MEMBERS]:
            with archive.open(name) as member:
                yield PurePosixPath(name), member.read(_MAX_FILE)


def _lines_in(content: bytes) -> set[bytes]:
    lines = (line.strip() for line in content.splitlines())
    return {line for line in lines if len(line) >= _SHORTEST_LINE}


@functools.cache
def _own_lines() -> dict[bytes, list[str]]:
    """The modules that have each line. Imports are left out, since they are the same anywhere."""
    modules_of = defaultdict(list)
    for package in own_packages():
        for name, path in _own_modules(package):
            for line in _lines_in(path.read_bytes()):
                if not line.startswith((b"from ", b"import ")):
                    modules_of[line].append(name)
    return dict(modules_of)


def _some_of(names: set[str]) -> str:
    shown = ", ".join(sorted(names)[:_NAMES_SHOWN])
    if len(names) > _NAMES_SHOWN:
        shown += f" and {len(names) - _NAMES_SHOWN} more"
    return shown
