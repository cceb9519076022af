"""Which of a team's versions counts.

It follows from the versions and the decisions alone, so the order of the checks cannot change
it. Whatever changes one of those calls `settle` in the same transaction.
"""

import json
from collections.abc import Iterable, Sequence
from sqlite3 import Connection

from gamehall.course import in_force
from gamehall.course.queries import assignments, decisions, teams, versions
from gamehall.course.queries.decisions import Chose, Extended, SetAside, Signature, What
from gamehall.course.queries.versions import Version
from gamehall.course.refusal import Refusal
from gamehall.course.settings import Assignment
from gamehall.grading.exercise import Assessment


def best_version(assignment: Assignment, own: Sequence[Version]) -> Version | None:
    """The one that counts unless the team has chosen."""
    punctual = _most_checked_points(each for each in own if not each.late)
    late = [each for each in own if each.late and each.is_checked]
    if punctual is None:
        return _most_checked_points(late)
    better = [each for each in late if _earns_more(assignment, each, punctual)]
    if not better:
        return punctual
    return max(better, key=lambda each: (_fewest_points(each), each.arrived, each.id))


def _most_checked_points(own: Iterable[Version]) -> Version | None:
    # Passing decides where the rubric has no points for the scenario that failed.
    return max(
        (each for each in own if each.is_checked),
        key=lambda each: (each.checked_points or 0, each.status == "passed", each.arrived, each.id),
        default=None,
    )


def _fewest_points(version: Version) -> float:
    """What it is sure to earn. Until it has played the levels, that is its checked points."""
    if version.points is not None:
        return version.points
    return version.checked_points or 0


def _earns_more(assignment: Assignment, late: Version, punctual: Version) -> bool:
    """Whether the late version is sure to earn more. Unplayed levels count for the punctual one."""
    own = assignment.own_rubric
    most = punctual.points
    if most is None:
        parts = assignment.exercise.parts
        unplayed = sum(worth for part, worth in own.points.items() if not parts[part].is_check)
        most = (punctual.checked_points or 0) + unplayed
    # The penalty also takes its share of the points for the class and of the marks.
    later = assignment.rubric.full_marks - own.full_marks
    fewest = assignment.after_penalty(_fewest_points(late) + later, late=True)
    return fewest > round(most + later, 2)


def settle(db: Connection, assignment: Assignment, team: int) -> None:
    """Work out the team's deadline, its active version, and whose points the worker must find."""
    on_members = [
        decisions.on_person(db, assignment.name, member.id)
        for member in teams.members(db, assignment.name, team)
    ]
    extensions = [in_force.extension(each) for each in on_members]
    latest = max((each for each in extensions if each is not None), default=None)
    teams.set_extension(db, assignment.name, team, latest)

    own = versions.of_team(db, assignment, team)
    checked = {each.id: each for each in own if each.is_checked}
    on_team = sorted((each for member in on_members for each in member), key=lambda each: each.id)
    chosen, chosen_at = in_force.choice(on_team, {each.id for each in own}) or (None, None)
    active = checked[chosen] if chosen in checked else best_version(assignment, own)
    # The worker plays the levels with these, since `best_version` must compare their points.
    candidates = [
        active,
        _most_checked_points(each for each in own if not each.late),
        _most_checked_points(each for each in own if each.late),
    ]
    for each in own:
        versions.set_counting(
            db,
            each.id,
            active=each == active,
            candidate=each in candidates,
            chosen=chosen_at if each.id == chosen else None,
        )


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
    versions.set_verdict(db, version, faults)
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
