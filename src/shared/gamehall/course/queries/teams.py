"""Teams, their members and their extensions. Whoever works alone is a team of one."""

from sqlite3 import Connection

from msgspec import Struct

from gamehall.course.queries.people import Person
from gamehall.course.queries.rows import insert, select, select_one


class Team(Struct, frozen=True):
    id: int
    name: str  # For a team of one, its member's.
    alias: str  # What classmates see on the ladder.


def by_id(db: Connection, team: int) -> Team | None:
    return select_one(db, Team, "SELECT * FROM named_teams WHERE id = :id", id=team)


def of_students(db: Connection) -> list[Team]:
    return select(db, Team, "SELECT * FROM named_teams WHERE graded ORDER BY name")


def members(db: Connection, team: int) -> list[Person]:
    """Also those who have left."""
    return select(db, Person, "SELECT * FROM people WHERE team = :team ORDER BY id", team=team)


def given_names(db: Connection) -> dict[int, str]:
    """By id, the names that class lists have given to teams."""
    return dict(db.execute("SELECT id, name FROM teams WHERE name NOT NULL"))


def add(db: Connection, name: str | None) -> int:
    return insert(db, "teams", name=name)


def merge(db: Connection, old: int, new: int) -> None:
    """The team `old` is deleted, and `new` gets what it had."""
    for table in ("versions", "extensions", "orders", "grades"):
        db.execute(f"UPDATE OR IGNORE {table} SET team = ? WHERE team = ?", (new, old))
    db.execute("DELETE FROM teams WHERE id = ?", (old,))


def other_aliases(db: Connection, team: int) -> list[str]:
    rows = db.execute("SELECT alias FROM teams WHERE id != ? AND alias NOT NULL", (team,))
    return [alias for (alias,) in rows]


def set_alias(db: Connection, team: int, alias: str) -> None:
    db.execute("UPDATE teams SET alias = ? WHERE id = ?", (alias, team))


def extension(db: Connection, assignment: str, team: int) -> float | None:
    query = "SELECT deadline FROM extensions WHERE assignment = ? AND team = ?"
    row = db.execute(query, (assignment, team)).fetchone()
    return None if row is None else float(row[0])


def extensions(db: Connection, assignment: str) -> dict[int, float]:
    """By team."""
    query = "SELECT team, deadline FROM extensions WHERE assignment = ?"
    return dict(db.execute(query, (assignment,)))


def set_extension(db: Connection, assignment: str, team: int, deadline: float | None) -> None:
    db.execute("DELETE FROM extensions WHERE assignment = ? AND team = ?", (assignment, team))
    if deadline is not None:
        insert(db, "extensions", assignment=assignment, team=team, deadline=deadline)


def of_person(db: Connection, assignment: str, person: int) -> Team:
    query = "SELECT * FROM named_teams WHERE id = (SELECT team FROM people WHERE id = :person)"
    (found,) = select(db, Team, query, person=person)
    return found
