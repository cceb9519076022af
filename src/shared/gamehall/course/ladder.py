"""The standing ladder of one assignment: it rates the active versions, and plays while in doubt.

Each version is rated by its own matches. One that has been replaced keeps its last rating, and
goes on counting as an opponent of that strength, so an upload upsets nobody else's rating.
"""

import secrets
import sqlite3
import time
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from typing import NamedTuple

import numpy as np
import structlog
import trio

from gamehall.course.backoff import POLL, RETRY_PAUSE, Backoff
from gamehall.course.plugin import Contest, Played
from gamehall.course.queries import jobs, matches, ratings
from gamehall.course.queries.jobs import Challenge
from gamehall.course.queries.matches import Side
from gamehall.course.queries.ratings import RatedResult, VersionRating
from gamehall.course.settings import Assignment
from gamehall.course.shares import FairShare, Priority, Urgency
from gamehall.course.store import CourseStore
from gamehall.course.unpacking import Unpacked
from gamehall.ranking.adaptive import worth_of_matches
from gamehall.ranking.ratings import Estimate, Meeting, Rating, Vector, by_pair, estimate
from gamehall.ranking.sprt import ELO_PER_LOGIT

log = structlog.get_logger()

PLACING_MATCHES = 8  # Until then a version is fresh.
SETTLED_MARGIN = 100  # Elo. With an interval so narrow, or
MOST_MATCHES = 60  # after so many matches, a version asks for no more.
_SPREAD = 1000  # Elo. Before it has played, a version may be anywhere among the levels.
# The reason is for the log alone: it may give the cluster's address, where anybody can run code.
HELD_UP = "Trouble on the server has held it up. That costs you nothing."


class Field(NamedTuple):
    sides: list[Side]  # The versions, and then the levels.
    ratings: list[Rating]  # Of the versions.
    matches: Counter[Side]
    worth: Vector


def rate_field(
    versions: Sequence[int],
    levels: Mapping[str, float],
    replaced: Mapping[int, float],
    results: Sequence[RatedResult],
) -> Field:
    sides: list[Side] = [*versions, *levels]
    opponents = {side for row in results for side in row[:2]} - {*sides}
    former = {version: elo for version, elo in replaced.items() if version in opponents}
    index = {side: number for number, side in enumerate([*sides, *former])}
    results = [row for row in results if row[0] in index and row[1] in index]
    meetings = [Meeting(index[one], index[other], *score) for one, other, *score in results]
    known = estimate(
        len(versions), by_pair(meetings), fixed=[*levels.values(), *former.values()], spread=_SPREAD
    )
    met = np.zeros((len(sides), len(sides)), np.int64)
    for one, other, *_ in (each for each in meetings if max(each[:2]) < len(sides)):
        met[[one, other], [other, one]] += 1
    with_levels = Estimate(
        np.append(known.strengths, np.array([*levels.values()]) / ELO_PER_LOGIT),
        np.pad(known.covariance, (0, len(levels))),
    )
    counts = Counter(side for row in results for side in row[:2])
    return Field(sides, known.ratings, counts, worth_of_matches(with_levels, met, anchored=True))


async def keep_ladder(
    assignment: Assignment,
    store: CourseStore,
    shares: FairShare,
    unpacked: Unpacked,
    open_contest: Callable[[], AbstractAsyncContextManager[Contest]],
) -> None:
    """A cluster that is down ends the matches in play and nothing else, so checks go on."""
    while True:
        with Backoff[Side]().noted("ladder"):
            async with open_contest() as contest:
                await Ladder(assignment, store, shares, unpacked, contest).run()
        await store.write(jobs.note_open_challenges, assignment.name, HELD_UP)
        await trio.sleep(RETRY_PAUSE)


