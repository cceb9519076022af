"""What staff have told the class, and what the site has told it about changed rules."""

from sqlite3 import Connection

from msgspec import Struct

from gamehall.course.queries.rows import count, insert, select

MOST_SHOWN = 100  # On one page.


class Announcement(Struct, frozen=True):
    id: int
    assignment: str | None  # `None` if it is for the whole course.
    author_name: str | None  # `None` if the site wrote it.
    time: float
    text: str


def latest(db: Connection) -> list[Announcement]:
    """The newest first."""
    query = """SELECT announcements.*, people.name AS author_name
        FROM announcements LEFT JOIN people ON people.id = author
        ORDER BY announcements.id DESC LIMIT :limit"""
    return select(db, Announcement, query, limit=MOST_SHOWN)


def add(db: Connection, assignment: str | None, author: int | None, now: float, text: str) -> None:
    """A form that is sent twice adds nothing."""
    query = """SELECT count(*) FROM announcements WHERE id = (SELECT max(id) FROM announcements)
        AND assignment IS :assignment AND author = :author AND text = :text"""
    if not count(db, query, assignment=assignment, author=author, text=text):
        insert(db, "announcements", assignment=assignment, author=author, time=now, text=text)


def remove(db: Connection, announcement: int) -> None:
    db.execute("DELETE FROM announcements WHERE id = ?", (announcement,))
