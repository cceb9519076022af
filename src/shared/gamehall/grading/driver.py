"""Grading a class from beginning to end, for the `grade` commands and for the course site."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import trio

from gamehall.grading import results
from gamehall.grading.comparison import compare_sources
from gamehall.grading.exercise import Exercise
from gamehall.grading.gradebook import Gradebook
from gamehall.grading.grader import Grader
from gamehall.grading.grades import Correction, Grade, grade
from gamehall.grading.rubric import Rubric
from gamehall.progress import Show
from gamehall.submissions.entrants import Entrant


class ClassToGrade(NamedTuple):
    exercise: Exercise
    rubric: Rubric
    entrants: Sequence[Entrant]
    out: Path  # The folder for the results.
    handed_out: Sequence[Path]  # Code that is no sign of copying, beside the exercise's kits.
    # These two raise an error for the user if a file cannot be used.
    read_gradebook: Callable[[], Gradebook | None]
    read_corrections: Callable[[], Mapping[str, Sequence[Correction]]]
    members: Mapping[str, Sequence[Entrant]] = {}  # Of the entrants that are teams, by name.
    remarks: Sequence[str] = ()
    redo: Sequence[Entrant] = ()  # Those whose checks and matches are to be made again.


class GradedClass(NamedTuple):
    grades: list[Grade]  # In the order of the entrants.
    remarks: list[str]
    similar_pairs: int


async def grade_class(job: ClassToGrade, grader: Grader, show: Show) -> GradedClass:
    # What people wrote is read before the long wait, so that a slip shows at once. It is read
    # again afterwards, since they may have added to it meanwhile.
    job.read_gradebook()
    job.read_corrections()
    for entrant in job.redo:
        await grader.forget_evidence(entrant)
    assessments = await grader.assess(job.entrants, job.rubric.points, show)
    book = job.read_gradebook()
    corrections = job.read_corrections()
    grades = [
        grade(entrant, assessment, job.rubric, corrections.get(entrant.name, ()))
        for entrant, assessment in zip(job.entrants, assessments, strict=True)
    ]
    return await trio.to_thread.run_sync(_write, job, grades, book)


def _write(job: ClassToGrade, grades: list[Grade], book: Gradebook | None) -> GradedClass:
    remarks = [*job.remarks, *results.doubts(grades), *results.changed_totals(job.out, grades)]
    results.write_grades(job.out, grades, job.rubric, job.exercise)
    individuals = [
        each._replace(entrant=member)
        for each in grades
        for member in job.members.get(each.entrant.name, [each.entrant])
    ]
    remarks += results.write_gradebook(job.out, book, individuals, job.rubric)
    comparison = compare_sources(job.out, job.entrants, [job.exercise.starters, *job.handed_out])
    remarks = results.write_remarks(job.out, remarks + comparison.remarks)
    return GradedClass(grades, remarks, comparison.pairs)