class Ladder:
    def __init__(
        self,
        assignment: Assignment,
        store: CourseStore,
        shares: FairShare,
        unpacked: Unpacked,
        contest: Contest,
    ) -> None:
        self._assignment, self._store, self._shares = assignment, store, shares
        self._unpacked, self._contest = unpacked, contest
        self._backoff = Backoff[Side]()
        self._in_play: list[tuple[Side, Side]] = []
        self._challenges: set[int] = set()  # The ids of those that have a task.
        self._news = trio.Event()  # A match has ended.

    async def run(self) -> None:
        teams: dict[int, int] = {}
        field = None
        async with trio.open_nursery() as nursery:
            while True:
                name = self._assignment.name
                for challenge in self._store.read(jobs.open_challenges, name):
                    if challenge.id not in self._challenges:
                        self._challenges.add(challenge.id)
                        nursery.start_soon(self._play_challenge, challenge)
                playing = self._store.read(ratings.on_ladder, name)
                if playing != teams or self._news.is_set():
                    teams = playing
                    self._news = trio.Event()
                    field = await self._rate(sorted(teams)) if teams else None
                room = self._contest.remote_slots or max(1, self._shares.cores - 1)
                while (
                    field and len(self._in_play) < room and (chosen := self._choose(field, teams))
                ):
                    self._in_play.append(chosen[1])
                    nursery.start_soon(self._play_rated, *chosen)
                with trio.move_on_after(2 * POLL):
                    await self._news.wait()

    async def _play(self, sides: tuple[Side, Side], *, job: int | None = None) -> None:
        """A challenge has a `job`. It is not rated, or a student could pick her opponents."""
        async with self._unpacked.entrant(sides[0]) as one, self._unpacked.entrant(sides[1]) as two:
            played = await self._contest.play(one, two, secrets.randbits(48))
        await self._store.write(self._keep, sides, played, job)
        log.debug("ladder match", sides=sides, score=played.score)

    def _choose(
        self, field: Field, teams: dict[int, int]
    ) -> tuple[Priority, tuple[Side, Side]] | None:
        """Whose turn it is follows from fairness alone, and the opponent from what would tell."""
        busy = Counter(side for pair in self._in_play for side in pair)
        priorities = {}
        for number, (version, rating) in enumerate(zip(sorted(teams), field.ratings, strict=True)):
            begun = field.matches[version] + busy[version]
            is_fresh = begun < PLACING_MATCHES
            in_doubt = begun < MOST_MATCHES and rating.high - rating.elo > SETTLED_MARGIN
            if (is_fresh or in_doubt) and version not in self._backoff:
                priorities[number] = Priority(
                    Urgency.FRESH if is_fresh else Urgency.USUAL, teams[version]
                )
        if not priorities:
            return None
        first = min(
            priorities, key=lambda n: (busy[field.sides[n]], self._shares.place(priorities[n]))
        )
        shy = np.array([1 + busy[side] + 1e9 * (side in self._backoff) for side in field.sides])
        pair = (field.sides[first], field.sides[int(np.argmax(field.worth[first] / shy))])
        return priorities[first], pair[::-1] if field.matches[pair[0]] % 2 else pair

    async def _play_rated(self, priority: Priority, sides: tuple[Side, Side]) -> None:
        self._shares.priority.set(priority)
        with self._backoff.noted("ladder match", *sides):
            await self._play(sides)
        self._in_play.remove(sides)
        self._news.set()

    async def _play_challenge(self, challenge: Challenge) -> None:
        self._shares.priority.set(Priority(Urgency.FRESH, challenge.team))
        with self._backoff.noted(f"challenge {challenge.id}") as reasons:
            await self._play((challenge.side1, challenge.side2), job=challenge.id)
        if reasons:
            await self._store.write(jobs.set_note, challenge.id, HELD_UP)
            await trio.sleep(RETRY_PAUSE)
        self._challenges.remove(challenge.id)

    async def _rate(self, versions: list[int]) -> Field:
        replaced = self._store.read(ratings.last_elos, fewest_matches=PLACING_MATCHES)
        results = self._store.read(ratings.rated_results, self._assignment.name)
        field = await trio.to_thread.run_sync(
            rate_field, versions, self._assignment.levels, replaced, results
        )
        rated = [
            VersionRating(version, each.elo, each.high - each.elo, field.matches[version])
            for version, each in zip(versions, field.ratings, strict=True)
            if field.matches[version]
        ]
        await self._store.write(ratings.save, rated, time.time())
        return field

    def _keep(
        self, db: sqlite3.Connection, sides: tuple[Side, Side], played: Played, job: int | None
    ) -> None:
        matches.add(
            db,
            assignment=self._assignment.name,
            time=time.time(),
            rated=job is None,
            sides=sides,
            score=played.score,
            faults=played.faults,
            outputs=played.outputs,
            replay=played.replay,
        )
        if job is not None:
            jobs.finish(db, job)
