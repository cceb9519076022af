"""The work of one assignment: checks, points, and the staff's jobs.

What there is to do follows from `course.db` alone, so a worker can be killed at any moment.
"""

import importlib.metadata
from collections.abc import Awaitable, Callable, Collection, Sequence
from functools import partial
from sqlite3 import Connection
from typing import Literal, NamedTuple

import structlog
import trio

from gamehall.check.verdicts import Status
from gamehall.contest.programs import key_of
from gamehall.course import counting
from gamehall.course.backoff import Backoff, caught, pause_after
from gamehall.course.class_grading import ClassGrading
from gamehall.course.queries import assignments, jobs, versions
from gamehall.course.queries.assignments import QueueState
from gamehall.course.queries.jobs import StaffJob
from gamehall.course.queries.versions import Version
from gamehall.course.review import settings_of
from gamehall.course.settings import Assignment
from gamehall.course.shares import FairShare, SharedCores, Urgency, Work
from gamehall.course.store import CourseStore
from gamehall.course.unpacking import UnpackedVersions
from gamehall.grading.exercise import Assessment
from gamehall.grading.grader import Grader
from gamehall.grading.interim import Interim
from gamehall.lifecycle import first_of
from gamehall.submissions.entrants import Entrant

log = structlog.get_logger()

_INTERIM_PAUSE = 0.5  # Seconds between two writes of what a check or the levels have shown so far.
_WEIGHT_OF_LATEST = 0.2  # In the running average of how long a check or a version's points take.


class _Key(NamedTuple):
    kind: Literal["check", "points", "job"]
    id: int  # Of the version, or of the job.


class _Running(NamedTuple):
    work: Work
    scope: trio.CancelScope


class _ToDo(NamedTuple):
    checks: list[Version]  # The oldest first.
    points: list[Version]
    job: StaffJob | None
    active: list[int]  # The ids of the versions that count.


def _read_to_do(db: Connection, assignment: Assignment) -> _ToDo:
    return _ToDo(
        checks=versions.in_queue(db, assignment),
        points=versions.to_score(db, assignment),
        job=jobs.next_staff_job(db, assignment.name),
        active=versions.active_ids(db, assignment.name),
    )


