"""Taking an upload: the deadline and the limits that it must keep."""

import hashlib
import shutil
from sqlite3 import Connection
from typing import NamedTuple

from gamehall.course.queries import teams, versions
from gamehall.course.refusal import Refusal
from gamehall.course.settings import MEGABYTE, Assignment, Course

HOUR = 3600


class Upload(NamedTuple):
    author: int
    arrived: float
    file_name: str
    content: bytes


def deadline_of(db: Connection, assignment: Assignment, team: int) -> float:
    """The later of the class's deadline and the team's extension."""
    return max(assignment.deadline, teams.extension(db, assignment.name, team) or 0)


def require_open(
    db: Connection, course: Course, assignment: Assignment, team: int, now: float
) -> None:
    closed = assignment.closing(deadline_of(db, assignment, team))
    if now > closed:
        raise Refusal(
            403,
            f"{assignment.title} closed at {course.moment(closed)}. "
            "Staff can give you an extension.",
        )


def accept(db: Connection, course: Course, assignment: Assignment, upload: Upload) -> int:
    """Returns the id of the new version."""
    team = teams.of_person(db, assignment.name, upload.author).id
    require_open(db, course, assignment, team, upload.arrived)
    usage = versions.usage(db, assignment.name, team, recent_since=upload.arrived - HOUR)
    _require_room(course, usage, len(upload.content))
    return versions.add(
        db,
        assignment=assignment.name,
        team=team,
        number=usage.last_number + 1,
        author=upload.author,
        arrived=upload.arrived,
        file_name=upload.file_name,
        digest=hashlib.sha256(upload.content).hexdigest(),
        content=upload.content,
    )


def _require_room(course: Course, usage: versions.Usage, size: int) -> None:
    limits = course.limits
    if usage.oldest_recent is not None and usage.recent >= limits.uploads_per_hour:
        raise Refusal(
            429,
            f"You have made {usage.recent} uploads within an hour, which is the limit. "
            f"The next is taken from {course.moment(usage.oldest_recent + HOUR)}.",
        )
    if usage.size + size > limits.disk * MEGABYTE:
        raise Refusal(
            413,
            f"Your uploads have {usage.size / MEGABYTE:.1f} MB, and this one would pass the limit "
            f"of {limits.disk} MB. Leave out built files and libraries, or ask staff for more.",
        )
    # An upload is written twice: to SQLite's log, and from there to the file.
    if shutil.disk_usage(course.folder).free < 2 * size + limits.keep_free * MEGABYTE:
        raise Refusal(507, "The server's disk is full, so this was not taken. Tell staff at once.")
