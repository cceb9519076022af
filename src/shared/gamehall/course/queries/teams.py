"""Teams, and their members and extensions in each assignment.

Whoever works alone is a team of one.
"""

import secrets
from sqlite3 import Connection

from msgspec import Struct

from gamehall.course.queries.people import Person
from gamehall.course.queries.rows import insert, select, select_one


class Team(Struct, frozen=True):
    id: int
    name: str  # For a team of one, its member's.
    alias: str  # What classmates see on the ladder.
    owner: int | None  # The person whose team of one it is.


def by_id(db: Connection, team: int) -> Team | None:
    return select_one(db, Team, "SELECT * FROM named_teams WHERE id = :id", id=team)


def of_students(db: Connection, assignment: str) -> list[Team]:
    query = """SELECT * FROM named_teams WHERE id IN (
        SELECT members.team FROM members JOIN people ON people.id = person
        WHERE assignment = :assignment AND role = 'student'
    ) ORDER BY name, id"""
    return select(db, Team, query, assignment=assignment)


def of_person(db: Connection, assignment: str, person: int) -> Team:
    query = """SELECT named_teams.* FROM members JOIN named_teams ON id = team
        WHERE assignment = :assignment AND person = :person"""
    (found,) = select(db, Team, query, assignment=assignment, person=person)
    return found


def id_of_person(db: Connection, assignment: str, person: int) -> int | None:
    query = "SELECT team FROM members WHERE assignment = ? AND person = ?"
    row = db.execute(query, (assignment, person)).fetchone()
    return None if row is None else int(row[0])


def members(db: Connection, assignment: str, team: int) -> list[Person]:
    """Also staff, and those who have left."""
    query = """SELECT people.* FROM members JOIN people ON id = person
        WHERE assignment = :assignment AND members.team = :team ORDER BY id"""
    return select(db, Person, query, assignment=assignment, team=team)


def students(db: Connection, assignment: str, team: int) -> list[Person]:
    return [each for each in members(db, assignment, team) if each.role == "student"]


def memberships(db: Connection, assignment: str) -> dict[int, int]:
    """Each person's team."""
    return dict(db.execute("SELECT person, team FROM members WHERE assignment = ?", (assignment,)))


def set_member(db: Connection, assignment: str, person: int, team: int) -> None:
    query = "INSERT OR REPLACE INTO members (assignment, person, team) VALUES (?, ?, ?)"
    db.execute(query, (assignment, person, team))


def add_default_members(db: Connection, assignment: str) -> None:
    """Whoever has no team in this assignment yet gets her default team."""
    query = (
        "INSERT OR IGNORE INTO members (assignment, person, team) SELECT ?, id, team FROM people"
    )
    db.execute(query, (assignment,))


def given_names(db: Connection) -> dict[int, str]:
    """By id, the names that staff have given to teams."""
    return dict(db.execute("SELECT id, name FROM teams WHERE name NOT NULL"))


def add_named(db: Connection, name: str) -> int:
    return insert(db, "teams", name=name, number=_unused_number(db))


def own_team(db: Connection, person: int) -> int:
    """The team in which she works alone. It is made when it is first needed."""
    row = db.execute("SELECT id FROM teams WHERE owner = ?", (person,)).fetchone()
    if row is None:
        return insert(db, "teams", owner=person, number=_unused_number(db))
    return int(row[0])


def _unused_number(db: Connection) -> int:
    """For its first name on the ladder. Numbers in the class list's order would tell who it is."""
    while True:
        number = 100_000 + secrets.randbelow(900_000)
        if db.execute("SELECT 1 FROM teams WHERE number = ?", (number,)).fetchone() is None:
            return number


def first_alias(db: Connection, team: int) -> str:
    return str(db.execute("SELECT 'bot ' || number FROM teams WHERE id = ?", (team,)).fetchone()[0])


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
