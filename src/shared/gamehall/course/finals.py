"""What staff order for the whole class: its grades, and a comparison of its sources."""

import contextlib
import sqlite3
import time
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

import trio
from msgspec.structs import replace

from gamehall.course.settings import Course, Homework
from gamehall.course.store import Row, Store
from gamehall.course.troubles import POLL
from gamehall.course.unpacking import Unpacked
from gamehall.course.versions import IN_QUEUE, WITH_DEADLINE
from gamehall.errors import GamehallError
from gamehall.grading import results
from gamehall.grading.assignment import Examiner
from gamehall.grading.gradebook import Gradebook
from gamehall.grading.grades import Grade, grade, parse_corrections
from gamehall.grading.workspace import Workspace
from gamehall.lifecycle import first_of
from gamehall.submissions.entrants import Entrant
from gamehall.text import counted

T = TypeVar("T")

EXPORT = "export.csv"  # The platform's gradebook, as staff gave it.
TEMPLATE = "template"  # A folder in the course's, with code that was handed out.


class Finals:
    def __init__(
        self,
        course: Course,
        homework: Homework,
        store: Store,
        examiner: Examiner,
        unpacked: Unpacked,
        workspace: Workspace,
    ) -> None:
        self._course, self._homework, self._store = course, homework, store
        self._examiner, self._unpacked, self._out = examiner, unpacked, workspace.folder
        self._progress = ""
        workspace.show = self._show

    async def carry_out(self, order: Row) -> None:
        async def report_progress() -> str:
            told = None
            while True:
                if told != (told := self._progress):
                    query = "UPDATE orders SET note = ? WHERE id = ?"
                    await self._store.execute(query, told, order["id"])
                await trio.sleep(1)

        self._progress = "Begun."
        note = await first_of(lambda: self._carry_out(order["kind"]), report_progress)
        query = "UPDATE orders SET done = 1, note = ? WHERE id = ?"
        await self._store.execute(query, note, order["id"])

    def _show(self, done: int, total: int, what: str) -> None:
        if total > 1:  # Single versions are assessed at the same time.
            self._progress = f"{done:,} of {total:,} {what}."

    async def _carry_out(self, kind: str) -> str:
        name, assignment = self._homework.name, self._homework.assignment
        query = f"SELECT count(*) FROM versions WHERE assignment = ? AND {IN_QUEUE}"
        while kind == "grade" and (waiting := self._store.row(query, name)[0]):
            self._progress = f"Waiting for {counted(waiting, 'upload')} to be checked."
            await trio.sleep(POLL)
        async with contextlib.AsyncExitStack() as stack:
            entrants = await self._entrants(stack)
            if not entrants:
                raise GamehallError("No student has a checked upload.")
            graded = await self._grade(entrants) if kind == "grade" else ""
            template = self._course.folder / TEMPLATE
            handed_out = [assignment.starters, *[template] * template.exists()]
            pairs = await trio.to_thread.run_sync(
                results.write_similarity, self._out, list(entrants.values()), handed_out
            )
        return f"{graded}{counted(pairs, 'pair')} with similar sources."

    async def _entrants(self, stack: contextlib.AsyncExitStack) -> dict[int, Entrant]:
        """By team."""
        teams = self._store.rows("SELECT * FROM named_teams WHERE graded ORDER BY name")
        query = f"{WITH_DEADLINE} WHERE assignment = ? AND active"
        rows = self._store.rows(query, self._homework.deadline, self._homework.name)
        active, namesakes = {row["team"]: row for row in rows}, Counter(t["name"] for t in teams)
        entrants = {}
        for team in (each for each in teams if each["id"] in active):
            version, first = active[team["id"]], self._members(team["id"])[0]
            key = first["platform_id"] or first["email"]
            name = team["name"] if namesakes[team["name"]] == 1 else f"{team['name']} ({key})"
            entrant = await stack.enter_async_context(self._unpacked.entrant(version["id"]))
            entrants[team["id"]] = replace(entrant, name=name, id=key, late=bool(version["late"]))
            stack.push_async_callback(self._examiner.forget, name)
        return entrants

    def _members(self, team: int) -> list[Row]:
        return self._store.rows("SELECT * FROM people WHERE team = ? AND role = 'student'", team)

    async def _grade(self, entrants: dict[int, Entrant]) -> str:
        homework, everybody = self._homework, list(entrants.values())
        assignment, rubric = homework.assignment, homework.rubric
        book = _read(self._out / EXPORT, lambda data: Gradebook(data, None, titles(homework)))
        corrections = _read(
            self._out / results.CORRECTIONS, lambda data: parse_corrections(data, everybody)
        )
        assessments = await self._examiner.assess(everybody, rubric.points)
        grades = {
            team: grade(each, found, rubric, (corrections or {}).get(each.name, ()))
            for (team, each), found in zip(entrants.items(), assessments, strict=True)
        }
        individuals = [
            each._replace(entrant=Entrant(name=member["name"], id=member["platform_id"]))
            for team, each in grades.items()
            for member in self._members(team)
        ]
        noticed = self._remarks(grades)
        remarks = await trio.to_thread.run_sync(
            lambda: results.write_results(
                *(self._out, list(grades.values()), rubric, assignment, book),
                individuals=individuals,
                remarks=noticed,
            )
        )
        await self._store.write(lambda db: self._keep(db, grades))
        return f"{counted(len(grades), 'grade')}, {counted(len(remarks), 'remark')}, "

    def _remarks(self, grades: dict[int, Grade]) -> list[str]:
        remarks = []
        for team, name, extended in self._store.rows(
            "SELECT id, name, deadline FROM named_teams "
            "LEFT JOIN extensions ON team = id AND assignment = ? WHERE graded ORDER BY name",
            self._homework.name,
        ):
            if team not in grades:
                remarks.append(f"{name} has handed in nothing.")
            if extended and extended > time.time():
                remarks.append(f"{name} has an extension until {self._course.moment(extended)}.")
        if (closes := self._homework.deadline + self._homework.late_time) > time.time():
            remarks.append(f"Late uploads are taken until {self._course.moment(closes)}.")
        return remarks

    def _keep(self, db: sqlite3.Connection, grades: dict[int, Grade]) -> None:
        """Students see none of these until staff have looked at them."""
        homework = self._homework
        db.execute("DELETE FROM grades WHERE assignment = ?", (homework.name,))
        for team, each in grades.items():
            page = results.feedback_page(each, homework.rubric, homework.assignment)
            values = (homework.name, team, each.total, page)
            db.execute("INSERT INTO grades VALUES (?, ?, 0, ?, ?)", values)


def titles(homework: Homework) -> Sequence[str]:
    """By which its column in a gradebook is known."""
    is_own = homework.title not in homework.assignment.titles
    return [homework.title] if is_own else homework.assignment.titles


def _read(path: Path, parse: Callable[[bytes], T]) -> T | None:
    try:
        return parse(path.read_bytes()) if path.exists() else None
    except ValueError as error:
        raise GamehallError(f"Nothing was graded. {path.name}: {error}") from None
