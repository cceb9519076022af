"""The course's people, and their teams in each assignment.

A move changes nothing but the team of one person in one assignment. Whose versions are whose
follows from that, so moving back restores what was.
"""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from sqlite3 import Connection
from typing import NamedTuple

from msgspec.structs import replace

from gamehall.course import counting
from gamehall.course.class_list import Listed
from gamehall.course.links import Invitation, hashed, new_secret
from gamehall.course.queries import assignments, decisions, grades, people, teams, versions
from gamehall.course.queries.decisions import Moved, RoleChanged, Signature
from gamehall.course.queries.people import Person
from gamehall.course.settings import Assignment, Course
from gamehall.text import counted


class Enrolment(NamedTuple):
    invitations: list[Invitation]  # Of those who are new.
    remarks: list[str]  # Each move and change of a role, and the moves that were not made.


def add_assignments(db: Connection, course: Course) -> None:
    """An assignment that is new in `course.toml` begins with everybody in her default team."""
    for name in course.assignments:
        assignments.add(db, name)
        teams.add_default_members(db, name)


def enrol(
    db: Connection,
    course: Course,
    listed: Sequence[Listed],
    now: float,
    *,
    only: Assignment | None = None,
    by: int | None = None,
) -> Enrolment:
    """Those who are known keep their links, and take the list's name and role.

    The list's teams are for the assignment `only`. Without it they are for every assignment,
    as far as `_follow_list` finds that safe. `by` is the member of staff who does this on a page.
    """
    add_assignments(db, course)
    names = _TeamNames(db)
    everybody = people.everybody(db)
    by_id = {each.platform_id: each for each in everybody if each.platform_id}
    by_email = {each.email.casefold(): each for each in everybody if each.email}
    invitations = []
    wanted: dict[int, int] = {}  # The team that the list gives to each person.
    unchanged = set()  # Those to whom the last list for all assignments gave the same team.
    remarks = []
    signature = Signature(by, now, "" if by else "By a class list.")
    for row in listed:
        person = by_id.get(row.platform_id) or by_email.get(row.email.casefold())
        is_new = person is None
        if person is None:
            invitations.append(Invitation(row.name, row.email, new_secret()))
            person = _add(db, row, invitations[-1].token)
        if row.team is not None or is_new:
            wanted[person.id] = names.team_for(person.id, row.team or "")
        if not is_new and wanted.get(person.id) == person.default_team:
            unchanged.add(person.id)
        if not is_new and row.role not in (None, person.role):
            remarks.append(f"The role of {row.name} changes from {person.role} to {row.role}.")
            change_role(db, course, person, row.role or person.role, signature)
        if only is None and person.id in wanted:
            person = replace(person, default_team=wanted[person.id])
        elif is_new:
            person = replace(person, default_team=teams.own_team(db, person.id))
        people.update(db, _as_listed(person, row))

    for name in assignments.names(db):
        assignment = course.assignments.get(name)
        if assignment is None or (only is not None and name != only.name):
            _seat_newcomers(db, name, {} if only else wanted)
        elif only is None:
            remarks += _follow_list(db, assignment, wanted, unchanged, signature)
        else:
            remarks += move(db, assignment, wanted, signature)
    return Enrolment(invitations, remarks)


def change_role(
    db: Connection, course: Course, person: Person, role: str, signature: Signature
) -> None:
    people.update(db, replace(person, role=role))
    for assignment in course.assignments.values():
        decisions.add(db, assignment.name, [person.id], RoleChanged(person.role, role), signature)
        counting.settle_person(db, assignment, person.id)  # Only students' slip days count.


def _add(db: Connection, row: Listed, token: str) -> Person:
    """Her default team is set afterwards, since a team of one needs her id."""
    number = people.add(
        db,
        name=row.name,
        email=row.email,
        platform_id=row.platform_id,
        role="student",
        team=0,
        token=hashed(token),
    )
    return Person(number, row.name, row.email, row.platform_id, "student", default_team=0)


def _as_listed(person: Person, row: Listed) -> Person:
    return replace(
        person,
        name=row.name,
        email=row.email or person.email,
        platform_id=row.platform_id or person.platform_id,
        role=row.role or person.role,
    )


class _TeamNames:
    def __init__(self, db: Connection) -> None:
        self._db = db
        self._ids = {name.casefold(): team for team, name in teams.given_names(db).items()}

    def team_for(self, person: int, name: str) -> int:
        """Without a name, she works alone."""
        if not name:
            return teams.own_team(self._db, person)
        if name.casefold() not in self._ids:
            self._ids[name.casefold()] = teams.add_named(self._db, name)
        return self._ids[name.casefold()]


def _seat_newcomers(db: Connection, assignment: str, wanted: Mapping[int, int]) -> None:
    """Newcomers may form a team of their own, but join none that has members or work."""
    current = teams.memberships(db, assignment)
    taken = {*current.values(), *versions.first_teams(db, assignment)}
    for person in people.everybody(db):
        if person.id not in current:
            team = wanted.get(person.id)
            if team is None or team in taken:
                team = teams.own_team(db, person.id)
            teams.set_member(db, assignment, person.id, team)


