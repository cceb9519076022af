"""How far a job is: a bar on a terminal, and log lines anywhere else."""

import time

import structlog

from gamehall.progress import Show, duration_text
from gamehall.ranking.pairing import Pairing
from gamehall.ranking.scores import MatchScore

log = structlog.get_logger()


class TournamentProgress:
    def __init__(self, done: int, total: int) -> None:
        self.done, self.total = done, total
        self.show: Show | None = None
        self._done_at_start = done
        self._began: float | None = None

    @property
    def seconds_left(self) -> float | None:
        if self._began is None or self.done == self._done_at_start:
            return None
        pace = (time.monotonic() - self._began) / (self.done - self._done_at_start)
        return round(pace * max(0, self.total - self.done), 1)

    @property
    def time_left(self) -> str:
        return f"about {duration_text(left)} left" if (left := self.seconds_left) else ""

    def expect(self, total: int) -> None:
        self.total = total
        if self._began is None:
            self._began = time.monotonic()
        if self.show is not None:
            self.show(self.done, self.total, self.time_left)

    def advance(self, pairing: Pairing, outcome: MatchScore) -> None:
        self.done += 1
        self.expect(self.total)
        write = log.info if self.show is None else log.debug  # Log lines would break up a bar.
        write(
            "match ended",
            match=pairing.id,
            player1=pairing.players[0],
            player2=pairing.players[1],
            score=outcome.score,
            done=self.done,
            total=self.total,
            seconds_left=self.seconds_left,
        )
