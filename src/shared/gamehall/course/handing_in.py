"""Taking an upload: the deadline and the limits that it must keep."""

import hashlib
import shutil
from sqlite3 import Connection
from typing import NamedTuple

from gamehall.course import counting
from gamehall.course.queries import decisions, teams, versions
from gamehall.course.queries.decisions import Entered, Signature
from gamehall.course.refusal import Refusal
from gamehall.course.settings import MEGABYTE, Assignment, Course

HOUR = 3600
# An arrival that is earlier by more than this has a mistyped year, and would pass as punctual.
_LONGEST_TERM = 300 * 24 * HOUR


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
    _require_within_hourly_limit(course, usage)
    return _store(db, course, assignment, upload, usage, entered_by=None)


def accept_from_staff(
    db: Connection, course: Course, assignment: Assignment, upload: Upload, signature: Signature
) -> int:
    """Staff upload for a student, and say when her work reached them."""
    team = teams.of_person(db, assignment.name, upload.author).id
    if upload.arrived > signature.time:
        raise Refusal(400, f"{course.moment(upload.arrived)} has not come yet.")
    if upload.arrived < min(assignment.deadline, signature.time) - _LONGEST_TERM:
        raise Refusal(400, f"{course.moment(upload.arrived)} is long ago. Check the year.")
    closed = assignment.closing(deadline_of(db, assignment, team))
    if upload.arrived > closed:
        raise Refusal(
            403, f"It closed at {course.moment(closed)}. To take this, set an extension first."
        )
    for each in versions.of_team(db, assignment, team):
        # A browser may send the same form twice.
        if (each.arrived, each.size) == (upload.arrived, len(upload.content)) and (
            each.digest == hashlib.sha256(upload.content).hexdigest()
        ):
            return each.id
    usage = versions.usage(db, assignment.name, team, recent_since=signature.time)
    version = _store(db, course, assignment, upload, usage, entered_by=signature.decider)
    members = [each.id for each in teams.members(db, assignment.name, team)]
    what = Entered(version, usage.last_number + 1, upload.arrived)
    decisions.add(db, assignment.name, members, what, signature)
    return version


def _store(
    db: Connection,
    course: Course,
    assignment: Assignment,
    upload: Upload,
    usage: versions.Usage,
    entered_by: int | None,
) -> int:
    team = teams.of_person(db, assignment.name, upload.author).id
    _require_room(course, usage, len(upload.content))
    version = versions.add(
        db,
        assignment=assignment.name,
        team=team,
        number=usage.last_number + 1,
        author=upload.author,
        arrived=upload.arrived,
        file_name=upload.file_name,
        digest=hashlib.sha256(upload.content).hexdigest(),
        content=upload.content,
        entered_by=entered_by,
    )
    if upload.arrived > assignment.deadline:  # Its receipt says what its lateness costs.
        counting.settle(db, assignment, team)
    return version


def _require_within_hourly_limit(course: Course, usage: versions.Usage) -> None:
    if usage.oldest_recent is not None and usage.recent >= course.limits.uploads_per_hour:
        raise Refusal(
            429,
            f"You have made {usage.recent} uploads within an hour, which is the limit. "
            f"The next is taken from {course.moment(usage.oldest_recent + HOUR)}.",
        )


def _require_room(course: Course, usage: versions.Usage, size: int) -> None:
    limits = course.limits
    if usage.size + size > limits.disk * MEGABYTE:
        raise Refusal(
            413,
            f"Your uploads have {usage.size / MEGABYTE:.1f} MB, and this one would pass the limit "
            f"of {limits.disk} MB. Leave out built files and libraries, or ask staff for more.",
        )
    # An upload is written twice: to SQLite's log, and from there to the file.
    if shutil.disk_usage(course.folder).free < 2 * size + limits.keep_free * MEGABYTE:
        raise Refusal(507, "The server's disk is full, so this was not taken. Tell staff at once.")
