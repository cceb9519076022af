"""A student's grade as it would be given now, beside the one that is published.

Nothing remembers that a grade is out of date. It is, when the two differ.
"""

import enum
import hashlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from sqlite3 import Connection
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import replace

from gamehall.course import in_force, late_work
from gamehall.course.queries import decisions, grades, teams, versions
from gamehall.course.queries.decisions import Corrected, Decision, Extended, Marked, Withdrew
from gamehall.course.queries.grades import GradedShares, GradeRecord, StoredGrade
from gamehall.course.queries.people import Person
from gamehall.course.queries.teams import Team
from gamehall.course.queries.versions import Version
from gamehall.course.settings import Assignment
from gamehall.grading.exercise import Assessment, Score
from gamehall.grading.grades import Lateness, Student, grade_student
from gamehall.submissions.entrants import Entrant


class State(enum.StrEnum):
    NOTHING = "no grade"
    NOT_FINAL = "not final"
    READY = "ready to publish"
    PUBLISHED = "published"
    OUT_OF_DATE = "out of date"


class Review(NamedTuple):
    person: Person
    team: Team
    versions: list[Version]  # Of her team.
    decisions: list[Decision]
    by_hand: Mapping[str, float]  # The rubric's.
    graded: GradedShares | None  # Of the active version, if they fit the settings and rubric.
    current: GradeRecord
    lacking: str  # Why the current grade is not final.
    # Her grade from a course of format 1. It is the current one until something bears on it.
    inherited: StoredGrade | None
    published: StoredGrade | None
    changes: list[str]  # Why the published grade is out of date.

    @property
    def version(self) -> Version | None:
        """The one that counts now."""
        return _active(self.versions)

    @property
    def total(self) -> float | None:
        return self.inherited.total if self.inherited else self.current.total

    @property
    def can_publish(self) -> bool:
        return self.state in (State.READY, State.OUT_OF_DATE) and self.total is not None

    @property
    def state(self) -> State:
        if self.published is not None:
            return State.OUT_OF_DATE if self.changes else State.PUBLISHED
        if self.total is not None:
            return State.READY
        if not self.versions and not self.current.points:
            return State.NOTHING
        return State.NOT_FINAL

    @property
    def needs_marking(self) -> bool:
        """Whether a mark for her work is missing, above its part's points, or for other work."""
        if self.version is None:
            return False
        marks = self.current.marks
        for part, worth in self.by_hand.items():
            if part not in marks or marks[part].points > worth:
                return True
        return bool(self.marked_on_another_version)

    @property
    def marked_on_another_version(self) -> list[str]:
        """The parts whose marks were given while another version counted."""
        return [
            part
            for part, each in in_force.mark_decisions(self.decisions).items()
            if part in self.current.marks
            and isinstance(each.what, Marked)
            and each.what.version != self.current.version
        ]


def settings_of(assignment: Assignment) -> dict[str, Any]:
    """Those that can change a grade, as they read back from JSON, to compare with stored ones."""
    settings = dict(assignment.exercise.settings)
    settings.pop("jobs", None)  # It only says how much runs at once.
    return dict(msgspec.json.decode(msgspec.json.encode(settings)))


def student_of(
    person: Person,
    team: Entrant,
    own: Sequence[Version],
    on_her: list[Decision],
    lateness: Lateness | None,
    url: str = "",
) -> Student:
    """What grading needs to know of her. `url` begins the link to the version that counts."""
    version = _active(own)
    if version is not None:
        team = replace(team, late=version.late, digest=version.digest)
    return Student(
        name=person.name,
        id=person.platform_id,
        team=team,
        corrections=list(in_force.corrections(on_her).values()),
        marks=in_force.marks(on_her),
        email=person.email,
        version=version.number if version else None,
        link=f"{url}/submissions/{version.id}" if version else "",
        awaits_check=any(each.is_waiting for each in own),
        lateness=lateness,
    )


def _active(own: Sequence[Version]) -> Version | None:
    return next((each for each in own if each.active), None)


def review_class(db: Connection, assignment: Assignment) -> list[Review]:
    """Team by team."""
    settings = settings_of(assignment)
    return [
        _review(db, assignment, settings, person, team)
        for team in teams.of_students(db, assignment.name)
        for person in teams.students(db, assignment.name, team.id)
    ]


def review_student(db: Connection, assignment: Assignment, person: Person) -> Review:
    team = teams.of_person(db, assignment.name, person.id)
    return _review(db, assignment, settings_of(assignment), person, team)


