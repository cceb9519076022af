"""How far a long job is."""

import contextlib
import sys
from collections.abc import Callable, Iterator

Show = Callable[[int, int, str], None]  # Done, total, and words beside them.


def duration_text(seconds: float) -> str:
    for unit, size in [("days", 86400), ("h", 3600), ("min", 60)]:
        if seconds >= 2 * size:
            return f"{seconds / size:,.{1 if seconds < 10 * size else 0}f} {unit}"
    return f"{max(1, round(seconds))} s"


@contextlib.contextmanager
def progress_bar(noun: str) -> Iterator[Show | None]:
    """`None` unless stderr is a terminal."""
    if not sys.stderr.isatty():
        yield None
        return
    from rich import progress
    from rich.console import Console

    columns = (
        progress.BarColumn(),
        "{task.completed:,}/{task.total:,}",
        noun,
        "{task.description}",
    )
    console = Console(stderr=True)
    with progress.Progress(*columns, console=console, transient=True, refresh_per_second=4) as bar:
        task = bar.add_task("", total=1, visible=False)
        yield lambda done, total, words: bar.update(
            task, completed=done, total=total, description=words, visible=True
        )
