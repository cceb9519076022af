"""Who may play on a course's ladder now, and how much.

Before the deadline most versions will be replaced, and their matches then count for no grade. So a
version gets only a few, and more the longer it stays. After the deadline the ladder plays the very
matches that the points for the class need, and the grading finds them done.
"""

import math
from collections.abc import Container
from sqlite3 import Connection
from typing import NamedTuple

from gamehall.course.queries import jobs, ratings, versions
from gamehall.course.queries.ratings import Contender
from gamehall.course.settings import Assignment
from gamehall.grading.exercise import CLASS_PART

FIRST_MATCHES = 4  # That a new version may ask for. It gets one more for each day that it stays.
# It gets at most this share of the rounds for the class. The rest are left for after the
# deadline, when they can go to the versions that came last.
_EARLY_SHARE = 0.2
# A version that came within so many seconds of its team's last one is likely to be replaced as
# quickly. It waits for as long before it plays.
QUICK_SUCCESSION = 900
_DAY = 86_400


class LadderPlan(NamedTuple):
    contenders: list[Contender]  # All active versions that have met the levels.
    allowances: dict[int, int]  # Before the deadline: by version, how many matches it may have had.
    finalists: list[int]  # After it: the versions that the class consists of.
    is_grading: bool  # The staff's grading plays the class's matches itself.


def read_plan(
    db: Connection, assignment: Assignment, now: float, resting: Container[int]
) -> LadderPlan:
    """The versions in `resting` do not play."""
    contenders = ratings.contenders(db, assignment.name)
    plan = LadderPlan(contenders, {}, [], is_grading=jobs.is_grading(db, assignment.name))
    # Checks and points go first. They also change who is in the class.
    if plan.is_grading or versions.has_work_to_do(db, assignment.name):
        return plan
    able = [each for each in contenders if each.version not in resting]
    if now > assignment.deadline and CLASS_PART in assignment.rubric.points:
        students = [each for each in able if each.is_student]
        plan.finalists.extend(each.version for each in students if now > (each.extension or 0))
        return plan
    most = math.ceil(_EARLY_SHARE * assignment.exercise.settings["class_rounds"] / 2)
    for each in able:
        if each.has_passed and not _is_about_to_be_replaced(each, now):
            days = int((now - each.arrived) // _DAY)
            plan.allowances[each.version] = min(most, FIRST_MATCHES + days)
    return plan


def _is_about_to_be_replaced(contender: Contender, now: float) -> bool:
    before = contender.previous_arrival
    came_quickly = before is not None and contender.arrived - before < QUICK_SUCCESSION
    return came_quickly and now - contender.arrived < QUICK_SUCCESSION
