"""Finding sources that are alike, whatever their names, comments and layout.

A source becomes its tokens, with every name and literal replaced by its kind. Two submissions are
as similar as the share of the smaller one's runs of tokens that the other has too.
"""

import contextlib
import functools
import itertools
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from pygments.lexers import get_lexer_for_filename
from pygments.token import Token, is_token_subtype
from pygments.util import ClassNotFound

from gamehall.submissions.contents import open_files
from gamehall.submissions.files import Part
from gamehall.submissions.languages import BY_SUFFIX
from gamehall.submissions.portable import is_code
from gamehall.submissions.sources import text_of

RUN = 16  # Tokens. Shorter runs are idioms, which everybody writes.
THRESHOLD = 0.4
FEWEST_RUNS = 40  # With less of its own, a submission is like any other by chance.
_MAX_SOURCE = 200_000  # Characters. Beyond that a file is a library or a table.
_CROWD = 20  # What more than this many have, and half of the class, was handed out.
_IGNORED = (Token.Comment, Token.String.Doc)
_KINDS = ((Token.Name, "name"), (Token.Number, "0"), (Token.String, '""'))


class Listing(NamedTuple):
    path: str
    lines: list[str]
    runs: list[tuple[int, int, int]]  # Each with its first and its last line.
    # Of all tokens, with the literals, and with the names numbered. `None` if there are no tokens.
    fingerprint: int | None


def listings_of(parts: Iterable[Part]) -> Iterator[Listing]:
    """Raises `Unusable` if the files cannot be read."""
    with open_files(parts) as files:
        for file in files:
            if (
                is_code(file)
                and file.path.suffix.lower() in (*BY_SUFFIX, ".h", ".hpp")
                and file.size < _MAX_SOURCE
            ):
                with contextlib.suppress(ClassNotFound):
                    yield _listing(str(file.path), text_of(file))


def runs_of(parts: Iterable[Part]) -> set[int]:
    return {run for listing in listings_of(parts) for run, _, _ in listing.runs}


def count_shared(submissions: Sequence[Iterable[int]]) -> tuple[Counter[tuple[int, int]], set[int]]:
    """How many runs each two submissions share, and the runs that are too common to count."""
    owners: defaultdict[int, list[int]] = defaultdict(list)
    for number, runs in enumerate(submissions):
        for run in runs:
            owners[run].append(number)
    common = {run for run, own in owners.items() if len(own) > max(_CROWD, len(submissions) / 2)}
    shared = Counter[tuple[int, int]]()
    for group, count in Counter(
        tuple(own) for run, own in owners.items() if run not in common
    ).items():
        for pair in itertools.combinations(group, 2):
            shared[pair] += count
    return shared, common


@functools.lru_cache(maxsize=64)  # Most files of a version are those of the version before.
def _listing(path: str, text: str) -> Listing:
    tokens, lines, line = list[str](), list[int](), 0
    exact: list[str | int] = []
    names: dict[str, int] = {}
    for kind, value in get_lexer_for_filename(path.lower(), stripnl=False).get_tokens(text):
        if value.strip() and not any(is_token_subtype(kind, each) for each in _IGNORED):
            token = next((word for family, word in _KINDS if is_token_subtype(kind, family)), value)
            if is_token_subtype(kind, Token.Name) and kind is not Token.Name.Builtin:
                exact.append(names.setdefault(value, len(names)))
            else:
                exact.append(value.replace("'", '"'))
            if token != '""' or tokens[-1:] != [token]:  # One literal comes in several pieces.
                tokens.append(token)
                lines.append(line)
        line += value.count("\n")
    starts = range(len(tokens) - RUN + 1)
    runs = [(hash(tuple(tokens[i : i + RUN])), lines[i], lines[i + RUN - 1]) for i in starts]
    return Listing(path, text.split("\n"), runs, hash(tuple(exact)) if exact else None)
