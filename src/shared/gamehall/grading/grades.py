"""A student's grade: a pure function of the assessment, the rubric and what staff decided."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from gamehall.grading.exercise import Assessment, Score
from gamehall.grading.rubric import Rubric
from gamehall.submissions.entrants import Entrant
from gamehall.text import counted


class Correction(Struct, frozen=True):
    reason: str
    add: float | None = None
    total: float | None = None
    late: bool | None = None


class Mark(Struct, frozen=True):
    """For a part that is graded by hand."""

    points: float
    comment: str = ""


class Lateness(Struct, frozen=True):
    """What late work costs one student, in a course that counts the days."""

    days: int
    slip_days: int  # Of those days, so many cost no points.
    penalty: float  # Per cent of the points earned.

    @property
    def text(self) -> str:
        costs = [counted(self.slip_days, "slip day")] if self.slip_days else []
        if self.penalty:
            costs.append(f"{self.penalty:g}% of the points earned")
        return f"{counted(self.days, 'day')} late, which costs {' and '.join(costs) or 'nothing'}"


class Student(NamedTuple):
    name: str
    id: str  # On the learning platform.
    team: Entrant  # Under this name her work is assessed. Alone, she is a team of one.
    corrections: Sequence[Correction] = ()
    marks: Mapping[str, Mark] = {}
    email: str = ""
    # These are known only on a course site.
    version: int | None = None  # The number of the version that counts.
    link: str = ""  # To that version's page.
    awaits_check: bool = False  # Whether an upload of her team is not checked yet.
    lateness: Lateness | None = None  # Its penalty takes the place of the rubric's.


class Grade(NamedTuple):
    entrant: Entrant
    assessment: Assessment
    points: dict[str, float]  # By part of the exercise.
    marks: dict[str, Mark]  # By part that is graded by hand and has been marked.
    late: bool
    penalty: float
    correction: float
    reasons: list[str]
    total: float | None  # `None` until the grade is final.
    lacking: str  # Why it is not final.
    version: int | None = None
    link: str = ""
    lateness: Lateness | None = None


def grade(
    entrant: Entrant,
    assessment: Assessment,
    rubric: Rubric,
    corrections: Sequence[Correction],
    marks: Mapping[str, Mark] = {},
) -> Grade:
    points = {
        part: round(worth * assessment.scores[part].share, 2)
        for part, worth in rubric.points.items()
    }
    counted_marks = {part: marks[part] for part in rubric.by_hand if part in marks}
    late = entrant.late
    for each in corrections:
        if each.late is not None:
            late = each.late
    earned = sum(points.values()) + sum(mark.points for mark in counted_marks.values())
    penalty = rubric.penalty(earned, late=late)
    total = earned - penalty
    lacking = _lacking(assessment, rubric, counted_marks)
    for each in corrections:
        if each.total is not None:
            total = each.total
            lacking = ""
        if each.add is not None:
            total += each.add
    total = round(max(0.0, total), 2)
    return Grade(
        entrant=entrant,
        assessment=assessment,
        points=points,
        marks=counted_marks,
        late=late,
        penalty=penalty,
        correction=round(total - (earned - penalty), 2) + 0.0,  # Adding 0.0 turns -0.0 into 0.0.
        reasons=[each.reason for each in corrections],
        total=None if lacking else total,
        lacking=lacking,
    )


def _lacking(assessment: Assessment, rubric: Rubric, marks: Mapping[str, Mark]) -> str:
    sentences = [assessment.withheld] if assessment.withheld else []
    for part, worth in rubric.by_hand.items():
        if part not in marks:
            sentences.append(f"The mark for '{part}' is missing.")
        elif marks[part].points > worth:  # The rubric has changed since it was given.
            sentences.append(f"The mark for '{part}' is above its {worth:g} points.")
    return " ".join(sentences)


def grade_student(student: Student, assessment: Assessment | None, rubric: Rubric) -> Grade | None:
    """Who has handed in nothing has no assessment, and a grade only if staff have given points."""
    if assessment is None:
        gives_points = [
            each for each in student.corrections if (each.add, each.total) != (None, None)
        ]
        if not gives_points and not student.marks.keys() & rubric.by_hand.keys():
            return None
        scores = dict.fromkeys(rubric.points, Score(0, "Nothing was handed in."))
        withheld = "An upload is not checked yet." if student.awaits_check else ""
        assessment = Assessment(scores, withheld)
    entrant = replace(student.team, name=student.name, id=student.id, email=student.email)
    if student.lateness is not None:
        rubric = rubric._replace(late_penalty=student.lateness.penalty)
    given = grade(entrant, assessment, rubric, student.corrections, student.marks)
    return given._replace(version=student.version, link=student.link, lateness=student.lateness)
