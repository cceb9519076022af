"""The slip days that each student has spent on each assignment. `counting.settle` keeps them."""

from sqlite3 import Connection


def spent_by(db: Connection, person: int) -> dict[str, int]:
    """By assignment."""
    return dict(db.execute("SELECT assignment, spent FROM slip_days WHERE person = ?", (person,)))


def set_spent(db: Connection, person: int, assignment: str, spent: int) -> None:
    query = "INSERT OR REPLACE INTO slip_days (person, assignment, spent) VALUES (?, ?, ?)"
    db.execute(query, (person, assignment, spent))