class Queue:
    def __init__(
        self,
        assignment: Assignment,
        store: CourseStore,
        shares: FairShare,
        cores: SharedCores,
        grader: Grader,
        unpacked: UnpackedVersions,
        class_grading: ClassGrading,
    ) -> None:
        self._assignment = assignment
        self._store = store
        self._shares = shares
        self._cores = cores
        self._grader = grader
        self._unpacked = unpacked
        self._class_grading = class_grading
        self._running: dict[_Key, _Running] = {}
        self._backoff = Backoff[_Key]()
        self._has_ended = trio.Event()  # It is set when some work has ended.
        self._state = store.read(assignments.queue_state, assignment.name)
        self._seconds = dict(self._state.seconds)

    async def run(self) -> None:
        await self._store.write(_restart, self._assignment)
        async with trio.open_nursery() as nursery:
            while True:
                began = trio.current_time()
                self._has_ended = trio.Event()
                to_do = await self._store.read_in_thread(_read_to_do, self._assignment)
                if self._has_ended.is_set():
                    continue  # What has just ended may still be listed, and would be begun again.
                self._stop_outdated_builds(to_do.checks)
                checks = self._begin_checks(nursery, to_do.checks)
                points = self._begin_points(nursery, to_do.points)
                self._begin_job(nursery, to_do.job)
                pause = pause_after(began)
                await self._store_state(checks, points)
                playing = to_do.active if self._assignment.has_ladder else []
                await self._unpacked.keep_only({*playing, *(each.id for each in to_do.points)})
                with trio.move_on_after(pause):
                    await self._has_ended.wait()

    def _long_builds(self) -> dict[int, _Running]:
        """By version."""
        return {
            key.id: each
            for key, each in self._running.items()
            if each.work.urgency is Urgency.LONG_BUILD
        }

    def _stop_outdated_builds(self, waiting: Sequence[Version]) -> None:
        """A team has one check at a time, so an endless build would hold up its own repair."""
        ids = {each.id for each in waiting}
        newest = {each.team: each.id for each in self._startable("check", waiting)}
        for version, running in self._long_builds().items():
            is_set_aside = version not in ids
            if is_set_aside or newest.get(running.work.team, 0) > version:
                running.scope.cancel()

    def _begin_checks(self, nursery: trio.Nursery, waiting: Sequence[Version]) -> list[int]:
        """A team has one check at a time, and its newest upload goes first.

        Returns the ids of those that have to wait, in their order.
        """
        checks = [each.work for key, each in self._running.items() if key.kind == "check"]
        busy_teams = {each.team for each in checks}
        waiting = self._startable("check", waiting)
        # The last one of each team stays, in the place of that team's first.
        newest = {each.team: each for each in waiting if each.team not in busy_teams}
        in_order = self._in_order(Urgency.CHECK, newest.values())
        in_order.sort(key=lambda each: each.check_again)  # Somebody is waiting for a new upload.
        # A long build waits aside, and leaves its place to others.
        room = self._grader.checks_at_once - sum(each.urgency is Urgency.CHECK for each in checks)
        for version in in_order[: max(0, room)]:
            work = Work(Urgency.CHECK, version.team)
            self._begin(nursery, _Key("check", version.id), work, partial(self._check, version.id))
        older = [each for each in reversed(waiting) if each is not newest.get(each.team)]
        return [each.id for each in in_order[max(0, room) :] + older]

    def _begin_points(self, nursery: trio.Nursery, wanted: Sequence[Version]) -> list[int]:
        """Only a few play at once, so that the first get their points soon, and not all late."""
        wanted_ids = {each.id for each in wanted}
        playing = {key.id: each for key, each in self._running.items() if key.kind == "points"}
        for version_id, running in playing.items():
            if version_id not in wanted_ids:
                running.scope.cancel()  # Another version has replaced this one.
        in_order = self._in_order(Urgency.POINTS, self._startable("points", wanted))
        room = max(0, self._grader.checks_at_once - len(playing))
        for version in in_order[:room]:
            work = Work(Urgency.POINTS, version.team)
            self._begin(nursery, _Key("points", version.id), work, partial(self._score, version.id))
        return [each.id for each in in_order[room:]]

    def _begin_job(self, nursery: trio.Nursery, job: StaffJob | None) -> None:
        """The staff's jobs write the same files, so only one runs at a time."""
        if job is None or any(key.kind == "job" for key in self._running):
            return
        carry_out = partial(self._class_grading.carry_out, job)
        self._begin(nursery, _Key("job", job.id), Work(Urgency.STAFF, team=0), carry_out)

    def _startable(
        self, kind: Literal["check", "points"], some: Sequence[Version]
    ) -> list[Version]:
        keys = [(_Key(kind, each.id), each) for each in some]
        return [each for key, each in keys if key not in self._running and key not in self._backoff]

    def _in_order(self, urgency: Urgency, some: Collection[Version]) -> list[Version]:
        return sorted(some, key=lambda each: self._shares.rank(Work(urgency, each.team)))

    async def _store_state(self, checks: list[int], points: list[int]) -> None:
        state = QueueState(
            checks=checks,
            points=points,
            at_once=self._grader.checks_at_once,
            seconds=dict(self._seconds),
            long_builds=list(self._long_builds()),
        )
        if state != self._state:
            await self._store.write(assignments.set_queue_state, self._assignment.name, state)
            self._state = state

    def _begin(
        self, nursery: trio.Nursery, key: _Key, work: Work, run: Callable[[], Awaitable[None]]
    ) -> None:
        self._running[key] = _Running(work, trio.CancelScope())
        nursery.start_soon(self._do, key, run)

    async def _do(self, key: _Key, run: Callable[[], Awaitable[None]]) -> None:
        work, scope = self._running[key]
        with self._shares.doing(work), scope, caught(f"{key.kind} {key.id}") as attempt:
            await run()
        if attempt.failure is not None:
            self._backoff.add(key)
            if key.kind == "job":
                await self._store.write(jobs.fail, key.id, attempt.failure)
            else:
                await self._store.write(versions.put_off, key.id, attempt.failure)
        elif scope.cancelled_caught and key.kind == "check":
            await self._store.write(versions.put_off, key.id, "")
        del self._running[key]
        self._has_ended.set()

    async def _check(self, version: int) -> None:
        exercise = self._assignment.exercise
        parts = [name for name, part in exercise.parts.items() if part.is_check]
        await self._store.write(versions.begin_check, version)
        async with self._unpacked.entrant(version) as entrant:
            build = partial(self._grader.build_output, entrant)
            output = await self._cores.build_giving_way(build)
            await self._store.write(versions.set_build_output, version, output)
            found = await self._assess("check", version, entrant, parts)
            programs = await trio.to_thread.run_sync(exercise.programs, entrant)
        # A student who has written only one of two programs so far can still pass with it.
        present = [part for part in parts if part not in programs or not programs[part].problem]
        judged = present or parts  # With no program at all, every part fails.
        faults = [
            f"{part}: {verdict.scenario}" if len(parts) > 1 else verdict.scenario
            for part in judged
            for verdict in found.scores[part].verdicts
            if verdict.status is Status.FAILED
        ]
        await self._store.write(counting.record_check, self._assignment, version, found, faults)
        status = "failed" if faults else "passed"
        log.info("checked", assignment=self._assignment.name, submission=version, status=status)

    async def _score(self, version: int) -> None:
        async with self._unpacked.entrant(version) as entrant:
            found = await self._assess("points", version, entrant, self._assignment.own_parts)
        await self._store.write(counting.record_points, self._assignment, version, found)

    async def _assess(
        self, kind: str, version: int, entrant: Entrant, parts: Sequence[str]
    ) -> Assessment:
        """Meanwhile, what is known so far is stored for the version's page."""
        latest = Interim()
        began = trio.current_time()

        def note(interim: Interim) -> None:
            nonlocal latest
            latest = interim

        async def assess() -> Assessment:
            (found,) = await self._grader.assess([entrant], parts, on_interim=note)
            return found

        async def keep_storing() -> Assessment:
            stored = latest
            while True:
                await trio.sleep(_INTERIM_PAUSE)
                if stored is not latest:
                    stored = latest
                    await self._store.write(versions.set_interim, version, stored)

        found = await first_of(assess, keep_storing)
        seconds = trio.current_time() - began
        if seconds > _INTERIM_PAUSE:  # Otherwise it was all known already.
            usual = self._seconds.get(kind, seconds)
            self._seconds[kind] = usual + _WEIGHT_OF_LATEST * (seconds - usual)
        return found


def _restart(db: Connection, assignment: Assignment) -> None:
    """Points stay. They are looked up again only if something that they rest on has changed."""
    basis = key_of(
        settings_of(assignment), assignment.own_parts, importlib.metadata.version("gamehall")
    )
    if basis != assignments.basis_of_points(db, assignment.name):
        assignments.set_basis_of_points(db, assignment.name, basis)
        versions.score_all_again(db, assignment.name)
    versions.restart_work(db, assignment.name)
