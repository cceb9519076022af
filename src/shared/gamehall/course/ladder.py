"""Keeping one assignment's ladder going: its ratings, its matches, and the students' challenges.

`ladder_plan` says who may play, and `contest.ladder` rates them and finds the opponents. A rated
match is a match within the class like any other, and is kept as evidence for the grades. This
module also stores it in `course.db`, for the pages.
"""

import contextlib
import sqlite3
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Sequence
from functools import partial

import structlog
import trio

from gamehall.contest.builds import CannotBuild
from gamehall.contest.class_matches import (
    ClassMatch,
    ClassPairing,
    MatchNumbers,
    class_pair,
    meet_class,
    stored_matches,
)
from gamehall.contest.graded_pairs import GradedPair, GradedPairs
from gamehall.contest.ladder import Ladder, RatedMatch, Side, challenge_match
from gamehall.contest.level_matches import level_program
from gamehall.contest.programs import Program
from gamehall.contest.replays import pack_match
from gamehall.contest.results import MatchResult
from gamehall.course.backoff import POLL, RETRY_PAUSE, Backoff, caught, pause_after
from gamehall.course.ladder_plan import LadderPlan, read_plan
from gamehall.course.queries import jobs, matches, ratings
from gamehall.course.queries.jobs import Challenge
from gamehall.course.queries.ratings import Contender, VersionRating
from gamehall.course.settings import Assignment
from gamehall.course.shares import FairShare, Urgency, Work
from gamehall.course.store import CourseStore
from gamehall.course.unpacking import UnpackedVersions
from gamehall.errors import GamehallError
from gamehall.grading.grader import Grader
from gamehall.lifecycle import first_of, map_concurrently
from gamehall.ranking.scores import round_points

log = structlog.get_logger()

# Students read this in place of the real reason, which goes to the log. That reason may hold the
# cluster's address, and whoever knows the address can run code there.
HELD_UP = "Trouble on the server has held it up. That costs you nothing."

Sides = tuple[Side, Side]


