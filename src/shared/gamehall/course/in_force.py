"""Which of the decisions on a student hold now. Each function takes them oldest first."""

from collections.abc import Collection, Sequence

from gamehall.course.queries.decisions import (
    Chose,
    Corrected,
    Decision,
    Extended,
    Marked,
    Published,
    Withdrew,
)
from gamehall.grading.grades import Correction, Mark


def extension(decisions: Sequence[Decision]) -> float | None:
    deadline = None
    for each in decisions:
        if isinstance(each.what, Extended):
            deadline = each.what.deadline
    return deadline


def choice(decisions: Sequence[Decision], versions: Collection[int]) -> tuple[int, float] | None:
    """The one of `versions` that is chosen, and since when."""
    chosen = None
    for each in decisions:
        if isinstance(each.what, Chose) and each.what.version in versions:
            chosen = (each.what.version, each.time or 0) if each.what.holds else None
    return chosen


def mark_decisions(decisions: Sequence[Decision]) -> dict[str, Decision]:
    """The last one for each part."""
    return {each.what.part: each for each in decisions if isinstance(each.what, Marked)}


def marks(decisions: Sequence[Decision]) -> dict[str, Mark]:
    return {
        each.what.part: Mark(each.what.points, each.reason)
        for each in decisions
        if isinstance(each.what, Marked)
    }


def corrections(decisions: Sequence[Decision]) -> dict[int, Correction]:
    """By the id of their decision, in the order in which they apply."""
    found = {}
    for each in decisions:
        if isinstance(each.what, Corrected):
            found[each.id] = Correction(each.reason, each.what.add, each.what.total, each.what.late)
        elif isinstance(each.what, Withdrew):
            found.pop(each.what.correction, None)
    return found


def published_grade(decisions: Sequence[Decision]) -> int | None:
    grade = None
    for each in decisions:
        if isinstance(each.what, Published):
            grade = each.what.grade
    return grade
