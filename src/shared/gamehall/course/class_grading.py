"""The staff's jobs: grading the class, comparing its sources, redoing a version, and a final.

A grading stores what it found out about each version. It changes no published grade.
"""

import contextlib
import time
from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from sqlite3 import Connection
from typing import NamedTuple

import trio
from msgspec.structs import replace

from gamehall.course import final, late_work, marking, platform_export, result_files
from gamehall.course.backoff import POLL
from gamehall.course.queries import decisions, grades, jobs, teams, versions
from gamehall.course.queries.jobs import StaffJob
from gamehall.course.queries.people import Person
from gamehall.course.queries.versions import Version
from gamehall.course.review import settings_of, student_of
from gamehall.course.settings import EARLIER, TEMPLATE, Assignment, Course
from gamehall.course.store import CourseStore
from gamehall.course.stored_files import stored_parts
from gamehall.course.unpacking import UnpackedVersions
from gamehall.errors import GamehallError
from gamehall.grading.comparison import Source, compare_sources, earlier_sources
from gamehall.grading.driver import ClassToGrade, grade_class
from gamehall.grading.exercise import Assessment
from gamehall.grading.gradebook import Gradebook
from gamehall.grading.grader import Grader
from gamehall.grading.grades import Student
from gamehall.lifecycle import first_of
from gamehall.submissions.entrants import Entrant, children
from gamehall.text import counted


