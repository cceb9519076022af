"""Comparing a class's sources, and writing `similarity.csv` and `similarity.html`."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from gamehall.grading import similarity
from gamehall.grading.results import templates
from gamehall.outputs import replacing, write_sheet
from gamehall.submissions.entrants import Entrant, parts_at
from gamehall.submissions.files import Unusable

_PAIRS_SHOWN = 50


class Comparison(NamedTuple):
    pairs: int
    remarks: list[str]


class _MarkedFile(NamedTuple):
    path: str
    lines: list[tuple[bool, str]]  # Each with whether the other submission has it too.


def compare_sources(
    out: Path, entrants: Sequence[Entrant], handed_out: Iterable[Path]
) -> Comparison:
    remarks = []

    def runs_of(name: str, parts: Iterable[tuple[str, str]]) -> set[int]:
        try:
            return similarity.runs_of(parts)
        except Unusable as error:
            remarks.append(f"{name} is left out of the comparison of sources. {error}")
            return set()

    ignored = set[int]()
    for path in handed_out:
        ignored |= runs_of(f"The template {path.name}", parts_at(path))
    runs = [runs_of(entrant.name, entrant.parts) - ignored for entrant in entrants]
    pairs, common = similarity.alike(runs)
    rows = [
        (entrants[pair.first].name, entrants[pair.second].name, round(pair.similarity, 2))
        for pair in pairs
    ]
    write_sheet(out / "similarity.csv", ("first", "second", "similarity"), rows)

    def shown() -> Iterator[tuple[float, list[tuple[str, Iterator[_MarkedFile]]]]]:
        """One pair at a time, so that only two submissions are in memory."""
        for pair in pairs[:_PAIRS_SHOWN]:
            shared = (runs[pair.first] & runs[pair.second]) - common
            both = (entrants[pair.first], entrants[pair.second])
            yield pair.similarity, [(each.name, _marked(each, shared)) for each in both]

    page = templates.get_template("similarity.html").stream(
        pairs=shown(), count=len(pairs), most=_PAIRS_SHOWN, remarks=remarks
    )
    with replacing(out / "similarity.html") as path:
        page.dump(str(path), "utf-8", "replace")
    return Comparison(len(pairs), remarks)


def _marked(entrant: Entrant, shared: set[int]) -> Iterator[_MarkedFile]:
    """The files that have any of the `shared` runs."""
    for listing in similarity.listings_of(entrant.parts):
        marked = set[int]()
        for run, first, last in listing.runs:
            if run in shared:
                marked.update(range(first, last + 1))
        if marked:
            lines = [(number in marked, line) for number, line in enumerate(listing.lines)]
            yield _MarkedFile(listing.path, lines)
