"""What a running site remembers about its platform, and the task that sends its grades."""

from collections.abc import Callable
from sqlite3 import Connection
from typing import NamedTuple, NoReturn

import trio

from gamehall.course.lti.joining import bound_context, registration_in
from gamehall.course.lti.logins import Arrival, Login, SingleUse
from gamehall.course.lti.platform import Platform
from gamehall.course.lti.sending import Progress, Sender
from gamehall.course.settings import Course
from gamehall.course.store import CourseStore

_POLL = 2.0  # Seconds between two looks for unsent grades.


class _Connection(NamedTuple):
    platform: Platform
    sender: Sender


class Tool:
    def __init__(self) -> None:
        self.logins = SingleUse[Login]("state")
        self.arrivals = SingleUse[Arrival]("ticket")
        self.questions = SingleUse[tuple[int, Arrival]]("question")  # With whom it was put to.
        self._connection: _Connection | None = None

    def platform(self, course: Course) -> Platform:
        return self._connection_for(course).platform

    def sender(self, course: Course) -> Sender:
        return self._connection_for(course).sender

    def progress(self, db: Connection, course: Course, assignment: str) -> Progress | None:
        """`None` unless the course is connected to one of a platform."""
        if bound_context(db, course) is None:
            return None
        return self.sender(course).progress(db, assignment)

    def _connection_for(self, course: Course) -> _Connection:
        """When `[lti]` changes, the old keys, tokens and failures no longer hold."""
        registration = registration_in(course)
        if self._connection is None or self._connection.platform.registration != registration:
            platform = Platform(registration, course.folder)
            self._connection = _Connection(platform, Sender(platform))
        return self._connection

    async def keep_sending(self, current: Callable[[], Course], store: CourseStore) -> NoReturn:
        while True:
            course = current()
            if course.lti is not None:
                await self.sender(course).send_due(current, store)
            await trio.sleep(_POLL)
