"""Marks and corrections, as staff give them on a page or in a file.

A form says which decision was the last when it was shown. If a colleague has decided on the same
thing since then, that is a clash: nothing is stored until the assistant has seen it.
"""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from sqlite3 import Connection
from typing import NamedTuple

from gamehall.course import counting, in_force
from gamehall.course.queries import assignments, decisions, people, teams, versions
from gamehall.course.queries.decisions import Corrected, Marked, Signature, Withdrew
from gamehall.course.queries.people import Person
from gamehall.course.refusal import Refusal
from gamehall.course.settings import Assignment, Course
from gamehall.errors import GamehallError, os_reason
from gamehall.grading import corrections
from gamehall.grading.driver import member_label
from gamehall.grading.grades import Correction, Mark
from gamehall.text import counted


class Imported(NamedTuple):
    added: list[str]  # A sentence for each mark and correction.
    known: int  # Those that had been given before, and so were passed over.


def give_marks(
    db: Connection,
    assignment: Assignment,
    students: Sequence[Person],
    marks: Mapping[str, Mark],
    signature: Signature,
    *,
    version: int | None,
    seen: int,
) -> None:
    """`version` is the one that counted when the form was shown."""
    clashes = []
    for student in students:
        on_her = decisions.on_person(db, assignment.name, student.id)
        as_shown = in_force.marks([each for each in on_her if each.id <= seen])
        now = in_force.marks(on_her)
        given = in_force.mark_decisions(on_her)
        for part, mark in marks.items():
            what = Marked(part, mark.points, version)
            last = given.get(part)
            if last is not None and (last.what, last.reason) == (what, mark.comment):
                continue
            if last is None or last.id <= seen:
                signed = signature._replace(reason=mark.comment)
                decisions.add(db, assignment.name, [student.id], what, signed)
            elif mark != as_shown.get(
                part
            ):  # A field that she has not touched clashes with nothing.
                clashes.append(
                    f"Meanwhile {last.decider_name or 'a file'} has given {student.name} "
                    f"{now[part].points:g} for '{part}'."
                )
    if clashes:
        advice = "Yours is not saved yet. Save again to put it in that one's place."
        raise Refusal(409, " ".join([*clashes, advice]))


def correct(
    db: Connection,
    assignment: Assignment,
    students: Sequence[Person],
    correction: Correction,
    signature: Signature,
    *,
    seen: int,
) -> None:
    for student in students:
        on_her = decisions.on_person(db, assignment.name, student.id)
        newer = [each for each in on_her if each.id > seen]
        meanwhile = in_force.corrections(newer)
        if correction in meanwhile.values():  # The form was sent twice.
            continue
        if meanwhile:
            other = next(each for each in newer if each.id in meanwhile)
            raise Refusal(
                409,
                f"Meanwhile {other.decider_name or 'a file'} has corrected the grade of "
                f"{student.name}: {describe_correction(meanwhile[other.id])}. "
                "Yours is not saved yet. Send it again if both are to apply.",
            )
        _add_correction(db, assignment, student, correction, signature)


def _add_correction(
    db: Connection, assignment: Assignment, student: Person, given: Correction, signature: Signature
) -> None:
    what = Corrected(given.add, given.total, given.late)
    decisions.add(db, assignment.name, [student.id], what, signature._replace(reason=given.reason))
    if given.late is not None:  # Work that counts as punctual spends no slip days.
        counting.settle_person(db, assignment, student.id)


def withdraw(
    db: Connection, assignment: Assignment, person: int, correction: int, signature: Signature
) -> None:
    if correction in in_force.corrections(decisions.on_person(db, assignment.name, person)):
        decisions.add(db, assignment.name, [person], Withdrew(correction), signature)
        counting.settle_person(db, assignment, person)


def describe_correction(correction: Correction | Corrected) -> str:
    effects = []
    if correction.late is not None:
        effects.append("counts as late" if correction.late else "counts as punctual")
    if correction.total is not None:
        effects.append(f"a total of {correction.total:g}")
    if correction.add is not None:
        unit = "point" if abs(correction.add) == 1 else "points"
        effects.append(f"{correction.add:+g} {unit}")
    return ", ".join(effects)


def import_file(
    db: Connection,
    assignment: Assignment,
    data: bytes,
    signature: Signature,
    *,
    ids_mean_teams: bool = False,
) -> Imported:
    """Add what is new in a `corrections.csv`. Raises ValueError, and then adds nothing.

    Staff send a file again after adding rows to it. So what a student has been given before is
    passed over, also if it has been replaced or withdrawn since.
    """
    names = _Names(db, assignment, ids_mean_teams=ids_mean_teams)
    rows = corrections.parse_corrections(data, assignment.rubric, names.find)
    active = versions.active(db, assignment)
    memberships = teams.memberships(db, assignment.name)
    before: dict[int, Counter[object]] = {}
    added = []
    known = 0
    for row in rows:
        entries: list[Correction | tuple[str, Mark]] = list(row.marks.items())
        if row.correction is not None:
            entries.append(row.correction)
        for student in row.whom:
            if student.id not in before:
                before[student.id] = _ever_given(db, assignment, student)
            for entry in entries:
                if before[student.id][entry] > 0:
                    before[student.id][entry] -= 1
                    known += 1
                elif isinstance(entry, Correction):
                    _add_correction(db, assignment, student, entry, signature)
                    added.append(f"{student.name}: {describe_correction(entry)}.")
                else:
                    version = active.get(memberships[student.id])
                    what = Marked(entry[0], entry[1].points, version.id if version else None)
                    signed = signature._replace(reason=entry[1].comment)
                    added.append(_import_mark(db, assignment, student, what, signed))
    return Imported(added, known)


