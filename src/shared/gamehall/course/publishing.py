"""Publishing freezes a grade with its feedback. Only another publication changes what she sees."""

from collections.abc import Sequence
from sqlite3 import Connection

from gamehall.course import in_force
from gamehall.course.queries import decisions, grades, people
from gamehall.course.queries.decisions import Published, Signature
from gamehall.course.queries.grades import StoredGrade
from gamehall.course.queries.people import Person
from gamehall.course.refusal import Refusal
from gamehall.course.review import Review, fingerprint, review_class, review_student, student_of
from gamehall.course.settings import Assignment
from gamehall.grading.grades import Grade, grade_student
from gamehall.grading.results import feedback_page
from gamehall.submissions.entrants import Entrant


def published_grade(db: Connection, assignment: Assignment, person: int) -> StoredGrade | None:
    grade = in_force.published_grade(decisions.on_person(db, assignment.name, person))
    return None if grade is None else grades.by_id(db, grade)


def publish_class(
    db: Connection, assignment: Assignment, signature: Signature, *, seen: str | None = None
) -> None:
    """Every final grade that is new or has changed. `seen` is the page's `fingerprint`."""
    _publish(db, assignment, review_class(db, assignment), signature, seen)


def publish_student(
    db: Connection,
    assignment: Assignment,
    person: Person,
    signature: Signature,
    *,
    seen: str | None = None,
) -> None:
    review = review_student(db, assignment, person)
    if review.total is None:
        raise Refusal(409, f"This grade is not final, so it was not published. {review.lacking}")
    _publish(db, assignment, [review], signature, seen)


def _publish(
    db: Connection,
    assignment: Assignment,
    reviews: Sequence[Review],
    signature: Signature,
    seen: str | None,
) -> None:
    ready = [each for each in reviews if each.can_publish]
    if ready and seen is not None and seen != fingerprint(reviews):
        raise Refusal(
            409,
            "A grade has changed since that page was shown, so nothing was published. "
            "Load the page again, and look at what has changed.",
        )
    for review in ready:
        if review.inherited is not None:
            grade = review.inherited.id
        else:
            page = current_feedback(db, assignment, review)
            assert page is not None
            assessment = review.graded.id if review.graded else None
            grade = grades.add(
                db, assignment.name, review.person.id, review.current, assessment, page
            )
        what = Published(grade, review.total)
        decisions.add(db, assignment.name, [review.person.id], what, signature)


def hide(db: Connection, assignment: Assignment, person: int, signature: Signature) -> None:
    if published_grade(db, assignment, person) is not None:
        decisions.add(db, assignment.name, [person], Published(None, None), signature)


def hide_class(db: Connection, assignment: Assignment, signature: Signature) -> None:
    for person in people.everybody(db):
        hide(db, assignment, person.id, signature)


def current_feedback(db: Connection, assignment: Assignment, review: Review) -> bytes | None:
    """The page that she would get if her grade were published now."""
    if review.inherited is not None:
        return grades.page(db, review.inherited.id)
    given = _current_grade(db, assignment, review)
    return None if given is None else feedback_page(given, assignment.rubric, assignment.exercise)


def _current_grade(db: Connection, assignment: Assignment, review: Review) -> Grade | None:
    if not review.current.points:
        return None
    assessment = grades.assessment(db, review.graded.id) if review.graded else None
    team = Entrant(name=review.team.name)
    student = student_of(
        review.person, team, review.versions, review.decisions, review.current.lateness
    )
    return grade_student(student, assessment, assignment.rubric)
