"""What a checker has found, as data and as text."""

import enum
import textwrap
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

import click
from msgspec import Struct

from gamehall.text import printable

MAX_ENTRIES = 30  # Of a transcript, which ends with the failure.
MAX_ENTRY_TEXT = 200
_OUTPUT_LINES = 15
_WIDTH = 100
_LABEL_WIDTH = len("  Likely cause: ")


class Status(enum.StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    WARNING = "warning"
    NOT_OBSERVED = "not observed"


_COLOURS = {Status.PASSED: "green", Status.FAILED: "red", Status.WARNING: "yellow"}


class Entry(Struct, frozen=True):
    """One line of a transcript."""

    time: float  # Seconds since the check or the match began.
    sender: str
    receiver: str  # Empty if `text` is no message, but something that `sender` did.
    text: str


class Finding(Struct, frozen=True, kw_only=True):
    expected: str
    happened: str
    cause: str  # Empty unless the evidence points to one.
    transcript: Sequence[Entry] = ()
    picture: str = ""  # The board, the hands, or lines to write into a file.
    output: str = ""  # The end of what the checked program printed.


class Verdict(Struct, frozen=True):
    scenario: str
    title: str
    status: Status
    note: str = ""  # What was seen, or why it was not.
    finding: Finding | None = None
    hindered: bool = False  # The program, and not chance, kept it from being observed.


def entry(time: float, sender: str, receiver: str, message: bytes) -> Entry:
    text = message[: MAX_ENTRY_TEXT + 1].decode(errors="backslashreplace")
    return Entry(round(time, 4), sender, receiver, printable(text, MAX_ENTRY_TEXT))


def has_faults(verdicts: Iterable[Verdict]) -> bool:
    return any(verdict.status is Status.FAILED for verdict in verdicts)


def tally(verdicts: Iterable[Verdict]) -> str:
    counts = Counter(verdict.status for verdict in verdicts)
    warnings = counts[Status.WARNING]
    return (
        f"{counts[Status.PASSED]} passed, {counts[Status.FAILED]} failed, "
        f"{warnings} warning{'s' * (warnings != 1)}, {counts[Status.NOT_OBSERVED]} not observed"
    )


def overview(verdicts: Sequence[Verdict]) -> Iterator[str]:
    """A line for each scenario, with colour codes that `click.echo` drops outside a terminal."""
    width = max(len(verdict.scenario) for verdict in verdicts)
    for verdict in verdicts:
        status = click.style(f"{verdict.status:12}", fg=_COLOURS.get(verdict.status))
        note = f" ({printable(verdict.note)})" if verdict.note else ""
        yield f"{status}  {verdict.scenario:{width}}  {verdict.title}{note}"


def details(verdicts: Iterable[Verdict], *, wrap: bool = True) -> Iterator[str]:
    """Everything about each finding. A page wraps its lines itself, to the reader's screen."""
    labelled = _wrapped if wrap else _on_one_line
    for verdict in verdicts:
        if (finding := verdict.finding) is None:
            continue
        heading = f"{verdict.status.upper()}: {verdict.scenario}: {verdict.title}"
        yield click.style(heading, fg=_COLOURS.get(verdict.status), bold=True)
        yield labelled("Expected", finding.expected)
        yield labelled("Happened", finding.happened)
        if finding.cause:
            yield labelled("Likely cause", finding.cause)
        yield from _block("", finding.picture.splitlines())
        yield from _block("Transcript, in seconds:", _transcript(finding.transcript))
        yield from _block("The end of its output:", finding.output.expandtabs(4).splitlines())
        yield ""


def _on_one_line(label: str, text: str) -> str:
    return f"  {label}: {printable(text)}"


def _wrapped(label: str, text: str) -> str:
    return textwrap.fill(
        printable(text),
        _WIDTH,
        initial_indent=f"  {label}:".ljust(_LABEL_WIDTH),
        subsequent_indent=" " * _LABEL_WIDTH,
        break_on_hyphens=False,
    )


def _block(heading: str, lines: Sequence[str]) -> Iterator[str]:
    if lines:
        yield f"\n  {heading}" if heading else ""
        yield from (f"    {printable(line)}" for line in lines)


def _transcript(entries: Sequence[Entry]) -> list[str]:
    routes = [" -> ".join(filter(None, (each.sender, each.receiver))) for each in entries]
    width = max(map(len, routes), default=0)
    return [
        f"{each.time:8.3f}  {route:{width}}  {each.text if each.receiver else f'({each.text})'}"
        for each, route in zip(entries, routes, strict=True)
    ]


def last_lines(output: str) -> str:
    return "\n".join(line[:200] for line in output.strip().splitlines()[-_OUTPUT_LINES:])
