"""What has failed on which worker. All of it expires, since somebody may mend the worker."""

from typing import NamedTuple

from gamehall.contest.programs import build_key
from gamehall.submissions.entrants import Entrant

MAX_STRIKES = 3  # After so many failures in a row, a worker gets no matches until they expire.
EXPIRY = 300.0  # Seconds.


class _Failure(NamedTuple):
    reason: str
    expires: float


class Strikes:
    """Workers are known by their addresses."""

    def __init__(self) -> None:
        self.last_failure = ""
        self._in_a_row: dict[str, list[_Failure]] = {}
        self._unable: dict[tuple[str, str], _Failure] = {}  # By worker and program.

    def failed(self, worker: str, reason: str, now: float) -> None:
        self.last_failure = reason
        self._in_a_row[worker] = [*self._current(worker, now), _Failure(reason, now + EXPIRY)]

    def succeeded(self, worker: str) -> None:
        self._in_a_row.pop(worker, None)

    def count(self, worker: str, now: float) -> int:
        return len(self._current(worker, now))

    def is_resting(self, worker: str, now: float) -> bool:
        return self.count(worker, now) >= MAX_STRIKES

    def cannot_build(self, worker: str, entrant: Entrant, reason: str, now: float) -> None:
        """This is no strike, since it says nothing about other programs."""
        failure = _Failure(f"Worker {worker}: {reason}", now + EXPIRY)
        self._unable[worker, build_key(entrant)] = failure

    def why_unable(self, worker: str, entrant: Entrant, now: float) -> str | None:
        failure = self._unable.get((worker, build_key(entrant)))
        if failure is None or failure.expires <= now:
            return None
        return failure.reason

    def _current(self, worker: str, now: float) -> list[_Failure]:
        return [each for each in self._in_a_row.get(worker, []) if each.expires > now]
