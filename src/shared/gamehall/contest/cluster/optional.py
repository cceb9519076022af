"""A cluster that is used while it can be reached. Meanwhile the work is done on this machine."""

from collections.abc import Awaitable, Callable
from typing import TypeVar

import structlog
import trio

from gamehall.contest.cluster.pool import ClusterPool, open_cluster_pool
from gamehall.contest.game import CheckResult, Game, ScheduledMatch, Scorer
from gamehall.contest.player import MatchPool
from gamehall.contest.results import Outputs
from gamehall.contest.retries import WorkerLost
from gamehall.contest.settings import ClusterSettings
from gamehall.errors import GamehallError
from gamehall.launch.cores import Slots
from gamehall.lifecycle import first_of
from gamehall.submissions.entrants import Entrant

log = structlog.get_logger()

T = TypeVar("T")

_POLL = 0.5  # Seconds between two looks at whether it is still there.


class OptionalCluster:
    def __init__(self, make_slots: Callable[[Callable[[], int]], Slots]) -> None:
        """`make_slots` gets a function for the number of threads. Its slots order the work."""
        self._pool: ClusterPool | None = None
        self._slots = make_slots(lambda: self.capacity)

    @property
    def capacity(self) -> int:
        return 0 if self._pool is None else self._pool.capacity

    async def stay_connected(self, settings: ClusterSettings, game: Game) -> None:
        """Raises `GamehallError` when the scheduler cannot be reached, or is lost."""
        try:
            async with open_cluster_pool(settings, game) as self._pool:
                await trio.sleep_forever()
        finally:
            self._pool = None

    async def check(self, entrant: Entrant) -> CheckResult | None:
        return await self._try(lambda pool: pool.check(entrant))

    async def play(self, match: ScheduledMatch, scorer: Scorer) -> Outputs | None:
        return await self._try(lambda pool: pool.play(match, scorer))

    async def _try(self, work: Callable[[ClusterPool], Awaitable[T]]) -> T | None:
        """`None` if the cluster cannot do the work. Raises `WorkerLost` if it is lost midway."""
        pool = self._pool
        if pool is None or pool.capacity == 0:
            return None

        async def do() -> T | None:
            async with self._slots:
                try:
                    return await work(pool)
                except WorkerLost:
                    raise
                except GamehallError as error:  # Such as a compiler that no worker has.
                    log.warning("not done on the cluster", hint=str(error))
                    return None

        async def notice_loss() -> T | None:
            while self._pool is pool and pool.capacity > 0:  # noqa: ASYNC110
                await trio.sleep(_POLL)
            raise WorkerLost("The cluster was lost.")

        return await first_of(do, notice_loss)


class ClusterFirst:
    """A `MatchPool` that falls back on this machine."""

    def __init__(self, cluster: OptionalCluster, here: MatchPool) -> None:
        self._cluster = cluster
        self._here = here

    @property
    def capacity(self) -> int:
        return self._cluster.capacity or self._here.capacity

    async def play(self, match: ScheduledMatch, scorer: Scorer) -> Outputs:
        outputs = await self._cluster.play(match, scorer)
        if outputs is None:
            return await self._here.play(match, scorer)
        return outputs
