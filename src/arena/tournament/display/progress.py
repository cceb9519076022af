"""How far a job is: a bar on a terminal, and log lines anywhere else."""

import contextlib
import sys
import time
from collections.abc import Callable, Iterator

import structlog

from arena.tournament.outcomes import Outcome
from arena.tournament.pairing import Pairing

log = structlog.get_logger()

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


class Progress:
    def __init__(self, done: int, total: int) -> None:
        self.done, self.total = done, total
        self.show: Show | None = None
        self._before = done
        self._began: float | None = None

    @property
    def seconds_left(self) -> float | None:
        if self._began is None or self.done == self._before:
            return None
        pace = (time.monotonic() - self._began) / (self.done - self._before)
        return round(pace * max(0, self.total - self.done), 1)

    @property
    def time_left(self) -> str:
        return f"about {duration_text(left)} left" if (left := self.seconds_left) else ""

    def expect(self, total: int) -> None:
        self.total, self._began = total, self._began or time.monotonic()
        if self.show is not None:
            self.show(self.done, self.total, self.time_left)

    def advance(self, pairing: Pairing, outcome: Outcome) -> None:
        self.done += 1
        self.expect(self.total)
        (log.debug if self.show else log.info)(
            "match ended",
            match=pairing.id,
            player1=pairing.players[0],
            player2=pairing.players[1],
            score=outcome.score,
            done=self.done,
            total=self.total,
            seconds_left=self.seconds_left,
        )
