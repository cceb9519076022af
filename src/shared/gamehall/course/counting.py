"""Which of a team's versions counts.

It follows from the versions and the decisions alone, so the order of the checks cannot change
it. Whatever changes one of those calls `settle` in the same transaction.
"""

import json
from collections.abc import Iterable, Sequence
from sqlite3 import Connection

from gamehall.course import in_force, late_work, rules
from gamehall.course.queries import assignments, decisions, slip_days, teams, versions
from gamehall.course.queries.decisions import Chose, Extended, SetAside, Signature, What
from gamehall.course.queries.versions import Version
from gamehall.course.refusal import Refusal
from gamehall.course.settings import Assignment
from gamehall.grading.exercise import Assessment


def best_version(assignment: Assignment, own: Sequence[Version]) -> Version | None:
    """The one that counts unless the team has chosen."""
    groups = _by_cost(own)
    if not groups:
        return None
    cheapest = _most_checked_points(groups[0])
    dearer = [each for group in groups[1:] for each in group]
    better = [each for each in dearer if _earns_more(assignment, each, cheapest)]

    def merit(version: Version) -> tuple[float, int, float, int]:
        fewest = _with_later_parts(assignment, version, _fewest_points(version))
        return fewest, -version.slip_days, version.arrived, version.id

    return max(better, key=merit, default=cheapest)


def _by_cost(own: Iterable[Version]) -> list[list[Version]]:
    """The checked versions, in groups whose lateness costs the same. The cheapest is first."""
    groups: dict[tuple[bool, float, int], list[Version]] = {}
    for each in own:
        if each.is_checked:
            groups.setdefault((each.late, each.penalty, each.slip_days), []).append(each)
    return [groups[cost] for cost in sorted(groups)]


def _most_checked_points(checked: Sequence[Version]) -> Version:
    # Passing decides where the rubric has no points for the scenario that failed.
    return max(
        checked,
        key=lambda each: (each.checked_points or 0, each.status == "passed", each.arrived, each.id),
    )


def _fewest_points(version: Version) -> float:
    """What it is sure to earn. Until it has played the levels, that is its checked points."""
    if version.points is not None:
        return version.points
    return version.checked_points or 0


def _earns_more(assignment: Assignment, later: Version, earlier: Version) -> bool:
    """Whether the later version is sure to earn more. Unplayed levels count for the earlier one."""
    most = earlier.points
    if most is None:
        parts, worths = assignment.exercise.parts, assignment.own_rubric.points
        unplayed = sum(worth for part, worth in worths.items() if not parts[part].is_check)
        most = (earlier.checked_points or 0) + unplayed
    fewest = _with_later_parts(assignment, later, _fewest_points(later))
    return fewest > _with_later_parts(assignment, earlier, most)


def _with_later_parts(assignment: Assignment, version: Version, points: float) -> float:
    """A penalty also takes its share of the points for the class and of the marks."""
    later = assignment.rubric.full_marks - assignment.own_rubric.full_marks
    return version.after_penalty(points + later)


def settle(db: Connection, assignment: Assignment, team: int) -> None:
    """Work out the team's deadline, its active version, and whose points the worker must find."""
    members = teams.members(db, assignment.name, team)
    on_members = [decisions.on_person(db, assignment.name, member.id) for member in members]
    extensions = [in_force.extension(each) for each in on_members]
    latest = max((each for each in extensions if each is not None), default=None)
    teams.set_extension(db, assignment.name, team, latest)
    _settle_lateness(db, assignment, team)

    own = versions.of_team(db, assignment, team)
    checked = {each.id: each for each in own if each.is_checked}
    on_team = sorted((each for member in on_members for each in member), key=lambda each: each.id)
    chosen, chosen_at = in_force.choice(on_team, {each.id for each in own}) or (None, None)
    active = checked[chosen] if chosen in checked else best_version(assignment, own)
    # The worker plays the levels with these, since `best_version` must compare their points.
    candidates = [active, *map(_most_checked_points, _by_cost(own))]
    for each in own:
        versions.set_counting(
            db,
            each.id,
            active=each == active,
            candidate=each in candidates,
            chosen=chosen_at if each.id == chosen else None,
        )
    for member, on_her in zip(members, on_members, strict=True):
        charged = late_work.charged(db, assignment, member.id, active, on_her)
        _spend(db, assignment, member.id, charged.slip_days if charged else 0)


def _settle_lateness(db: Connection, assignment: Assignment, team: int) -> None:
    """Each member pays with her own slip days. A version has the highest of their costs."""
    name = assignment.name
    members = teams.students(db, name, team) or teams.members(db, name, team)
    budgets = {late_work.slip_days_for(db, assignment, each.id) for each in members} or {0}
    for version in versions.of_team(db, assignment, team):
        costs = [
            late_work.lateness(assignment, version.deadline, version.arrived, available)
            for available in budgets
        ]
        penalty = max(each.penalty for each in costs)
        days = max(each.slip_days for each in costs)
        if (penalty, days) != (version.penalty, version.slip_days):
            versions.set_lateness(db, version.id, penalty=penalty, slip_days=days)