class LadderKeeper:
    def __init__(
        self,
        assignment: Assignment,
        store: CourseStore,
        shares: FairShare,
        grader: Grader,
        unpacked: UnpackedVersions,
    ) -> None:
        assert grader.pairs is not None
        self._assignment = assignment
        self._store = store
        self._shares = shares
        self._grader = grader
        self._pairs: GradedPairs = grader.pairs
        self._unpacked = unpacked
        self._backoff = Backoff[int]()  # Of versions.
        self._matches_played = 0

    async def run(self) -> None:
        async with trio.open_nursery() as nursery:
            nursery.start_soon(self._take_challenges)
            await self._measure_levels()
            finished = None  # The plan under which nothing was left to play.
            while True:
                began = trio.current_time()
                plan = await self._read_plan()
                if plan == finished:
                    await trio.sleep(pause_after(began))
                    continue
                with caught("ladder") as attempt:
                    finished = None if await self.advance(plan) else plan
                if attempt.failure is not None:
                    await trio.sleep(POLL if self._backoff.keys() else RETRY_PAUSE)

    async def _measure_levels(self) -> None:
        """They fix the scale, so nobody is rated before. After a restart it is all evidence."""
        while True:
            with self._shares.doing(Work(Urgency.POINTS, team=0)), caught("levels"):
                levels = await self._grader.measure_levels(self._assignment.levels)
                await self._store.write(ratings.save_levels, self._assignment.name, levels)
                return
            await trio.sleep(RETRY_PAUSE)

    async def _read_plan(self) -> LadderPlan:
        return await self._store.read_in_thread(
            read_plan, self._assignment, time.time(), self._backoff.keys()
        )

    async def advance(self, plan: LadderPlan) -> bool:
        """Rate everybody, and play what is wanted next. Returns whether anything was."""
        if not plan.contenders:
            return False
        ladder, played = await self.rate(plan.contenders)
        before = self._matches_played
        if plan.finalists:
            await first_of(
                partial(self._finish_class, plan), partial(self._rate_until_changed, plan)
            )
        elif plan.allowances:
            await first_of(partial(self._play_early, plan, ladder, played), self._until_grading)
        return self._matches_played > before

    async def rate(self, contenders: Sequence[Contender]) -> tuple[Ladder, list[ClassMatch]]:
        """Work out every rating from the stored matches, and store the ratings."""
        name = self._assignment.name
        retired = await self._store.read_in_thread(ratings.retired, name)
        old_results = await self._store.read_in_thread(ratings.results_of_format_1, name)
        levels = self._store.read(ratings.of_levels, name, self._assignment.levels)
        placings = {each.version: each.placing for each in retired if each.placing}
        placings |= {each.version: each.placing for each in contenders}
        behaviours = {each.program: each.behaviour for each in placings.values()}
        played = await stored_matches(self._pairs, behaviours)

        def player(side: Side) -> str:
            # A version that was replaced in a course of format 1 has no placing.
            has_placing = isinstance(side, int) and side in placings
            return placings[int(side)].behaviour if has_placing else str(side)

        def make_ladder() -> Ladder:
            results = [RatedMatch(*each.players, *each.pair.points) for each in played]
            for first, second, first_points, second_points in old_results:
                results.append(
                    RatedMatch(player(first), player(second), first_points, second_points)
                )
            last_elos = {player(each.version): each.elo for each in retired}
            current = [each.placing for each in contenders]
            return Ladder(current, levels, last_elos, results)

        ladder = await trio.to_thread.run_sync(make_ladder)
        rated = [
            VersionRating(each.version, *ladder.ratings[each.placing.behaviour])
            for each in contenders
            if each.has_passed
        ]
        await self._store.write(ratings.save, rated, time.time())
        return ladder, played

    async def _play_early(
        self, plan: LadderPlan, ladder: Ladder, played: Sequence[ClassMatch]
    ) -> None:
        # Of several twins, the one that may have most matches plays for all.
        playing = [each for each in plan.contenders if each.version in plan.allowances]
        playing.sort(key=lambda each: plan.allowances[each.version])
        by_behaviour = {each.placing.behaviour: each for each in playing}
        allowances = {name: plan.allowances[each.version] for name, each in by_behaviour.items()}
        chosen = await trio.to_thread.run_sync(
            ladder.next_matches, allowances, self._pairs.player.capacity
        )
        numbers = await trio.to_thread.run_sync(MatchNumbers, played)

        async def play(players: tuple[str, str]) -> None:
            first, second = (by_behaviour[each] for each in sorted(players))
            await self._play_rated(first, second, numbers.take(*players))

        await map_concurrently(play, chosen)

    async def _finish_class(self, plan: LadderPlan) -> None:
        if await self._grader.has_old_class_matches():
            return  # The class has had its matches, and more of them would change its grades.
        finalists = set(plan.finalists)
        by_program = {c.placing.program: c for c in plan.contenders if c.version in finalists}
        twins: defaultdict[str, list[str]] = defaultdict(list)
        for program, each in by_program.items():
            twins[each.placing.behaviour].append(program)

        async def play(pairing: ClassPairing) -> GradedPair:
            first, second = pairing.programs
            return await self._play_rated(by_program[first], by_program[second], pairing.number)

        rounds = self._assignment.exercise.settings["class_rounds"]
        await meet_class(self._pairs, twins, rounds, play, lambda done, total: None)

    async def _rate_until_changed(self, plan: LadderPlan) -> None:
        rated_after = self._matches_played
        while True:
            began = trio.current_time()
            if await self._read_plan() != plan:
                return
            if rated_after != self._matches_played:
                rated_after = self._matches_played
                await self.rate(plan.contenders)
            await trio.sleep(pause_after(began))

    async def _until_grading(self) -> None:
        """A match that ended after a grading had begun would change the points at the next one."""
        while True:
            await trio.sleep(POLL)
            if self._store.read(jobs.is_grading, self._assignment.name):
                return

    async def _play_rated(self, first: Contender, second: Contender, number: int) -> GradedPair:
        players = (first.placing.behaviour, second.placing.behaviour)
        pairing = ClassPairing(players, (first.placing.program, second.placing.program), number)
        sides = (first.version, second.version)

        async def store(result: MatchResult) -> None:
            await self._store.write(self._store_match, sides, None, result)

        async def play(one: Program, other: Program) -> GradedPair:
            if (one.key, other.key) != pairing.programs:
                raise GamehallError(f"One of the versions {sides} is not what met the levels.")
            return await class_pair(self._pairs, pairing, (one, other), store)

        with self._shares.doing(Work(Urgency.LADDER, first.team)):
            pair = await self._with_programs(sides, play)
        self._matches_played += 1
        return pair

    async def _with_programs(
        self, sides: tuple[int, int], play: Callable[[Program, Program], Awaitable[GradedPair]]
    ) -> GradedPair:
        """After a failure, those versions rest that may have caused it."""
        suspects: Iterable[int] = sides
        try:
            async with self._program(sides[0]) as one, self._program(sides[1]) as other:
                try:
                    return await play(one, other)
                except CannotBuild as error:
                    suspects = [sides[0] if error.entrant is one.entrant else sides[1]]
                    raise
        except Exception:
            for version in suspects:
                self._backoff.add(version)
            raise

    async def _take_challenges(self) -> None:
        begun: set[int] = set()

        async def play(challenge: Challenge) -> None:
            work = Work(Urgency.CHALLENGE, challenge.team)
            with self._shares.doing(work), caught(f"challenge {challenge.id}") as attempt:
                await self._play_challenge(challenge)
            if attempt.failure is not None:
                await self._store.write(jobs.set_note, challenge.id, HELD_UP)
                await trio.sleep(RETRY_PAUSE)
            begun.remove(challenge.id)

        async with trio.open_nursery() as nursery:
            while True:
                for challenge in self._store.read(jobs.open_challenges, self._assignment.name):
                    if challenge.id not in begun:
                        begun.add(challenge.id)
                        nursery.start_soon(play, challenge)
                await trio.sleep(POLL)

    async def _play_challenge(self, challenge: Challenge) -> None:
        sides = (challenge.side1, challenge.side2)
        async with self._program(sides[0]) as one, self._program(sides[1]) as other:
            result = await self._pairs.player.play(challenge_match(one.entrant, other.entrant))
        await self._store.write(self._store_match, sides, challenge.id, result)

    @contextlib.asynccontextmanager
    async def _program(self, side: Side) -> AsyncIterator[Program]:
        if isinstance(side, str):
            yield level_program(self._pairs.game, side)
        else:
            async with self._unpacked.entrant(side) as entrant:
                yield await self._grader.ready_to_play(entrant)

    def _store_match(
        self, db: sqlite3.Connection, sides: Sides, challenge: int | None, result: MatchResult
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
        log.debug("ladder match", sides=sides, score=result.score)
