"""Grading a class from beginning to end, for the `grade` commands and for the course site."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import trio
from msgspec.structs import replace

from gamehall.grading import originality, results
from gamehall.grading.comparison import Source, compare_sources
from gamehall.grading.exercise import Assessment, Exercise
from gamehall.grading.gradebook import Gradebook
from gamehall.grading.grader import Grader
from gamehall.grading.grades import Grade, Student, grade_student
from gamehall.grading.rubric import Rubric
from gamehall.progress import Show
from gamehall.submissions.entrants import Entrant


class ClassToGrade(NamedTuple):
    exercise: Exercise
    rubric: Rubric
    entrants: Sequence[Entrant]
    out: Path  # The folder for the results.
    sources: Mapping[str, Sequence[Source]]  # What is compared, by the name of its team.
    handed_out: Sequence[Path]  # Code that is no sign of copying, beside the exercise's kits.
    # These two raise an error for the user if a file cannot be used.
    read_gradebook: Callable[[], Gradebook | None]
    read_students: Callable[[], Sequence[Student]]
    redo: Sequence[Entrant] = ()  # Those whose checks and matches are to be made again.
    earlier: Mapping[str, Source] = {}  # Work of earlier years, which is only compared.
    # The rest is for a course site.
    remarks: Sequence[str] = ()
    keep: Callable[[Sequence[Assessment]], Awaitable[None]] | None = None
    reword: Callable[[str], str] = str  # For advice that names a flag of the command.


class GradedClass(NamedTuple):
    grades: list[Grade]  # The rows of grades.csv.
    remarks: list[str]
    similar_pairs: int


async def grade_class(job: ClassToGrade, grader: Grader, show: Show) -> GradedClass:
    # What people wrote is read before the long wait, so that a slip shows at once. It is read
    # again afterwards, since they may have added to it meanwhile.
    await trio.to_thread.run_sync(job.read_gradebook)
    await trio.to_thread.run_sync(job.read_students)
    for entrant in job.redo:
        await grader.forget_evidence(entrant)
    assessments = [
        replace(each, withheld=job.reword(each.withheld))
        for each in await grader.assess(job.entrants, job.rubric.points, show)
    ]
    if job.keep is not None:
        await job.keep(assessments)
    levels = await grader.measure_levels(job.rubric.points, show)
    doubts = [each.doubt for each in levels if each.doubt]
    unearned = await trio.to_thread.run_sync(
        originality.remarks_on, job.entrants, job.exercise, job.handed_out
    )
    job = job._replace(remarks=[*grader.remarks, *doubts, *unearned, *job.remarks])
    rows, remarks = await trio.to_thread.run_sync(_write_grades, job, assessments)
    handed_out = [job.exercise.starters, *job.handed_out]
    comparison = await compare_sources(job.out, job.sources, handed_out, job.earlier)
    remarks = results.write_remarks(job.out, remarks + comparison.remarks)
    return GradedClass(rows, remarks, comparison.pairs)


def _write_grades(
    job: ClassToGrade, assessments: Sequence[Assessment]
) -> tuple[list[Grade], list[str]]:
    """Returns the rows of grades.csv, and remarks."""
    book = job.read_gradebook()
    assessed = {each.name: found for each, found in zip(job.entrants, assessments, strict=True)}
    teams: dict[str, list[Student]] = {}
    for student in job.read_students():
        teams.setdefault(student.team.name, []).append(student)
    individuals: list[Grade] = []
    rows: list[Grade] = []
    for name, members in teams.items():
        grades = [grade_student(each, assessed.get(name), job.rubric) for each in members]
        individuals += [each for each in grades if each is not None]
        rows += _rows_of_team(members, grades)
    remarks = [*job.remarks, *results.doubts(rows), *results.changed_totals(job.out, rows)]
    results.write_grades(job.out, rows, job.rubric, job.exercise)
    for remark in results.write_gradebook(job.out, book, individuals, job.rubric):
        remarks.append(job.reword(remark))
    # These are on disk beside the grades, even if the comparison of sources is stopped.
    return rows, results.write_remarks(job.out, remarks)


def _rows_of_team(members: Sequence[Student], grades: Sequence[Grade | None]) -> list[Grade]:
    """One row for the team, or one for each member if their grades come about differently."""
    first = members[0]
    own = [(each.corrections, each.marks, each.lateness) for each in members]
    if all(each == own[0] for each in own):
        return [] if grades[0] is None else [grades[0]._replace(entrant=first.team)]
    rows = []
    for member, given in zip(members, grades, strict=True):
        if given is not None:
            name = member_label(member.name, member.team.name)
            entrant = replace(given.entrant, name=name, id=member.id or member.email)
            rows.append(given._replace(entrant=entrant))
    return rows


def member_label(member: str, team: str) -> str:
    return f"{member} ({team})"
