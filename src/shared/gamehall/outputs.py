"""Files for people: sheets that spreadsheets read rightly, and pages with safe names."""

import contextlib
import csv
import io
import re
import tempfile
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TextIO

from gamehall.errors import GamehallError, os_reason
from gamehall.text import spreadsheet_text

_RESERVED_ON_WINDOWS = re.compile(r"con|prn|aux|nul|com\d|lpt\d")


def write_csv(file: TextIO, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Write to a `file` opened with `newline=""`. Strings stay text in a spreadsheet."""
    writer = csv.writer(file)
    writer.writerow(spreadsheet_text(name) for name in header)
    for row in rows:
        writer.writerow(spreadsheet_text(cell) if isinstance(cell, str) else cell for cell in row)


def page_names(names: Iterable[str]) -> dict[str, str]:
    """File names that differ on any file system, and need no quoting in a link."""
    pages: dict[str, str] = {}
    taken: set[str] = set()
    for name in sorted(names):
        letters = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode().lower()
        stem = re.sub(r"[^a-z0-9]+", "-", letters).strip("-")[:60]
        stem = (
            f"bot-{stem}".strip("-") if not stem or _RESERVED_ON_WINDOWS.fullmatch(stem) else stem
        )
        file, number = f"{stem}.html", 1
        while file in taken:
            number += 1
            file = f"{stem}-{number}.html"
        pages[name] = file
        taken.add(file)
    return pages


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Write to what this gives. A kill leaves the old file or the new one, never a part."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield (unfinished := path.with_name(f".{path.name}.part"))
        unfinished.replace(path)
    except OSError as error:
        raise GamehallError(
            f"Cannot write {path}: {os_reason(error)}. Close it if a spreadsheet has it open, and "
            "run the same command again."
        ) from None


@contextlib.contextmanager
def making_folder(path: Path) -> Iterator[Path]:
    """Make the folder that this names. It then appears at `path`, whole or not at all.

    An empty folder at `path` is replaced. The caller explains an `OSError`.
    """
    if path.exists() and (not path.is_dir() or any(path.iterdir())):
        raise GamehallError(f"{path} exists, and is not overwritten. Name a new folder.")
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".unfinished-") as scratch:
        yield (unfinished := Path(scratch, "folder"))
        unfinished.replace(path)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as unfinished:
        unfinished.write_bytes(text.encode(errors="replace"))


def sheet_text(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Excel needs a byte order mark to read accents, and plain ASCII is better off without one."""
    file = io.StringIO()
    write_csv(file, header, rows)
    text = file.getvalue()
    return text if text.isascii() else f"\ufeff{text}"


def write_sheet(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    write_text(path, sheet_text(header, rows))
