"""The work of one assignment: checks, points, and the staff's jobs.

What there is to do follows from `course.db` alone, so a worker can be killed at any moment.
"""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import Literal, NamedTuple

import structlog
import trio

from gamehall.check.verdicts import Status
from gamehall.course import counting
from gamehall.course.backoff import POLL, Backoff, caught
from gamehall.course.class_grading import ClassGrading
from gamehall.course.queries import jobs, ratings, versions
from gamehall.course.settings import Assignment
from gamehall.course.shares import FairShare, Priority, Urgency
from gamehall.course.store import CourseStore
from gamehall.course.unpacking import UnpackedVersions
from gamehall.grading.grader import Grader

log = structlog.get_logger()


class _Key(NamedTuple):
    kind: Literal["check", "points", "job"]
    id: int  # Of the version, or of the job.


class _Work(NamedTuple):
    priority: Priority
    run: Callable[[], Awaitable[None]]


class _Running(NamedTuple):
    priority: Priority
    scope: trio.CancelScope


class Queue:
    def __init__(
        self,
        assignment: Assignment,
        store: CourseStore,
        shares: FairShare,
        grader: Grader,
        unpacked: UnpackedVersions,
        class_grading: ClassGrading,
    ) -> None:
        self._assignment = assignment
        self._store = store
        self._shares = shares
        self._grader = grader
        self._unpacked = unpacked
        self._class_grading = class_grading
        self._running: dict[_Key, _Running] = {}
        self._backoff = Backoff[_Key]()

    async def run(self) -> None:
        await self._store.write(versions.restart_work, self._assignment.name)
        async with trio.open_nursery() as nursery:
            while True:
                wanted = self._points_to_find() | self._staff_job() | self._checks_to_begin()
                for key, running in self._running.items():
                    if key.kind == "points" and key not in wanted:
                        running.scope.cancel()  # Another version has replaced this one.
                for key, work in wanted.items():
                    if key not in self._running and key not in self._backoff:
                        self._running[key] = _Running(work.priority, trio.CancelScope())
                        nursery.start_soon(self._do, key, work)
                await self._unpacked.keep_only(self._on_ladder())
                await trio.sleep(POLL)

    def _on_ladder(self) -> set[int]:
        if self._assignment.exercise.game is None:
            return set()
        return set(self._store.read(ratings.on_ladder, self._assignment.name))

    async def _do(self, key: _Key, work: _Work) -> None:
        self._shares.priority.set(work.priority)
        with self._running[key].scope, caught(f"{key.kind} {key.id}") as attempt:
            await work.run()
        if attempt.failure is not None:
            self._backoff.add(key)
            if key.kind == "job":
                await self._store.write(jobs.fail, key.id, attempt.failure)
            else:
                await self._store.write(versions.put_off, key.id, attempt.failure)
        del self._running[key]

    def _checks_to_begin(self) -> dict[_Key, _Work]:
        """A team has one check at a time, and its newest upload goes first."""
        busy = {each.priority.team for each in self._running.values() if each.priority.is_check}
        newest: dict[Priority, int] = {}  # The queue has the oldest first, so the last one stays.
        for version in self._store.read(versions.in_queue, self._assignment):
            if version.team not in busy and _Key("check", version.id) not in self._backoff:
                newest[Priority(Urgency.CHECK, version.team)] = version.id
        room = max(0, self._grader.checks_at_once - len(busy))
        wanted = {}
        for priority in sorted(newest, key=self._shares.place)[:room]:
            version_id = newest[priority]
            wanted[_Key("check", version_id)] = _Work(priority, partial(self._check, version_id))
        return wanted

    def _points_to_find(self) -> dict[_Key, _Work]:
        wanted = {}
        for version in self._store.read(versions.to_score, self._assignment):
            priority = Priority(Urgency.USUAL, version.team)
            wanted[_Key("points", version.id)] = _Work(priority, partial(self._score, version.id))
        return wanted

    def _staff_job(self) -> dict[_Key, _Work]:
        """The staff's jobs write the same files, so only one runs at a time."""
        job = self._store.read(jobs.next_staff_job, self._assignment.name)
        if job is None or any(key.kind == "job" for key in self._running):
            return {}
        work = _Work(Priority(Urgency.STAFF, 0), partial(self._class_grading.carry_out, job))
        return {_Key("job", job.id): work}

    async def _check(self, version: int) -> None:
        exercise = self._assignment.exercise
        parts = [name for name, part in exercise.parts.items() if part.is_check]
        await self._store.write(versions.begin_check, version)
        async with self._unpacked.entrant(version) as entrant:
            output = await self._grader.build_output(entrant)
            await self._store.write(versions.set_build_output, version, output)
            (found,) = await self._grader.assess([entrant], parts)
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
        parts = self._assignment.exercise.parts
        counted = self._assignment.own_rubric.points
        wanted = [name for name, part in parts.items() if part.is_check or name in counted]
        async with self._unpacked.entrant(version) as entrant:
            (found,) = await self._grader.assess([entrant], wanted)
        await self._store.write(counting.record_points, self._assignment, version, found)
