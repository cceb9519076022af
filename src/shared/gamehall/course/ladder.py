"""Keeping one assignment's ladder going: its rated matches, and the students' challenges.

`contest.ladder` rates the versions and finds the opponent that tells most. This module decides
who plays next, has the match played, and stores the result in `course.db`.
"""

import contextlib
import sqlite3
import time
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager

import structlog
import trio

from gamehall.contest.builds import CannotBuild
from gamehall.contest.cluster.pool import open_cluster_pool
from gamehall.contest.game import Game
from gamehall.contest.ladder import PLACING_MATCHES, Ladder, Side, ladder_match, rate_ladder
from gamehall.contest.player import MatchPlayer
from gamehall.contest.programs import level_entrant
from gamehall.contest.replays import pack_match
from gamehall.contest.results import MatchResult
from gamehall.contest.settings import ClusterSettings
from gamehall.course.backoff import POLL, RETRY_PAUSE, Backoff, caught
from gamehall.course.queries import jobs, matches, ratings
from gamehall.course.queries.jobs import Challenge
from gamehall.course.queries.ratings import VersionRating
from gamehall.course.settings import Assignment
from gamehall.course.shares import FairShare, Priority, Urgency
from gamehall.course.store import CourseStore
from gamehall.course.unpacking import UnpackedVersions
from gamehall.grading.grader import Grader
from gamehall.ranking.scores import round_points
from gamehall.submissions.entrants import Entrant

log = structlog.get_logger()

# Students read this in place of the real reason, which goes to the log. That reason may hold the
# cluster's address, and whoever knows the address can run code there.
HELD_UP = "Trouble on the server has held it up. That costs you nothing."

Sides = tuple[Side, Side]


@contextlib.asynccontextmanager
async def open_ladder_player(
    game: Game, grader: Grader, shares: FairShare, cluster: str | None
) -> AsyncIterator[MatchPlayer]:
    if cluster is None:
        assert grader.pool is not None
        yield MatchPlayer(grader.pool, most_at_once=shares.cores_for_matches)
    else:
        async with open_cluster_pool(ClusterSettings(cluster=cluster), game) as pool:
            yield MatchPlayer(pool)