def _spend(db: Connection, assignment: Assignment, person: int, days: int) -> None:
    """What she spends here, she lacks in the assignments after this one."""
    if days != slip_days.spent_by(db, person).get(assignment.name, 0):
        slip_days.set_spent(db, person, assignment.name, days)
        for later in assignment.after:
            settle_person(db, later, person)


def settle_person(db: Connection, assignment: Assignment, person: int) -> None:
    """Her team, if she has one yet. While a class list is taken in, she may not."""
    team = teams.id_of_person(db, assignment.name, person)
    if team is not None:
        settle(db, assignment, team)


def settle_class(db: Connection, assignment: Assignment) -> None:
    for team in set(teams.memberships(db, assignment.name).values()):
        settle(db, assignment, team)


def choose(
    db: Connection, assignment: Assignment, version: int, signature: Signature, *, holds: bool
) -> None:
    """With `holds` false, the choice is taken back and the rule decides again."""
    found = versions.by_id(db, assignment, version)
    if holds and found.status == "set aside":
        raise Refusal(409, "Staff have set this version aside, so it cannot count.")
    if holds and not found.is_checked:
        raise Refusal(409, "This version has not been checked yet.")
    if holds != (found.chosen is not None):
        _decide(db, assignment, found.team, Chose(version, found.number, holds), signature)


def set_aside(
    db: Connection, assignment: Assignment, version: int, signature: Signature, *, holds: bool
) -> None:
    """A version that is set aside is kept, but is not checked and does not count."""
    found = versions.by_id(db, assignment, version)
    if holds == (found.status == "set aside"):
        return
    if holds:
        versions.set_aside(db, version)
    elif not found.digest:
        raise Refusal(409, "This version was removed for good, together with its author.")
    else:
        versions.bring_back(db, version)
    _decide(db, assignment, found.team, SetAside(version, found.number, holds), signature)


def extend(
    db: Connection, assignment: Assignment, team: int, deadline: float | None, signature: Signature
) -> None:
    _decide(db, assignment, team, Extended(deadline), signature)


def _decide(
    db: Connection, assignment: Assignment, team: int, what: What, signature: Signature
) -> None:
    members = [each.id for each in teams.members(db, assignment.name, team)]
    decisions.add(db, assignment.name, members, what, signature)
    settle(db, assignment, team)


def follow_settings(db: Connection, assignment: Assignment) -> None:
    """The deadline and the rubric may have changed since the course was last served."""
    points = json.dumps(assignment.own_rubric.points)
    if points != assignments.points_in_force(db, assignment.name):
        assignments.set_points_in_force(db, assignment.name, points)
        for version in versions.of_class(db, assignment):
            found = versions.findings(db, version.id).assessment
            if found is not None:
                versions.set_checked_points(db, version.id, _checked_points(assignment, found))
                versions.set_points(db, version.id, _points(assignment, found))
    settle_class(db, assignment)


def record_check(
    db: Connection, assignment: Assignment, version: int, found: Assessment, faults: Sequence[str]
) -> None:
    versions.set_verdict(db, version, faults, rules.conditions_of(assignment))
    versions.set_checked_points(db, version, _checked_points(assignment, found))
    # It may have all its points already, and still have to be placed on a ladder.
    is_complete = set(assignment.own_parts) <= found.scores.keys()
    record_points(db, assignment, version, found, is_complete=is_complete)


def record_points(
    db: Connection,
    assignment: Assignment,
    version: int,
    found: Assessment,
    *,
    is_complete: bool = True,
) -> None:
    versions.set_assessment(db, version, found, score_again=not is_complete)
    versions.set_points(db, version, _points(assignment, found))
    settle(db, assignment, versions.by_id(db, assignment, version).team)


def _checked_points(assignment: Assignment, found: Assessment) -> float:
    parts = assignment.exercise.parts
    return _sum(
        assignment, found, [part for part in found.scores if part in parts and parts[part].is_check]
    )


def _points(assignment: Assignment, found: Assessment) -> float | None:
    """`None` until every part that needs no class has been decided."""
    wanted = assignment.own_rubric.points.keys()
    return _sum(assignment, found, wanted) if wanted <= found.scores.keys() else None


def _sum(assignment: Assignment, found: Assessment, parts: Iterable[str]) -> float:
    worth = assignment.rubric.points
    return round(sum(round(worth.get(part, 0) * found.scores[part].share, 2) for part in parts), 2)
