"""Sending published grades to the platform's gradebook.

There is no queue to lose. What is unsent follows from the publications and from the record of
what the platform has acknowledged. A kill between the two sends one score twice, which is harmless.
"""

from collections.abc import Callable
from sqlite3 import Connection
from typing import NamedTuple

import structlog

from gamehall.course.backoff import RETRY_PAUSE, Backoff, caught
from gamehall.course.lti.calls import PlatformDown, PlatformFailure
from gamehall.course.lti.joining import bound_context
from gamehall.course.lti.platform import SCORE_SCOPE, Platform, Score
from gamehall.course.queries import grades, lti
from gamehall.course.queries.lti import Publication
from gamehall.course.settings import Course
from gamehall.course.store import CourseStore
from gamehall.errors import GamehallError
from gamehall.storage.failures import StorageError

log = structlog.get_logger()

REFUSED_PAUSE = 900.0  # Seconds. A score that has been refused twice most likely needs a person.
_EVERYTHING = 0  # The key for the platform as a whole. No publication has this id.


class Progress(NamedTuple):
    """Of one assignment."""

    sent: int
    unsent: dict[str, list[Publication]]  # By the reason.

    @property
    def unsent_count(self) -> int:
        return sum(len(each) for each in self.unsent.values())


class Sender:
    def __init__(self, platform: Platform) -> None:
        self._platform = platform
        self._put_off = Backoff[int]()
        self._failures: dict[int, str] = {}  # By the id of the publication.

    def try_now(self) -> None:
        self._put_off = Backoff()

    async def send_due(self, current: Callable[[], Course], store: CourseStore) -> None:
        """One score at a time, so that a student's arrive in their order.

        It stops when `current` gives other settings, since those may name no platform.
        """
        if _EVERYTHING in self._put_off:
            return
        with caught("sending grades") as attempt:
            try:
                await self._send_all(current, store)
            except StorageError as error:
                # `caught` would let this end the site, which goes on even when its disk is full.
                raise GamehallError(str(error)) from None
        if attempt.failure is None:
            self._failures.pop(_EVERYTHING, None)
        else:
            self._failures[_EVERYTHING] = attempt.failure
            self._put_off.add(_EVERYTHING)

    async def _send_all(self, current: Callable[[], Course], store: CourseStore) -> None:
        course = current()
        due = await store.read_in_thread(_due, course)
        # A score over which the platform hangs must not keep the others waiting.
        due.sort(key=lambda each: each.id in self._failures)
        for publication in due:
            if current() is not course:
                return
            if publication.id not in self._put_off:
                await self._send(course, store, publication)

    async def _send(self, course: Course, store: CourseStore, publication: Publication) -> None:
        # This may take long, and so comes before the last look at whether the grade is published.
        await self._platform.access_token(SCORE_SCOPE)
        score = await store.write(_begin, course, publication)
        if score is None:
            return
        assert publication.url is not None
        has_failed_before = publication.id in self._failures
        try:
            await self._platform.send_score(publication.url, score)
        except PlatformFailure as failure:
            self._failures[publication.id] = str(failure)
            if isinstance(failure, PlatformDown):
                raise
            log.warning("grade not sent", person=publication.person, hint=str(failure))
            self._put_off.add(publication.id, REFUSED_PAUSE if has_failed_before else RETRY_PAUSE)
        else:
            await store.write(lti.finish_score, publication)
            self._failures.pop(publication.id, None)
            self._failures.pop(_EVERYTHING, None)

    def progress(self, db: Connection, assignment: str) -> Progress:
        publications = lti.publications(db, assignment)
        unsent: dict[str, list[Publication]] = {}
        for each in filter(_is_unsent, publications):
            unsent.setdefault(self._reason(each), []).append(each)
        sent = sum(each.is_sent and each.grade is not None for each in publications)
        return Progress(sent, unsent)

    def _reason(self, publication: Publication) -> str:
        if publication.url is None:
            return (
                "No column is known for this assignment. On the platform, let its link take "
                "grades, and open that link once as a teacher."
            )
        if publication.subject is None:
            return "No account on the platform is known. Fetch the class list, or await a launch."
        failure = self._failures.get(_EVERYTHING) or self._failures.get(publication.id)
        return f"{failure} It is tried again by itself." if failure else "Being sent now."


def _is_unsent(publication: Publication) -> bool:
    """Hiding a grade needs sending only if the platform may have it."""
    return not publication.is_sent and (publication.grade is not None or publication.was_tried)


def _due(db: Connection, course: Course) -> list[Publication]:
    if bound_context(db, course) is None:
        return []
    return [
        each
        for column in lti.columns(db)
        if column.assignment in course.assignments
        for each in lti.publications(db, column.assignment)
        if _is_unsent(each) and each.subject is not None
    ]


def _begin(db: Connection, course: Course, publication: Publication) -> Score | None:
    """`None` if anything has changed while the others were sent, such as by hiding her grade."""
    if lti.publications(db, publication.assignment, publication.person) != [publication]:
        return None
    assert publication.subject is not None
    lti.begin_score(db, publication)
    full_marks = course.assignments[publication.assignment].rubric.full_marks
    if publication.grade is None:
        return Score(publication.subject, None, full_marks, "")
    grade = grades.by_id(db, publication.grade)
    comment = f"Your feedback: {course.url}/assignments/{publication.assignment}/feedback"
    return Score(publication.subject, grade.total, grade.full_marks or full_marks, comment)
