"""The staff's jobs for a whole class: grading it, and comparing its sources."""

import contextlib
import time
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

import trio
from msgspec.structs import replace

from gamehall.course.backoff import POLL
from gamehall.course.queries import grades, jobs, teams, versions
from gamehall.course.queries.jobs import StaffJob
from gamehall.course.queries.people import Person
from gamehall.course.settings import Assignment, Course
from gamehall.course.store import CourseStore
from gamehall.course.unpacking import UnpackedVersions
from gamehall.errors import GamehallError
from gamehall.grading import results
from gamehall.grading.comparison import compare_sources
from gamehall.grading.driver import ClassToGrade, grade_class
from gamehall.grading.gradebook import Gradebook
from gamehall.grading.grader import Grader
from gamehall.grading.grades import Correction, parse_corrections
from gamehall.lifecycle import first_of
from gamehall.submissions.entrants import Entrant
from gamehall.text import counted

T = TypeVar("T")

EXPORT = "export.csv"  # The platform's gradebook, as staff gave it.
TEMPLATE = "template"  # A folder in the course's, with code that was handed out.


class ClassGrading:
    def __init__(
        self,
        course: Course,
        assignment: Assignment,
        store: CourseStore,
        grader: Grader,
        unpacked: UnpackedVersions,
    ) -> None:
        self._course = course
        self._assignment = assignment
        self._store = store
        self._grader = grader
        self._unpacked = unpacked
        self._out = course.results(assignment)
        self._progress = ""

    async def carry_out(self, job: StaffJob) -> None:
        self._progress = "Begun."
        work = self._grade if job.kind == "grade" else self._compare
        outcome = await first_of(work, lambda: self._report_progress(job))
        await self._store.write(jobs.finish, job.id, outcome)

    async def _report_progress(self, job: StaffJob) -> str:
        reported = None
        while True:
            if self._progress != reported:
                reported = self._progress
                await self._store.write(jobs.set_note, job.id, reported)
            await trio.sleep(1)

    def _show(self, done: int, total: int, what: str) -> None:
        self._progress = f"{done:,} of {total:,} {what}."

    async def _compare(self) -> str:
        async with contextlib.AsyncExitStack() as stack:
            entrants = list((await self._entrants(stack)).values())
            handed_out = [self._assignment.exercise.starters, *self._handed_out()]
            found = await trio.to_thread.run_sync(compare_sources, self._out, entrants, handed_out)
        return " ".join([f"{counted(found.pairs, 'pair')} with similar sources.", *found.remarks])

    async def _grade(self) -> str:
        assignment = self._assignment
        while waiting := self._store.read(versions.in_queue, assignment):
            self._progress = f"Waiting for {counted(len(waiting), 'upload')} to be checked."
            await trio.sleep(POLL)
        async with contextlib.AsyncExitStack() as stack:
            entrants = await self._entrants(stack)
            everybody = list(entrants.values())
            members = {
                entrant.name: [
                    Entrant(name=each.name, id=each.platform_id) for each in self._students(team)
                ]
                for team, entrant in entrants.items()
            }
            job = ClassToGrade(
                exercise=assignment.exercise,
                rubric=assignment.rubric,
                entrants=everybody,
                out=self._out,
                handed_out=self._handed_out(),
                read_gradebook=self._gradebook,
                read_corrections=lambda: self._corrections(everybody),
                members=members,
                remarks=self._remarks(entrants),
            )
            graded = await grade_class(job, self._grader, self._show)
        stored = {
            team: (each.total, results.feedback_page(each, assignment.rubric, assignment.exercise))
            for team, each in zip(entrants, graded.grades, strict=True)
        }
        await self._store.write(grades.replace_all, assignment.name, stored)
        return (
            f"{counted(len(stored), 'grade')}, {counted(len(graded.remarks), 'remark')}, "
            f"{counted(graded.similar_pairs, 'pair')} with similar sources."
        )

    def _handed_out(self) -> list[Path]:
        template = self._course.folder / TEMPLATE
        return [template] if template.exists() else []

    def _gradebook(self) -> Gradebook | None:
        titles = column_titles(self._assignment)
        return _read(self._out / EXPORT, lambda data: Gradebook(data, None, titles))

    def _corrections(self, entrants: Sequence[Entrant]) -> dict[str, list[Correction]]:
        path = self._out / results.CORRECTIONS
        return _read(path, lambda data: parse_corrections(data, entrants)) or {}

    async def _entrants(self, stack: contextlib.AsyncExitStack) -> dict[int, Entrant]:
        """The active version of each team of students, by the team's id."""
        all_teams = self._store.read(teams.of_students)
        active = self._store.read(versions.active, self._assignment)
        namesakes = Counter(team.name for team in all_teams)
        entrants = {}
        for team in all_teams:
            if team.id not in active:
                continue
            version = active[team.id]
            first = self._students(team.id)[0]
            key = first.platform_id or first.email
            name = team.name if namesakes[team.name] == 1 else f"{team.name} ({key})"
            entrant = await stack.enter_async_context(self._unpacked.entrant(version.id))
            entrants[team.id] = replace(entrant, name=name, id=key, late=version.late)
        if not entrants:
            raise GamehallError("No student has a checked upload.")
        return entrants

    def _students(self, team: int) -> list[Person]:
        return [each for each in self._store.read(teams.members, team) if each.role == "student"]

    def _remarks(self, entrants: dict[int, Entrant]) -> list[str]:
        moment = self._course.moment
        extensions = self._store.read(teams.extensions, self._assignment.name)
        remarks = []
        for team in self._store.read(teams.of_students):
            if team.id not in entrants:
                remarks.append(f"{team.name} has handed in nothing.")
            if extensions.get(team.id, 0) > time.time():
                remarks.append(f"{team.name} has an extension until {moment(extensions[team.id])}.")
        closes = self._assignment.deadline + self._assignment.late_time
        if closes > time.time():
            remarks.append(f"Late uploads are taken until {moment(closes)}.")
        return remarks


def column_titles(assignment: Assignment) -> Sequence[str]:
    """The words by which the assignment's column in a gradebook is known."""
    if assignment.title in assignment.exercise.titles:
        return assignment.exercise.titles
    return [assignment.title]


def _read(path: Path, parse: Callable[[bytes], T]) -> T | None:
    if not path.exists():
        return None
    try:
        return parse(path.read_bytes())
    except ValueError as error:
        raise GamehallError(f"Nothing was graded. {path.name}: {error}") from None
