"""People and their sessions. Tokens and sessions' secrets are stored only as hashes."""

from sqlite3 import Connection

from msgspec import Struct, field

from gamehall.course.queries.rows import insert, select, select_one


class Person(Struct, frozen=True):
    id: int
    name: str
    email: str
    platform_id: str
    role: str  # "student", "staff" or "left".
    default_team: int = field(name="team")  # In which she begins an assignment that is new.


class Session(Struct, frozen=True):
    secret: bytes
    person: int
    viewing: int | None  # The person as whom a member of staff views the site.


def everybody(db: Connection) -> list[Person]:
    return select(db, Person, "SELECT * FROM people ORDER BY id")


def by_id(db: Connection, person: int) -> Person | None:
    return select_one(db, Person, "SELECT * FROM people WHERE id = :id", id=person)


def enrolled(db: Connection, person: int | None) -> Person | None:
    """`None` also for someone who has left."""
    query = "SELECT * FROM people WHERE id = :id AND role != 'left'"
    return select_one(db, Person, query, id=person)


def with_token(db: Connection, token: bytes) -> Person | None:
    query = "SELECT * FROM people WHERE token = :token AND role != 'left'"
    return select_one(db, Person, query, token=token)


def add(
    db: Connection, *, name: str, email: str, platform_id: str, role: str, team: int, token: bytes
) -> int:
    return insert(
        db,
        "people",
        name=name,
        email=email,
        platform_id=platform_id,
        role=role,
        team=team,
        token=token,
    )


def update(db: Connection, person: Person) -> None:
    db.execute(
        "UPDATE people SET name = ?, email = ?, platform_id = ?, role = ?, team = ? WHERE id = ?",
        (
            person.name,
            person.email,
            person.platform_id,
            person.role,
            person.default_team,
            person.id,
        ),
    )


def token_hash(db: Connection, person: int) -> bytes:
    return bytes(db.execute("SELECT token FROM people WHERE id = ?", (person,)).fetchone()[0])


def replace_token(db: Connection, person: int, token: bytes) -> None:
    """This also ends all her sessions."""
    db.execute("UPDATE people SET token = ? WHERE id = ?", (token, person))
    db.execute("DELETE FROM sessions WHERE person = ?", (person,))


def session(db: Connection, secret: bytes, now: float) -> Session | None:
    query = "SELECT * FROM sessions WHERE secret = :secret AND expires > :now"
    return select_one(db, Session, query, secret=secret, now=now)


def add_session(db: Connection, secret: bytes, person: int, expires: float, *, keep: int) -> None:
    """Only her newest `keep` sessions remain."""
    insert(db, "sessions", secret=secret, person=person, expires=expires)
    db.execute(
        """DELETE FROM sessions WHERE secret IN (
            SELECT secret FROM sessions WHERE person = ? ORDER BY expires DESC LIMIT -1 OFFSET ?
        )""",
        (person, keep),
    )


def end_session(db: Connection, secret: bytes | None) -> None:
    db.execute("DELETE FROM sessions WHERE secret = ?", (secret,))


def set_viewing(db: Connection, secret: bytes | None, person: int | None) -> None:
    db.execute("UPDATE sessions SET viewing = ? WHERE secret = ?", (person, secret))