def _follow_list(
    db: Connection,
    assignment: Assignment,
    wanted: Mapping[int, int],
    unchanged: Collection[int],
    signature: Signature,
) -> list[str]:
    """Make the moves of a list that names no assignment, and so may be meant for another one.

    A move shows a student other people's sources, and moving her back does not undo that.
    """
    name = assignment.name
    if signature.time > assignment.deadline or grades.is_graded(db, name):
        return _keep_teams(db, name, wanted, "it is past its deadline or graded")
    changed = {person: team for person, team in wanted.items() if person not in unchanged}
    if _splits_a_team_with_work(db, assignment, changed):
        return _keep_teams(db, name, wanted, "the list would split a team that has handed in")
    if _joins_teams_with_work(db, assignment, changed):
        return _keep_teams(db, name, wanted, "the list would join teams that have each handed in")
    remarks = move(db, assignment, changed, signature)
    if elsewhere := _count_elsewhere(db, name, wanted):
        remarks.append(
            f"{name}: whoever has the same team as in the last list is not moved. "
            + _how_to_move(name, elsewhere)
        )
    return remarks


def _splits_a_team_with_work(
    db: Connection, assignment: Assignment, wanted: Mapping[int, int]
) -> bool:
    teams_after: dict[int, set[int]] = {}  # Where the members of each team would be.
    for person, team in teams.memberships(db, assignment.name).items():
        teams_after.setdefault(team, set()).add(wanted.get(person, team))
    with_work = {each.team for each in versions.of_class(db, assignment)}
    return any(len(after) > 1 for team, after in teams_after.items() if team in with_work)


def _joins_teams_with_work(
    db: Connection, assignment: Assignment, wanted: Mapping[int, int]
) -> bool:
    """Then only one of their versions would count, and each could read the other's."""
    with_work = {each.team for each in versions.of_class(db, assignment)}
    came_from: dict[int, set[int]] = {}  # The teams with work whose members each team would have.
    for person, team in teams.memberships(db, assignment.name).items():
        if team in with_work:
            came_from.setdefault(wanted.get(person, team), set()).add(team)
    return any(len(before) > 1 for before in came_from.values())


def _keep_teams(db: Connection, assignment: str, wanted: Mapping[int, int], why: str) -> list[str]:
    _seat_newcomers(db, assignment, wanted)
    elsewhere = _count_elsewhere(db, assignment, wanted)
    if not elsewhere:
        return []
    return [f"{assignment}: its teams stay, since {why}. {_how_to_move(assignment, elsewhere)}"]


def _count_elsewhere(db: Connection, assignment: str, wanted: Mapping[int, int]) -> int:
    current = teams.memberships(db, assignment)
    return sum(current[person] != team for person, team in wanted.items())


def _how_to_move(assignment: str, count: int) -> str:
    return (
        f"To move {counted(count, 'person', 'people')} there too, give --assignment {assignment}."
    )


def move_one(
    db: Connection, assignment: Assignment, person: int, team_name: str, signature: Signature
) -> list[str]:
    return move(db, assignment, {person: _TeamNames(db).team_for(person, team_name)}, signature)


def move(
    db: Connection, assignment: Assignment, wanted: Mapping[int, int], signature: Signature
) -> list[str]:
    """`wanted` has the team for each person. Returns a line that describes each move."""
    before = teams.memberships(db, assignment.name)
    moves = {person: team for person, team in wanted.items() if before.get(person) != team}
    if not moves:
        return []
    versions_before = versions.of_class(db, assignment)
    for person, team in moves.items():
        teams.set_member(db, assignment.name, person, team)
    versions.follow_members(db, assignment.name)
    counting.settle_class(db, assignment)

    team_after = {each.id: each.team for each in versions.of_class(db, assignment)}
    # How many versions went from one team to another, or stayed: then both teams are the same.
    flows = Counter((each.team, team_after[each.id]) for each in versions_before)
    had = Counter(each.team for each in versions_before)
    has = Counter(team_after.values())
    team_names = teams.given_names(db)
    person_names = {each.id: each.name for each in people.everybody(db)}
    lines = []
    for person, new in moves.items():
        old = before.get(person, 0)  # A newcomer has had no team, and no team has the id 0.
        what = Moved(team_names.get(old, ""), team_names.get(new, ""))
        if old or what.new:
            decisions.add(db, assignment.name, [person], what, signature)
        # That a newcomer is where the list says needs no word, unless she gains others' work.
        if old or has[new]:
            kept = flows[old, new]
            line = f"{assignment.name}: {person_names[person]} {describe_move(what)}."
            if kept:
                line += f" Takes along {counted(kept, 'version')}."
            if had[old] > kept:
                line += f" Leaves behind {counted(had[old] - kept, 'version')}."
            if has[new] > kept:
                line += f" Gains {counted(has[new] - kept, 'version')} of that team."
            lines.append(line)
    return lines


def describe_move(move: Moved) -> str:
    if move.old and move.new:
        return f"moves from {move.old} to {move.new}"
    if move.new:
        return f"joins {move.new}"
    return f"leaves {move.old} to work alone"
