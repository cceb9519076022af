"""Playing matches on this machine. A cluster's worker uses this too."""

import contextlib
from collections.abc import AsyncIterator, Sequence

from gamehall.contest.builds import Builds
from gamehall.contest.game import Game, MatchReferee, ScheduledMatch, Scorer
from gamehall.contest.results import MatchSummary, Outputs, RoundResult
from gamehall.launch.cores import CoreClaim, CorePool
from gamehall.launch.launcher import Built


class LocalPool:
    def __init__(
        self, referee: MatchReferee, builds: Builds, capacity: int, *, may_share_cores: bool = True
    ) -> None:
        """Without `may_share_cores`, a match waits until it has a core to itself."""
        self.capacity = capacity
        self._referee = referee
        self._builds = builds
        self._cores = CorePool(may_share=may_share_cores)

    async def play(self, match: ScheduledMatch, scorer: Scorer) -> Outputs:
        builds = self._builds
        async with (
            builds.use(match.entrants[0]) as first,
            builds.use(match.entrants[1]) as second,
            contextlib.AsyncExitStack() as slot,
        ):
            await slot.enter_async_context(builds.slots)
            async with self._cores.claim() as core:
                guarded = _GuardedScorer(scorer, builds, (first, second), core, slot)
                return await self._referee.play(match, (first, second), core, guarded)


@contextlib.asynccontextmanager
async def open_local_pool(
    game: Game, builds: Builds, capacity: int, *, may_share_cores: bool = True
) -> AsyncIterator[LocalPool]:
    async with game.open_referee(builds.launcher) as referee:
        yield LocalPool(referee, builds, capacity, may_share_cores=may_share_cores)


class _GuardedScorer:
    """Stands between the referee and the real scorer, for what every game needs done there."""

    def __init__(
        self,
        scorer: Scorer,
        builds: Builds,
        programs: Sequence[Built],
        core: CoreClaim,
        slot: contextlib.AsyncExitStack,
    ) -> None:
        self._scorer = scorer
        self._builds = builds
        self._programs = programs
        self._core = core
        self._slot = slot

    async def round_played(self, result: RoundResult) -> None:
        # A bot whose files were deleted under it fails like a faulty one, and must not be blamed.
        for fault in result.faults:
            await self._builds.require_intact(self._programs[fault.player - 1])
        await self._scorer.round_played(result)

    async def decided(self, summary: MatchSummary) -> None:
        # No clock runs any more, so the next match may get ready while these bots leave.
        self._core.decided = True
        await self._slot.aclose()
        await self._scorer.decided(summary)
