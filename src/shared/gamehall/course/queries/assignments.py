"""What the store remembers of each assignment that `course.toml` has, or once had."""

import json
from sqlite3 import Connection

import msgspec

FROM_FORMAT_1 = "format 1"  # In place of a digest, until the file of an upgraded course is read.


class QueueState(msgspec.Struct, frozen=True):
    """The worker writes this, so that the pages can say how long a wait will be."""

    checks: list[int] = []  # The versions whose check has not begun, in their order.
    points: list[int] = []
    at_once: int = 1
    seconds: dict[str, float] = {}  # What a "check" and a version's "points" have lately taken.
    long_builds: list[int] = []  # The versions whose build has to give way to other work.


def names(db: Connection) -> list[str]:
    return [name for (name,) in db.execute("SELECT name FROM assignments ORDER BY name")]


def add(db: Connection, name: str) -> None:
    db.execute("INSERT OR IGNORE INTO assignments (name) VALUES (?)", (name,))


def points_in_force(db: Connection, name: str) -> str:
    """The rubric's points by which the points of its versions were worked out."""
    return str(db.execute("SELECT points FROM assignments WHERE name = ?", (name,)).fetchone()[0])


def set_points_in_force(db: Connection, name: str, points: str) -> None:
    db.execute("UPDATE assignments SET points = ? WHERE name = ?", (points, name))


def imported_digest(db: Connection, name: str) -> str:
    """Of the `corrections.csv` among its results, when that was last taken in."""
    query = "SELECT coalesce(imported, '') FROM assignments WHERE name = ?"
    return str(db.execute(query, (name,)).fetchone()[0])


def set_imported_digest(db: Connection, name: str, digest: str) -> None:
    db.execute("UPDATE assignments SET imported = ? WHERE name = ?", (digest, name))


def basis_of_points(db: Connection, name: str) -> str:
    """A digest of the settings under which the points of its versions were found."""
    return str(db.execute("SELECT basis FROM assignments WHERE name = ?", (name,)).fetchone()[0])


def set_basis_of_points(db: Connection, name: str, basis: str) -> None:
    db.execute("UPDATE assignments SET basis = ? WHERE name = ?", (basis, name))


def queue_state(db: Connection, name: str) -> QueueState:
    (stored,) = db.execute("SELECT queue FROM assignments WHERE name = ?", (name,)).fetchone()
    return QueueState() if stored is None else msgspec.json.decode(stored, type=QueueState)


def set_queue_state(db: Connection, name: str, state: QueueState) -> None:
    query = "UPDATE assignments SET queue = ? WHERE name = ?"
    db.execute(query, (msgspec.json.encode(state), name))


def rules_in_force(db: Connection, name: str) -> dict[str, str]:
    """As students were last told them. It is empty for an assignment that is new."""
    (rules,) = db.execute("SELECT rules FROM assignments WHERE name = ?", (name,)).fetchone()
    return dict(json.loads(rules))


def set_rules_in_force(db: Connection, name: str, rules: dict[str, str], conditions: str) -> None:
    query = "UPDATE assignments SET rules = ?, conditions = ? WHERE name = ?"
    db.execute(query, (json.dumps(rules), conditions, name))