def _import_mark(
    db: Connection, assignment: Assignment, student: Person, what: Marked, signature: Signature
) -> str:
    on_her = decisions.on_person(db, assignment.name, student.id)
    old = in_force.mark_decisions(on_her).get(what.part)
    decisions.add(db, assignment.name, [student.id], what, signature)
    sentence = f"{student.name}: {what.points:g} for '{what.part}'."
    if old is not None and isinstance(old.what, Marked):
        sentence += f" It replaces the {old.what.points:g} from {old.decider_name or 'a file'}."
    return sentence


def _ever_given(db: Connection, assignment: Assignment, student: Person) -> Counter[object]:
    given = Counter[object]()
    for each in decisions.on_person(db, assignment.name, student.id):
        given.update(in_force.marks([each]).items())
        given.update(in_force.corrections([each]).values())
    return given


class _Names:
    """Whom a cell under `name` stands for: a person, or all members of a team."""

    def __init__(self, db: Connection, assignment: Assignment, *, ids_mean_teams: bool) -> None:
        """In a course of format 1, a member's id stood for her whole team."""
        self._meanings: defaultdict[str, set[tuple[Person, ...]]] = defaultdict(set)
        for number in set(teams.memberships(db, assignment.name).values()):
            team = teams.by_id(db, number)
            assert team is not None
            members = teams.members(db, assignment.name, number)
            whole = tuple(teams.students(db, assignment.name, number) or members)
            self._add(team.name, whole)
            for member in members:
                key = member.platform_id or member.email
                self._add(f"{team.name} ({key})", whole)  # As grades.csv tells namesakes apart.
                self._add(member_label(member.name, team.name), (member,))
                self._add(member.name, (member,))
                for name in (member.email, member.platform_id):
                    self._add(name, whole if ids_mean_teams else (member,))

    def _add(self, name: str, meaning: tuple[Person, ...]) -> None:
        if name:
            self._meanings[name.casefold()].add(meaning)

    def find(self, written: str) -> tuple[Person, ...]:
        # A name that begins like a formula has a ' before it in our files.
        name = written.casefold()
        meanings = self._meanings.get(name) or self._meanings.get(name.removeprefix("'"))
        if not meanings:
            raise ValueError(f"'{written}' is no team, name, email address or id in this course.")
        if len(meanings) > 1:
            fits = counted(len(meanings), "team or person", "teams or people")
            raise ValueError(f"'{written}' fits {fits}. Write an email address in its place.")
        (meaning,) = meanings
        return meaning


def import_from_results(db: Connection, course: Course, assignment: Assignment, now: float) -> None:
    """Take in the `corrections.csv` in the course's folder, whenever it has changed."""
    path = course.results(assignment) / corrections.FILE
    last = assignments.imported_digest(db, assignment.name)
    try:
        data = path.read_bytes() if path.exists() else None
        digest = "" if data is None else hashlib.sha256(data).hexdigest()
        if data is not None and digest != last:
            is_old = last == assignments.FROM_FORMAT_1
            import_file(db, assignment, data, Signature(None, now), ids_mean_teams=is_old)
    except OSError as error:
        raise GamehallError(f"Cannot read {path}: {os_reason(error)}.") from None
    except ValueError as error:
        raise GamehallError(f"{path} on the server: {error} Mend or remove that file.") from None
    assignments.set_imported_digest(db, assignment.name, digest)


def export_rows(db: Connection, assignment: Assignment) -> list[list[object]]:
    """The marks and corrections that hold now, as the rows of a `corrections.csv`."""
    rows: list[dict[str, object]] = []
    for person in people.everybody(db):
        on_her = decisions.on_person(db, assignment.name, person.id)
        name = person.email or person.platform_id
        for part, mark in in_force.marks(on_her).items():
            if part in assignment.rubric.by_hand:
                rows.append({"name": name, part: mark.points, "reason": mark.comment})
        for each in in_force.corrections(on_her).values():
            late = {None: "", True: "yes", False: "no"}[each.late]
            rows.append(
                {
                    "name": name,
                    "add": each.add,
                    "total": each.total,
                    "late": late,
                    "reason": each.reason,
                }
            )
    return [[row.get(column) for column in corrections.columns(assignment.rubric)] for row in rows]
