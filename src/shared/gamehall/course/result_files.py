"""Whether the files of the last grading, such as grades.csv, still say what one would say now.

A grading leaves a digest of what it made them from. They are old when today's digest differs.
"""

import hashlib
from collections.abc import Iterable
from pathlib import Path

import msgspec

from gamehall.course.review import Review, settings_of, student_of
from gamehall.course.settings import Assignment
from gamehall.grading.grades import Student
from gamehall.outputs import write_text
from gamehall.submissions.entrants import Entrant

# A job writes these to the folder of an assignment's results.
WRITTEN = (
    "grades.csv",
    "gradebook.csv",
    "feedback.zip",
    "remarks.txt",
    "similarity.html",
    "similarity.csv",
)
_FILE = "grades.inputs"  # In the folder of an assignment's results.


def forget_inputs(out: Path) -> None:
    """From here until `note_inputs`, the files count as old."""
    write_text(out / _FILE, "")


def note_inputs(out: Path, assignment: Assignment, students: Iterable[Student]) -> None:
    write_text(out / _FILE, _digest(assignment, students))


def are_old(out: Path, assignment: Assignment, reviews: Iterable[Review]) -> bool:
    students = [
        student_of(
            each.person,
            Entrant(name=each.team.name),
            each.versions,
            each.decisions,
            each.current.lateness,
        )
        for each in reviews
    ]
    try:
        return (out / _FILE).read_bytes() != _digest(assignment, students).encode()
    except FileNotFoundError:
        return True


def _digest(assignment: Assignment, students: Iterable[Student]) -> str:
    rubric = assignment.rubric
    inputs = {
        "settings": settings_of(assignment),
        "rubric": (rubric.points, rubric.by_hand, rubric.late_penalty),
        "students": [
            {
                "who": (each.name, each.id, each.email),
                "version": (each.version, each.team.digest, each.team.late),
                "lateness": each.lateness,
                "marks": each.marks,
                "corrections": each.corrections,
            }
            for each in students
        ],
    }
    return hashlib.sha256(msgspec.json.encode(inputs, order="deterministic")).hexdigest()
