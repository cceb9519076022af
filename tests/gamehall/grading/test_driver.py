"""Grading a class with a grader that runs nothing."""

from types import SimpleNamespace

import pytest

from gamehall.grading.comparison import sources_of_entrants
from gamehall.grading.corrections import read_students
from gamehall.grading.driver import ClassToGrade, grade_class
from gamehall.grading.exercise import Assessment, GradePart, Score
from gamehall.grading.rubric import Rubric
from gamehall.submissions.entrants import entrant_at
from tests.support.tournament import write_files

pytestmark = pytest.mark.portable


async def graded(tmp_path, entrants, assessment):
    async def assess(entrants, _parts, _show):
        return [assessment] * len(entrants)

    async def measure_levels(_parts, _show):
        return []

    exercise = SimpleNamespace(
        titles=["Game"],
        parts={"protocol": GradePart("Protocol", 40)},
        name="arena",
        starters=write_files(tmp_path / "kits", {"kit.py": ""}),
    )
    job = ClassToGrade(
        exercise=exercise,
        rubric=Rubric({"protocol": 40}),
        entrants=entrants,
        out=tmp_path / "out",
        handed_out=[],
        read_gradebook=lambda: None,
        read_students=lambda: read_students(None, Rubric({}), entrants),
        sources=sources_of_entrants(entrants),
    )
    grader = SimpleNamespace(assess=assess, measure_levels=measure_levels, remarks=[])
    await grade_class(job, grader, print)
    return (tmp_path / "out/remarks.txt").read_text("utf-8").splitlines()


async def test_staff_hear_of_remarks_changed_totals_and_unreadable_sources(tmp_path):
    write_files(tmp_path, {"-ann.py": "print()"})
    entrants = [entrant_at(tmp_path / "-ann.py")]
    full = Assessment({"protocol": Score(1, "")})
    assert await graded(tmp_path, entrants, full) == []
    assert await graded(tmp_path, entrants, full) == []
    (tmp_path / "-ann.py").unlink()
    half = Assessment({"protocol": Score(0.5, "")}, remarks=["It is the kit."])
    remark, changed, unread = await graded(tmp_path, entrants, half)
    assert remark == "-ann: It is the kit."
    assert changed == "-ann had 40 in the last grades.csv, and now has 20."
    assert unread.startswith(
        "-ann is left out of the comparison of sources. -ann.py cannot be read"
    )
