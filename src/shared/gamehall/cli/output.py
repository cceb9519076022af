"""Results on stdout: tables, JSON and CSV, in memory that does not grow with them."""

import io
import sys
from collections.abc import Iterable, Sequence
from itertools import islice

import msgspec

from gamehall.outputs import write_csv
from gamehall.text import printable


def print_json(value: object) -> None:
    sys.stdout.flush()
    sys.stdout.buffer.write(msgspec.json.encode(value) + b"\n")
    sys.stdout.buffer.flush()


def print_json_lines(values: Iterable[object]) -> None:
    sys.stdout.buffer.writelines(msgspec.json.encode(value) + b"\n" for value in values)


def print_json_array(values: Iterable[object]) -> None:
    write = sys.stdout.buffer.write
    write(b"[")
    for index, value in enumerate(values):
        write((b",\n" if index else b"") + msgspec.json.encode(value))
    write(b"]\n")


def print_csv(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(newline="")
    write_csv(sys.stdout, header, rows)


def print_table(
    header: Sequence[str], rows: Iterable[Sequence[object]], *, empty: str = "", page: int = 500
) -> None:
    """Aligned columns, numbers to the right. It holds `page` rows at a time."""
    from rich.cells import cell_len

    remaining = iter(rows)
    heading = [header]
    widths = [0] * len(header)
    while batch := list(islice(remaining, page)):
        numeric = [isinstance(cell, int | float) for cell in batch[0]]
        texts = [[printable(str(cell)) for cell in row] for row in [*heading, *batch]]
        heading = []
        widths = [
            max(width, *(cell_len(row[i]) for row in texts)) for i, width in enumerate(widths)
        ]
        for row in texts:
            gaps = [" " * (width - cell_len(text)) for text, width in zip(row, widths, strict=True)]
            cells = zip(row, gaps, numeric, strict=True)
            print(
                "  ".join(
                    gap + text if right else text + gap for text, gap, right in cells
                ).rstrip()
            )
    if heading and empty:
        print(empty)