def _review(
    db: Connection, assignment: Assignment, settings: dict[str, Any], person: Person, team: Team
) -> Review:
    rubric = assignment.rubric
    own = versions.of_team(db, assignment, team.id)
    version = _active(own)
    class_is_graded = grades.graded_at(db, assignment.name) is not None
    on_her = decisions.on_person(db, assignment.name, person.id)
    lateness = late_work.charged(db, assignment, person.id, version, on_her)
    student = student_of(person, Entrant(name=team.name), own, on_her, lateness)
    current = GradeRecord(
        version=version.id if version else None,
        number=student.version,
        digest=student.team.digest,
        settings=settings,
        worth={**rubric.points, **rubric.by_hand},
        late_penalty=rubric.late_penalty,
        arrived_late=student.team.late,
        marks={part: mark for part, mark in student.marks.items() if part in rubric.by_hand},
        corrections=list(student.corrections),
        lateness=lateness,
    )
    graded = grades.graded_shares(db, version.id) if version else None
    lacking = "The class has not been graded yet."
    if class_is_graded:
        lacking = _why_not_graded(assignment, settings, version, graded)
    if lacking:
        graded = None
    else:
        given = grade_student(student, _points_only(graded), rubric)
        if given is None:
            lacking = "There is no checked upload."
        else:
            lacking = given.lacking
            current = replace(
                current,
                points=given.points,
                late=given.late,
                penalty=given.penalty,
                correction=given.correction,
                total=given.total,
            )

    inherited = grades.from_format_1(db, assignment.name, person.id)
    if inherited and (class_is_graded or any(_changes_since_format_1(inherited, current, on_her))):
        inherited = None
    grade = in_force.published_grade(on_her)
    published = None if grade is None else grades.by_id(db, grade)
    return Review(
        person=person,
        team=team,
        versions=own,
        decisions=on_her,
        by_hand=rubric.by_hand,
        graded=graded,
        current=current,
        lacking=lacking,
        inherited=inherited,
        published=published,
        changes=_changes(published, current, on_her) if published else [],
    )


def _why_not_graded(
    assignment: Assignment,
    settings: dict[str, Any],
    version: Version | None,
    graded: GradedShares | None,
) -> str:
    if version is None:
        return ""
    if graded is None:
        return f"Version {version.number} has not been graded yet."
    if graded.settings != settings:
        return "The settings have changed since the last grading."
    if not assignment.rubric.points.keys() <= graded.shares.keys():
        return "The rubric has gained a part since the last grading."
    return ""


def _points_only(graded: GradedShares | None) -> Assessment | None:
    if graded is None:
        return None
    scores = {part: Score(share, "") for part, share in graded.shares.items()}
    return Assessment(scores, graded.withheld)


def _changes(published: StoredGrade, new: GradeRecord, on_her: list[Decision]) -> list[str]:
    if published.record is not None:
        changes = list(_differences(published.record, new))
    elif new.total is None:
        changes = list(_changes_since_format_1(published, new, on_her))
    else:
        return ["It was published by an earlier release, and has been graded again since."]
    if not changes and new.points and new.total != published.total:
        changes.append("The last grading has given another result.")
    return changes


def _differences(old: GradeRecord, new: GradeRecord) -> Iterator[str]:
    if old.version != new.version and old.number == new.number:  # As after a move to another team.
        yield f"It is for {_named(old.number)}, and now another upload of that number counts."
    elif old.version != new.version:
        yield f"It is for {_named(old.number)}, and now {_named(new.number)} counts."
    elif old.arrived_late != new.arrived_late:
        yield f"The version now counts as {'late' if new.arrived_late else 'punctual'}."
    elif old.lateness != new.lateness:
        yield (
            f"The version is now {new.lateness.text}."
            if new.lateness
            else "Its days of lateness no longer count."
        )
    if old.settings != new.settings:
        changed = ", ".join(_changed_keys(old.settings, new.settings))
        yield f"These settings have changed: {changed}."
    if (old.worth, old.late_penalty) != (new.worth, new.late_penalty):
        yield "The rubric has changed."
    for part, points in new.points.items():
        if part in old.points and points != old.points[part]:
            yield f"The points for '{part}' were {old.points[part]:g}, and are {points:g} now."
    for part in _changed_keys(old.marks, new.marks):
        if part in new.worth:  # Otherwise the part has left the rubric, and its mark is kept.
            yield f"The mark for '{part}' has changed."
    if old.corrections != new.corrections:
        yield "The corrections have changed."


def _changes_since_format_1(
    old: StoredGrade, new: GradeRecord, on_her: list[Decision]
) -> Iterator[str]:
    if old.version != new.version:
        yield f"Since the course was upgraded, {_named(new.number)} has come to count."
    # Decisions without a decider came with the upgrade, and the grade has them already.
    bearing = (Extended, Marked, Corrected, Withdrew)
    if any(each.decider is not None and isinstance(each.what, bearing) for each in on_her):
        yield "An extension, a mark or a correction has been given since."


def _changed_keys(old: Mapping[str, object], new: Mapping[str, object]) -> list[str]:
    return sorted(key for key in old.keys() | new.keys() if old.get(key) != new.get(key))


def _named(number: int | None) -> str:
    return "no version" if number is None else f"version {number}"


def fingerprint(reviews: Iterable[Review]) -> str:
    """A form carries this, so that what is published is what its page showed."""
    shown = [(each.person.id, each.current, each.total) for each in reviews if each.can_publish]
    return hashlib.sha256(msgspec.json.encode(shown)).hexdigest()[:16]
