"""Comparing a class's sources, and writing `similarity.csv` and `similarity.html`.

A team may have many versions. Two teams are as similar as their two most similar versions.
"""

import contextlib
import itertools
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import NamedTuple

import trio

from gamehall.grading import similarity
from gamehall.grading.results import templates
from gamehall.outputs import replacing, write_sheet
from gamehall.submissions.entrants import Entrant, parts_at
from gamehall.submissions.files import Part, Unusable
from gamehall.text import printable

_PAIRS_SHOWN = 50


class Source(NamedTuple):
    open: Callable[[], AbstractContextManager[Iterable[Part]]]
    # These are known only on a course site.
    version: int | None = None
    arrived: float = 0
    arrived_text: str = ""


class Comparison(NamedTuple):
    pairs: int
    remarks: list[str]


class _Team(NamedTuple):
    name: str
    sources: Sequence[Source]  # The oldest first.
    runs: dict[int, tuple[int, ...]]  # Each run of tokens, with the sources that have it.
    is_earlier: bool  # Of an earlier year.


class _Side(NamedTuple):
    name: str
    source: Source  # The one that is most like the other side's.
    earliest: Source  # The first that had at least half of what the two have in common.
    is_earlier: bool


class _Pair(NamedTuple):
    similarity: float
    first: _Side  # The side that had the common code first, where that is known.
    second: _Side
    shared: set[int]


class _MarkedFile(NamedTuple):
    path: str
    lines: list[tuple[bool, str]]  # Each with whether the other side has it too.


def sources_of_entrants(entrants: Iterable[Entrant]) -> dict[str, list[Source]]:
    return {each.name: [_in_place(each.parts)] for each in entrants}


def earlier_sources(paths: Iterable[Path]) -> dict[str, Source]:
    """Each folder, archive or file is one piece of work."""
    return {printable(path.name): _in_place(parts_at(path)) for path in paths}


def _in_place(parts: Iterable[Part]) -> Source:
    return Source(lambda: contextlib.nullcontext(parts))


async def compare_sources(
    out: Path,
    sources: Mapping[str, Sequence[Source]],
    handed_out: Iterable[Path],
    earlier: Mapping[str, Source] = {},
) -> Comparison:
    """The sources of `earlier` years are compared with the class's, and not with each other."""
    remarks: list[str] = []

    async def runs_of(name: str, source: Source) -> set[int]:
        try:
            return await trio.to_thread.run_sync(_runs_of, source)
        except Unusable as error:
            if source.version is not None:
                name = f"Version {source.version} of {name}"
            remarks.append(f"{name} is left out of the comparison of sources. {error}")
            return set()

    ignored = set[int]()
    for path in handed_out:
        ignored |= await runs_of(f"The template {path.name}", _in_place(parts_at(path)))
    teams: list[_Team] = []
    of_earlier = {f"{name} (earlier)": [source] for name, source in earlier.items()}
    for name, own in [*sources.items(), *of_earlier.items()]:
        runs: dict[int, tuple[int, ...]] = {}
        for index, source in enumerate(own):
            for run in await runs_of(name, source) - ignored:
                runs[run] = (*runs.get(run, ()), index)
        teams.append(_Team(name, own, runs, is_earlier=len(teams) >= len(sources)))
    pairs = await trio.to_thread.run_sync(_similar_pairs, teams)
    await trio.to_thread.run_sync(_write, out, pairs, remarks)
    return Comparison(len(pairs), remarks)


def _runs_of(source: Source) -> set[int]:
    with source.open() as parts:
        return similarity.runs_of(parts)


def _similar_pairs(teams: Sequence[_Team]) -> list[_Pair]:
    """The most similar first."""
    shared_counts, common = similarity.count_shared([team.runs for team in teams])
    sizes = [_sizes(team, common) for team in teams]
    pairs = []
    for (one, other), count in sorted(shared_counts.items()):
        if (
            not sizes[one]
            or not sizes[other]
            or (teams[one].is_earlier and teams[other].is_earlier)
        ):
            continue
        # No two versions share more than the two teams do, which rules out most pairs at once.
        smallest = min(*sizes[one].values(), *sizes[other].values())
        if count / smallest >= similarity.THRESHOLD:
            pair = _closest(teams[one], teams[other], sizes[one], sizes[other], common)
            if pair is not None:
                pairs.append(pair)
    return sorted(pairs, key=lambda pair: -pair.similarity)


def _sizes(team: _Team, common: set[int]) -> dict[int, int]:
    """For each source that has enough code of its own to be compared, its number of runs."""
    sizes = Counter(index for run in team.runs.keys() - common for index in team.runs[run])
    return {index: size for index, size in sizes.items() if size >= similarity.FEWEST_RUNS}


def _closest(
    one: _Team, other: _Team, sizes1: dict[int, int], sizes2: dict[int, int], common: set[int]
) -> _Pair | None:
    """The most similar two of their sources, if those reach the threshold."""
    shared = (one.runs.keys() & other.runs.keys()) - common
    counts = Counter[tuple[int, int]]()
    # Most runs are in the same sources as many others, so they are counted in groups.
    groups = Counter((one.runs[run], other.runs[run]) for run in shared)
    for (indexes1, indexes2), count in groups.items():
        for indexes in itertools.product(indexes1, indexes2):
            counts[indexes] += count
    candidates = [
        (count / min(sizes1[index1], sizes2[index2]), count, index1, index2)
        for (index1, index2), count in counts.items()
        if index1 in sizes1 and index2 in sizes2
    ]
    value, _, index1, index2 = max(candidates, default=(0, 0, 0, 0))
    if value < similarity.THRESHOLD:
        return None
    shared = {run for run in shared if index1 in one.runs[run] and index2 in other.runs[run]}
    sides = [_side(one, index1, shared), _side(other, index2, shared)]
    first, second = sorted(sides, key=lambda side: (not side.is_earlier, side.earliest.arrived))
    return _Pair(value, first, second, shared)


def _side(team: _Team, index: int, shared: set[int]) -> _Side:
    counts = Counter(each for run in shared for each in team.runs[run])
    earliest = min(each for each, count in counts.items() if 2 * count >= len(shared))
    return _Side(team.name, team.sources[index], team.sources[earliest], team.is_earlier)


def _write(out: Path, pairs: Sequence[_Pair], remarks: Sequence[str]) -> None:
    header = ["first", "second", "similarity"]
    rows: list[list[object]] = [
        [pair.first.name, pair.second.name, round(pair.similarity, 2)] for pair in pairs
    ]
    if any(pair.second.source.version is not None for pair in pairs):
        header += ["first_version", "second_version"]
        for row, pair in zip(rows, pairs, strict=True):
            row += [pair.first.source.version, pair.second.source.version]
    write_sheet(out / "similarity.csv", header, rows)
    page = templates.get_template("similarity.html").stream(
        pairs=pairs[:_PAIRS_SHOWN], count=len(pairs), remarks=remarks, marked_files=_marked_files
    )
    with replacing(out / "similarity.html") as path:
        page.dump(str(path), "utf-8", "replace")


def _marked_files(source: Source, shared: set[int]) -> Iterator[_MarkedFile]:
    """The files that have any of the `shared` runs."""
    with source.open() as parts:
        for listing in similarity.listings_of(parts):
            marked = set[int]()
            for run, first, last in listing.runs:
                if run in shared:
                    marked.update(range(first, last + 1))
            if marked:
                lines = [(number in marked, line) for number, line in enumerate(listing.lines)]
                yield _MarkedFile(listing.path, lines)
