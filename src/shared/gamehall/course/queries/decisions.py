"""What people have decided about each student. Rows are only ever appended.

A decision on a team is stored once for each member, so it stays hers when teams change. The
structs below are stored as JSON: a field that is added later needs a default.
"""

from collections.abc import Iterable
from sqlite3 import Connection
from typing import NamedTuple

import msgspec
from msgspec import Struct

from gamehall.course.queries.rows import count, insert


class _What(Struct, frozen=True, tag_field="kind"):
    pass


class Moved(_What, frozen=True, tag="team"):
    old: str  # The teams' names, and empty for working alone.
    new: str


class Chose(_What, frozen=True, tag="choice"):
    version: int
    number: int
    holds: bool  # False takes the choice back.


class SetAside(_What, frozen=True, tag="set aside"):
    version: int
    number: int
    holds: bool  # False brings the version back.


class Extended(_What, frozen=True, tag="extension"):
    deadline: float | None  # `None` removes the extension.


class Marked(_What, frozen=True, tag="mark"):
    """Its comment is the decision's reason."""

    part: str
    points: float
    version: int | None  # The one that counted at the time.


class Corrected(_What, frozen=True, tag="correction"):
    add: float | None
    total: float | None
    late: bool | None


class Withdrew(_What, frozen=True, tag="withdrawal"):
    correction: int  # The id of that decision.


class Published(_What, frozen=True, tag="publication"):
    grade: int | None  # `None` hides her grade.
    total: float | None


class Entered(_What, frozen=True, tag="upload by staff"):
    version: int
    number: int
    arrived: float  # As staff have given it.


class Redone(_What, frozen=True, tag="redo"):
    """The version's checks and matches are thrown away, and made again."""

    version: int
    number: int


class RoleChanged(_What, frozen=True, tag="role"):
    old: str
    new: str


What = (
    Moved
    | Chose
    | SetAside
    | Extended
    | Marked
    | Corrected
    | Withdrew
    | Published
    | Entered
    | Redone
    | RoleChanged
)
_DECODER = msgspec.json.Decoder(What)


class Signature(NamedTuple):
    """Who decides, when and why."""

    decider: int | None  # `None` for a command or a file on the server.
    time: float
    reason: str = ""


class Decision(NamedTuple):
    id: int
    decider: int | None
    decider_name: str
    time: float | None  # `None` if a course of format 1 did not record it.
    reason: str
    what: What


def add(
    db: Connection, assignment: str, people: Iterable[int], what: What, signature: Signature
) -> None:
    for person in people:
        insert(
            db,
            "decisions",
            assignment=assignment,
            person=person,
            decider=signature.decider,
            time=signature.time,
            reason=signature.reason,
            what=msgspec.json.encode(what).decode(),
        )


def on_person(db: Connection, assignment: str, person: int) -> list[Decision]:
    """The oldest first."""
    query = """SELECT decisions.id, decider, coalesce(people.name, ''), time, reason, what
        FROM decisions LEFT JOIN people ON people.id = decider
        WHERE assignment = ? AND person = ? ORDER BY decisions.id"""
    return [
        Decision(number, decider, name, time, reason, _DECODER.decode(what))
        for number, decider, name, time, reason, what in db.execute(query, (assignment, person))
    ]


def last_id(db: Connection) -> int:
    """A form carries this, so that its handler can tell what was decided after it was shown."""
    return count(db, "SELECT coalesce(max(id), 0) FROM decisions")
