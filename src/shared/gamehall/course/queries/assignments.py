"""What the store remembers of each assignment that `course.toml` has, or once had."""

from sqlite3 import Connection

FROM_FORMAT_1 = "format 1"  # In place of a digest, until the file of an upgraded course is read.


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