class _Team(NamedTuple):
    """A team of students as it was when the job began."""

    name: str  # No other team of the class has it.
    key: str  # Its id in grades.csv.
    students: list[Person]
    versions: list[Version]  # The oldest first.
    extension: float | None

    @property
    def active(self) -> Version | None:
        return next((each for each in self.versions if each.active), None)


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
        kinds = {
            "grade": self._grade,
            "compare": self._compare,
            "redo": self._redo,
            "final": self._play_final,
        }
        outcome = await first_of(
            partial(kinds[job.kind], job), partial(self._report_until_cancelled, job)
        )
        await self._store.write(jobs.finish, job.id, outcome)

    async def _report_until_cancelled(self, job: StaffJob) -> str:
        reported = None
        while self._store.read(jobs.is_open, job.id):
            if self._progress != reported:
                reported = self._progress
                await self._store.write(jobs.set_note, job.id, reported)
            await trio.sleep(1)
        return ""

    def _show(self, done: int, total: int, what: str) -> None:
        self._progress = f"{done:,} of {total:,} {what}."

    async def _play_final(self, job: StaffJob) -> str:
        return await final.play(job.id, self._store, self._grader, self._unpacked, self._show)

    async def _redo(self, job: StaffJob) -> str:
        assert job.version is not None
        async with self._unpacked.entrant(job.version) as entrant:
            await self._grader.forget_evidence(entrant)
        await self._store.write(versions.check_again, job.version)
        return f"Submission {job.version} is checked and played anew. Then grade again."

    async def _compare(self, job: StaffJob) -> str:
        all_teams = await self._store.read_in_thread(_teams, self._assignment)
        handed_out = [self._assignment.exercise.starters, *self._handed_out()]
        found = await compare_sources(
            self._out, self._sources(all_teams), handed_out, await self._earlier()
        )
        outcome = f"{counted(found.pairs, 'pair')} with similar sources."
        if found.remarks:
            outcome += f" {counted(len(found.remarks), 'source')} could not be read."
        return outcome

    async def _grade(self, job: StaffJob) -> str:
        assignment = self._assignment
        await self._store.write(marking.import_from_results, self._course, assignment, time.time())
        while waiting := self._store.read(_undecided, assignment, job.time):
            self._progress = f"Waiting for the checks and points of {counted(waiting, 'upload')}."
            await trio.sleep(POLL)
        self._progress = "Grading."
        all_teams = await self._store.read_in_thread(_teams, assignment)
        active = [(team, team.active) for team in all_teams if team.active is not None]
        if not active:
            raise GamehallError("No student has a checked upload.")

        students: list[Student] = []  # As they were read last, which is for the files.

        def read_students() -> list[Student]:
            nonlocal students
            students = self._store.read_apart(self._students, all_teams)
            return students

        async def keep(assessments: Sequence[Assessment]) -> None:
            await trio.to_thread.run_sync(result_files.forget_inputs, self._out)
            ids = [version.id for _, version in active]
            await self._store.write(
                grades.replace_assessments,
                assignment.name,
                dict(zip(ids, assessments, strict=True)),
                settings_of(assignment),
                time.time(),
            )
            self._progress = "The grades are ready. Comparing the sources."

        async with contextlib.AsyncExitStack() as stack:
            entrants = []
            for team, version in active:
                entrant = await stack.enter_async_context(self._unpacked.entrant(version.id))
                entrants.append(replace(entrant, name=team.name))
            to_grade = ClassToGrade(
                exercise=assignment.exercise,
                rubric=assignment.rubric,
                entrants=entrants,
                out=self._out,
                sources=self._sources(all_teams),
                handed_out=self._handed_out(),
                earlier=await self._earlier(),
                read_gradebook=self._gradebook,
                read_students=read_students,
                remarks=self._remarks(all_teams),
                keep=keep,
                reword=platform_export.for_the_site,
            )
            graded = await grade_class(to_grade, self._grader, self._show)
        await trio.to_thread.run_sync(result_files.note_inputs, self._out, assignment, students)
        return (
            f"{counted(len(graded.grades), 'grade')}, {counted(len(graded.remarks), 'remark')}, "
            f"{counted(graded.similar_pairs, 'pair')} with similar sources."
        )

    def _students(self, db: Connection, all_teams: Sequence[_Team]) -> list[Student]:
        students = []
        for team in all_teams:
            entrant = Entrant(name=team.name, id=team.key)
            for person in team.students:
                on_her = decisions.on_person(db, self._assignment.name, person.id)
                lateness = late_work.charged(db, self._assignment, person.id, team.active, on_her)
                students.append(
                    student_of(person, entrant, team.versions, on_her, lateness, self._course.url)
                )
        return students

    def _sources(self, all_teams: Sequence[_Team]) -> dict[str, list[Source]]:
        """Every version, since a copy is one also after it has been replaced."""
        return {
            team.name: [
                Source(
                    open=partial(stored_parts, self._store, each.id),
                    version=each.number,
                    arrived=each.arrived,
                    arrived_text=self._course.moment(each.arrived),
                )
                for each in team.versions
            ]
            for team in all_teams
        }

    def _handed_out(self) -> list[Path]:
        """A milestone's handout is no sign of copying in the next assignment either."""
        handouts = [each.handout for each in self._course.assignments.values() if each.handout]
        paths = [self._course.folder / each for each in dict.fromkeys([Path(TEMPLATE), *handouts])]
        return [path for path in paths if path.exists()]

    async def _earlier(self) -> dict[str, Source]:
        folder = self._course.folder / EARLIER
        if not folder.is_dir():
            return {}
        return await trio.to_thread.run_sync(lambda: earlier_sources(children(folder)))

    def _gradebook(self) -> Gradebook | None:
        try:
            return platform_export.kept_gradebook(self._assignment, self._out)
        except ValueError as error:
            raise GamehallError(f"The gradebook cannot be used: {error}") from None

    def _remarks(self, all_teams: Sequence[_Team]) -> list[str]:
        moment = self._course.moment
        remarks = []
        for team in all_teams:
            if not team.versions:
                remarks.append(f"{team.name} has handed in nothing.")
            for each in team.versions:
                if each.is_waiting:
                    why = each.delay or "It arrived after the grading was started."
                    remarks.append(
                        f"Version {each.number} of {team.name} is not checked, and was left out. "
                        f"{platform_export.for_the_site(why)}"
                    )
                elif each.status == "set aside":
                    remarks.append(f"Version {each.number} of {team.name} is set aside.")
            if team.extension is not None and team.extension > time.time():
                remarks.append(f"{team.name} has an extension until {moment(team.extension)}.")
        closes = self._assignment.closing(self._assignment.deadline)
        if closes > time.time():
            remarks.append(f"Late uploads are taken until {moment(closes)}.")
        return remarks


def _undecided(db: Connection, assignment: Assignment, before: float) -> int:
    """How many uploads may still change which version counts, and are not held up by trouble."""
    waiting = versions.in_queue(db, assignment)
    in_doubt = versions.teams_in_doubt(db, assignment.name)
    waiting += [each for each in versions.to_score(db, assignment) if each.team in in_doubt]
    return sum(each.arrived <= before and not each.delay for each in waiting)


def _teams(db: Connection, assignment: Assignment) -> list[_Team]:
    found = teams.of_students(db, assignment.name)
    namesakes = Counter(team.name for team in found)
    all_teams = []
    for team in found:
        students = teams.students(db, assignment.name, team.id)
        key = students[0].platform_id or students[0].email
        all_teams.append(
            _Team(
                name=team.name if namesakes[team.name] == 1 else f"{team.name} ({key})",
                key=key,
                students=students,
                versions=versions.of_team(db, assignment, team.id)[::-1],
                extension=teams.extension(db, assignment.name, team.id),
            )
        )
    return all_teams
