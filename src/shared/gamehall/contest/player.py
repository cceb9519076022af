"""The one way to play a match. Tournaments, duels, levels, the class and the ladder all use it."""

from collections.abc import Callable
from typing import Protocol

import structlog

from gamehall.contest.game import ScheduledMatch, Scorer
from gamehall.contest.results import MatchResult, MatchSummary, Outputs, RoundResult
from gamehall.contest.retries import OnFailure, with_retries
from gamehall.errors import reason_of

log = structlog.get_logger()


class MatchPool(Protocol):
    """Where matches are played: this machine, or a cluster."""

    @property
    def capacity(self) -> int:
        """How many matches it can play at once."""

    async def play(self, match: ScheduledMatch, scorer: Scorer) -> Outputs:
        """Wait for room, and make one try at the match."""


class Recording:
    """A scorer that keeps a match in memory."""

    def __init__(self) -> None:
        self._rounds: list[RoundResult] = []
        self._summary: MatchSummary | None = None

    async def round_played(self, result: RoundResult) -> None:
        self._rounds.append(result)

    async def decided(self, summary: MatchSummary) -> None:
        self._summary = summary

    def result(self, outputs: Outputs) -> MatchResult:
        assert self._summary is not None, "The referee has returned without deciding the match."
        return MatchResult(self._summary, self._rounds, outputs)


class MatchPlayer:
    def __init__(self, pool: MatchPool) -> None:
        self.pool = pool

    @property
    def capacity(self) -> int:
        """How many matches a schedule should have in play.

        It is at least 1, so that one match waits for a cluster's first worker.
        """
        return max(1, self.pool.capacity)

    async def play(self, match: ScheduledMatch) -> MatchResult:
        """Raises `GamehallError` if the match cannot be played, which is never a bot's fault."""
        tries: list[Recording] = []

        def new_recording() -> Recording:
            tries.append(Recording())
            return tries[-1]

        outputs = await self.stream(match, new_recording)
        return tries[-1].result(outputs)

    async def stream(
        self,
        match: ScheduledMatch,
        new_scorer: Callable[[], Scorer],
        on_failure: OnFailure | None = None,
    ) -> Outputs:
        """Like `play`, for a match of any length. Each try reports to a new scorer."""
        return await with_retries(
            "match", lambda: self._try(match, new_scorer()), on_failure, match=match.id
        )

    async def _try(self, match: ScheduledMatch, scorer: Scorer) -> Outputs:
        watched = _WatchedScorer(scorer)
        try:
            return await self.pool.play(match, watched)
        except Exception as error:
            if not watched.is_decided:
                raise
            # The result is stored and announced, so the match must not be played again.
            log.warning("output lost", match=match.id, reason=reason_of(error))
            return "", ""


class _WatchedScorer:
    """Passes everything on, and notices whether the match came to its end."""

    def __init__(self, scorer: Scorer) -> None:
        self._scorer = scorer
        self.is_decided = False

    async def round_played(self, result: RoundResult) -> None:
        await self._scorer.round_played(result)

    async def decided(self, summary: MatchSummary) -> None:
        await self._scorer.decided(summary)
        self.is_decided = True
