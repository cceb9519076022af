"""The grades of the last grading, each with its page of feedback."""

from collections.abc import Mapping
from sqlite3 import Connection

from msgspec import Struct

from gamehall.course.queries.rows import insert, select, select_one


class StoredGrade(Struct, frozen=True):
    total: float | None
    shown: bool


def of_team(db: Connection, assignment: str, team: int) -> StoredGrade | None:
    query = "SELECT total, shown FROM grades WHERE assignment = :assignment AND team = :team"
    return select_one(db, StoredGrade, query, assignment=assignment, team=team)


def of_class(db: Connection, assignment: str) -> list[StoredGrade]:
    query = "SELECT total, shown FROM grades WHERE assignment = :assignment"
    return select(db, StoredGrade, query, assignment=assignment)


def published_page(db: Connection, assignment: str, team: int) -> bytes | None:
    query = "SELECT page FROM grades WHERE assignment = ? AND team = ? AND shown"
    row = db.execute(query, (assignment, team)).fetchone()
    return None if row is None else bytes(row[0])


def replace_all(
    db: Connection, assignment: str, grades: Mapping[int, tuple[float | None, bytes]]
) -> None:
    """`grades` has each team's total and page. Students see none until staff publish them."""
    db.execute("DELETE FROM grades WHERE assignment = ?", (assignment,))
    for team, (total, page) in grades.items():
        insert(db, "grades", assignment=assignment, team=team, shown=False, total=total, page=page)


def set_shown(db: Connection, assignment: str, shown: bool) -> None:
    query = "UPDATE grades SET shown = ? AND total NOT NULL WHERE assignment = ?"
    db.execute(query, (shown, assignment))
