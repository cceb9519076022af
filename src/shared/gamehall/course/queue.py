"""The work of one assignment: checks, points, and what staff have ordered.

What there is to do follows from `course.db` alone, so a worker can be killed at any moment.
"""

import sqlite3
from collections.abc import Awaitable, Callable, Iterator
from functools import partial
from typing import NamedTuple

import msgspec
import structlog
import trio

from gamehall.check.verdicts import Status
from gamehall.course.finals import Finals
from gamehall.course.settings import Homework
from gamehall.course.shares import Claim, FairShare, Urgency
from gamehall.course.store import Row, Store
from gamehall.course.troubles import POLL, Troubles
from gamehall.course.unpacking import Unpacked
from gamehall.course.versions import IN_QUEUE, settle_active
from gamehall.grading.assignment import Assessment, Examiner

log = structlog.get_logger()

Key = tuple[str, int]  # A kind of work, and the id of its version or order.


class _Job(NamedTuple):
    claim: Claim
    run: Callable[[], Awaitable[None]]


class Queue:
    def __init__(
        self,
        homework: Homework,
        store: Store,
        shares: FairShare,
        examiner: Examiner,
        unpacked: Unpacked,
        finals: Finals,
    ) -> None:
        self._homework, self._store, self._shares = homework, store, shares
        self._examiner, self._unpacked, self._finals = examiner, unpacked, finals
        self._running: dict[Key, tuple[Claim, trio.CancelScope]] = {}
        self._troubles = Troubles[Key]()

    async def run(self) -> None:
        name, has_ladder = self._homework.name, self._homework.offer.ladder is not None
        await self._store.execute(
            f"UPDATE versions SET status = 'queued' WHERE assignment = ? AND {IN_QUEUE}", name
        )
        # The rubric may have changed. What is known already is not found out again.
        await self._store.execute(
            "UPDATE versions SET points = NULL WHERE assignment = ? AND active", name
        )
        async with trio.open_nursery() as nursery:
            while True:
                active = self._store.rows(
                    "SELECT id, team, points FROM versions WHERE assignment = ? AND active", name
                )
                wanted = dict(self._scoring(active)) | dict(self._orders())
                for key, (_, scope) in self._running.items():
                    if key[0] == "points" and key not in wanted:  # Its version has been replaced.
                        scope.cancel()
                for key, job in (wanted | dict(self._checks())).items():
                    if key not in self._running and key not in self._troubles:
                        self._running[key] = job.claim, trio.CancelScope()
                        nursery.start_soon(self._do, key, job)
                await self._unpacked.keep_only({row["id"] for row in active if has_ladder})
                await trio.sleep(POLL)

    async def _do(self, key: Key, job: _Job) -> None:
        kind, number = key
        self._shares.claim.set(job.claim)
        with self._running[key][1], self._troubles.noted(f"{kind} {number}", key) as reasons:
            await job.run()
        if reasons and kind == "order":
            query = "UPDATE orders SET note = ?, done = 1 WHERE id = ?"
            await self._store.execute(query, reasons[0], number)
        elif reasons:
            await self._store.execute(
                "UPDATE versions SET delay = ?, status = replace(status, 'checking', 'queued') "
                "WHERE id = ?",
                *(reasons[0], number),
            )
        del self._running[key]

    def _checks(self) -> Iterator[tuple[Key, _Job]]:
        """One of each team's at a time, and its newest first."""
        busy = {claim.team for claim, _ in self._running.values() if claim.is_check}
        query = f"SELECT id, team FROM versions WHERE assignment = ? AND {IN_QUEUE} ORDER BY id"
        newest = {
            Claim(Urgency.CHECK, team): version
            for version, team in self._store.rows(query, self._homework.name)
            if team not in busy and ("check", version) not in self._troubles
        }
        room = self._examiner.checks_at_once - len(busy)
        for claim in sorted(newest, key=self._shares.place)[: max(0, room)]:
            yield ("check", newest[claim]), _Job(claim, partial(self._check, newest[claim]))

    def _scoring(self, active: list[Row]) -> Iterator[tuple[Key, _Job]]:
        for version, team, points in active:
            if points is None:
                job = _Job(Claim(Urgency.USUAL, team), partial(self._score, version))
                yield ("points", version), job

    def _orders(self) -> Iterator[tuple[Key, _Job]]:
        """They write the same files, so they take turns."""
        query = "SELECT * FROM orders WHERE assignment = ? AND kind != 'challenge' AND NOT done"
        for order in self._store.rows(f"{query} ORDER BY id LIMIT 1", self._homework.name):
            job = _Job(Claim(Urgency.STAFF, 0), partial(self._finals.carry_out, order))
            yield ("order", order["id"]), job

    async def _check(self, version: int) -> None:
        store, assignment = self._store, self._homework.assignment
        parts = [name for name, part in assignment.parts.items() if part.is_check]
        await store.execute("UPDATE versions SET status = 'checking' WHERE id = ?", version)
        async with self._unpacked.entrant(version) as entrant:
            output = await self._examiner.build_output(entrant)
            await store.execute(
                "INSERT OR REPLACE INTO reports VALUES (?, ?, NULL)", version, output
            )
            (found,) = await self._examiner.assess([entrant], parts)
            programs = await trio.to_thread.run_sync(assignment.programs, entrant)
        # Who has written one program of two so far has a version that works.
        present = [part for part in parts if part not in programs or not programs[part].problem]
        faults = [
            f"{part}: {each.scenario}" if parts[1:] else each.scenario
            for part in present or parts
            for each in found.scores[part].verdicts
            if each.status is Status.FAILED
        ]
        status = "failed" if faults else "passed"

        def keep(db: sqlite3.Connection) -> None:
            db.execute(
                "UPDATE versions SET status = ?, faults = ?, checked_points = ? WHERE id = ?",
                (status, msgspec.json.encode(faults).decode(), self._points(found), version),
            )
            self._keep_assessment(db, version, found)
            (team,) = db.execute("SELECT team FROM versions WHERE id = ?", (version,)).fetchone()
            settle_active(db, self._homework.name, team)

        await store.write(keep)
        log.info("checked", assignment=self._homework.name, submission=version, status=status)

    async def _score(self, version: int) -> None:
        parts, own = self._homework.assignment.parts, self._homework.own_rubric.points
        async with self._unpacked.entrant(version) as entrant:
            wanted = [name for name, part in parts.items() if part.is_check or name in own]
            (found,) = await self._examiner.assess([entrant], wanted)
        await self._store.write(lambda db: self._keep_assessment(db, version, found))

    def _keep_assessment(self, db: sqlite3.Connection, version: int, found: Assessment) -> None:
        is_whole = self._homework.own_rubric.points.keys() <= found.scores.keys()
        points = self._points(found) if is_whole else None
        db.execute("UPDATE versions SET points = ?, delay = '' WHERE id = ?", (points, version))
        encoded = msgspec.json.encode(found)
        db.execute("UPDATE reports SET assessment = ? WHERE version = ?", (encoded, version))

    def _points(self, found: Assessment) -> float:
        worth = self._homework.rubric.points
        return sum(round(worth.get(part, 0) * each.share, 2) for part, each in found.scores.items())