class LadderKeeper:
    def __init__(
        self,
        assignment: Assignment,
        store: CourseStore,
        shares: FairShare,
        grader: Grader,
        unpacked: UnpackedVersions,
    ) -> None:
        self._assignment = assignment
        self._store = store
        self._shares = shares
        self._grader = grader
        self._unpacked = unpacked
        self._backoff = Backoff[Side]()
        self._in_play: list[Sides] = []  # The rated matches that are under way.
        self._challenges: set[int] = set()  # The ids of those that have a task.
        self._match_ended = trio.Event()

    async def run(
        self, open_player: Callable[[], AbstractAsyncContextManager[MatchPlayer]]
    ) -> None:
        """A cluster that is down ends the matches in play and nothing else, so checks go on."""
        while True:
            with caught("ladder"):
                async with open_player() as player:
                    await self._play_forever(player)
            self._in_play.clear()
            self._challenges.clear()
            await self._store.write(jobs.note_open_challenges, self._assignment.name, HELD_UP)
            await trio.sleep(RETRY_PAUSE)

    async def _play_forever(self, player: MatchPlayer) -> None:
        teams: dict[int, int] = {}  # The team of each version on the ladder.
        ladder: Ladder | None = None
        async with trio.open_nursery() as nursery:
            while True:
                for challenge in self._store.read(jobs.open_challenges, self._assignment.name):
                    if challenge.id not in self._challenges:
                        self._challenges.add(challenge.id)
                        nursery.start_soon(self._play_challenge, player, challenge)

                teams_now = self._store.read(ratings.on_ladder, self._assignment.name)
                if teams_now != teams or self._match_ended.is_set():
                    teams = teams_now
                    self._match_ended = trio.Event()
                    ladder = await self._rate(sorted(teams)) if teams else None

                while ladder is not None and len(self._in_play) < player.capacity:
                    chosen = self._next_to_play(ladder, teams)
                    if chosen is None:
                        break
                    version, priority = chosen
                    resting = [side for side in ladder.sides if side in self._backoff]
                    sides = await ladder.choose_for(version, avoid=resting)
                    self._in_play.append(sides)
                    nursery.start_soon(self._play_rated, player, sides, priority)

                with trio.move_on_after(2 * POLL):
                    await self._match_ended.wait()

    async def _rate(self, versions: list[int]) -> Ladder:
        """Work out every rating from the stored matches, and store the ratings."""
        name = self._assignment.name
        last_ratings = await self._store.read_in_thread(
            ratings.last_elos, fewest_matches=PLACING_MATCHES
        )
        results = await self._store.read_in_thread(ratings.rated_results, name)
        ladder = await rate_ladder(
            versions, self._assignment.levels, last_ratings, results, list(self._in_play)
        )
        rated = [
            VersionRating(version, rating.elo, rating.margin, rating.matches)
            for version, rating in ladder.ratings.items()
            if rating.matches
        ]
        await self._store.write(ratings.save, rated, time.time())
        return ladder

    def _next_to_play(self, ladder: Ladder, teams: dict[int, int]) -> tuple[int, Priority] | None:
        """Of the versions that need a match, the one whose team has had least of the machine."""
        if sum(side not in self._backoff for side in ladder.sides) < 2:
            return None  # Nobody would have an opponent.
        priorities = {}
        for version, team in sorted(teams.items()):
            if ladder.needs_match(version) and version not in self._backoff:
                urgency = Urgency.FRESH if ladder.is_new(version) else Urgency.USUAL
                priorities[version] = Priority(urgency, team)
        if not priorities:
            return None
        first = min(
            priorities,
            key=lambda each: (ladder.matches_in_play(each), self._shares.place(priorities[each])),
        )
        return first, priorities[first]

    async def _play_rated(self, player: MatchPlayer, sides: Sides, priority: Priority) -> None:
        self._shares.priority.set(priority)
        with caught("ladder match") as attempt:
            await self._play(player, sides, challenge=None)
        # After a failed build, `_play` has set that side back. Any other failure sets back both.
        cause_is_known = sides[0] in self._backoff or sides[1] in self._backoff
        if attempt.failure is not None and not cause_is_known:
            self._backoff.add(sides[0])
            self._backoff.add(sides[1])
        self._in_play.remove(sides)
        self._match_ended.set()

    async def _play_challenge(self, player: MatchPlayer, challenge: Challenge) -> None:
        self._shares.priority.set(Priority(Urgency.FRESH, challenge.team))
        with caught(f"challenge {challenge.id}") as attempt:
            await self._play(player, (challenge.side1, challenge.side2), challenge.id)
        if attempt.failure is not None:
            await self._store.write(jobs.set_note, challenge.id, HELD_UP)
            await trio.sleep(RETRY_PAUSE)
        self._challenges.remove(challenge.id)

    async def _play(self, player: MatchPlayer, sides: Sides, challenge: int | None) -> None:
        async with self._entrant(sides[0]) as first, self._entrant(sides[1]) as second:
            try:
                result = await player.play(ladder_match(first, second))
            except CannotBuild as error:
                # Only that one rests. Its opponent goes on with the bots that can be built.
                self._backoff.add(sides[0] if error.entrant is first else sides[1])
                raise
        await self._store.write(self._store_match, sides, result, challenge)
        log.debug("ladder match", sides=sides, score=result.score)

    @contextlib.asynccontextmanager
    async def _entrant(self, side: Side) -> AsyncIterator[Entrant]:
        if isinstance(side, str):
            yield level_entrant(side)
        else:
            async with self._unpacked.entrant(side) as entrant:
                yield await self._grader.ready_to_play(entrant)

    def _store_match(
        self, db: sqlite3.Connection, sides: Sides, result: MatchResult, challenge: int | None
    ) -> None:
        # A later fault is often only the consequence of the first.
        first_fault = {fault.player: fault.kind for fault in reversed(result.faults)}
        matches.add(
            db,
            assignment=self._assignment.name,
            time=time.time(),
            rated=challenge is None,  # Otherwise a student could pick her opponents.
            sides=sides,
            score=round_points(result.score, result.draws),
            faults=(first_fault.get(1, ""), first_fault.get(2, "")),
            outputs=result.outputs,
            replay=pack_match(result),
        )
        if challenge is not None:
            jobs.finish(db, challenge)
