"""Who is in the course, in which team, and the secrets by which they are known."""

import hashlib
import re
import secrets
import sqlite3
import unicodedata
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from gamehall.course.class_list import Listed
from gamehall.course.store import Refusal, Row
from gamehall.course.versions import merge_versions
from gamehall.submissions.entrants import clean_name

MAX_ALIAS = 30
SESSION_TIME = 180 * 86_400
_SESSIONS_KEPT = 20  # For one person.


class Invitation(NamedTuple):
    name: str
    email: str
    token: str


def hashed(secret: str) -> bytes:
    """A secret has 160 random bits, so a quick hash without salt is enough."""
    return hashlib.sha256(secret.encode(errors="replace")).digest()


def _new_secret() -> str:
    return secrets.token_hex(20)  # Mail programs cut a link that ends in punctuation.


def enrol(db: sqlite3.Connection, people: Iterable[Listed]) -> list[Invitation]:
    """Those who are known keep their links, and take the list's name, team and role."""
    return list(_enrol(db, people))


def _enrol(db: sqlite3.Connection, people: Iterable[Listed]) -> Iterator[Invitation]:
    rows = db.execute("SELECT * FROM people").fetchall()
    known = {key: row for row in rows for key in (row["email"].casefold(), row["platform_id"])}
    known.pop("", None)
    for name, email, platform_id, team, role in people:
        if (old := known.get(platform_id) or known.get(email.casefold())) is None:
            token = _new_secret()
            values = (name, email, platform_id, role or "student", _team(db, team), hashed(token))
            db.execute("INSERT INTO people VALUES (NULL, ?, ?, ?, ?, ?, ?)", values)
            yield Invitation(name, email, token)
            continue
        db.execute(
            "UPDATE people SET name = ?, email = ?, platform_id = ?, role = ? WHERE id = ?",
            (
                *(name, email or old["email"], platform_id or old["platform_id"]),
                *(role or old["role"], old["id"]),
            ),
        )
        if team is not None:
            _move(db, old, team)


def _team(db: sqlite3.Connection, name: str | None) -> int:
    for row in db.execute("SELECT * FROM teams WHERE name NOT NULL").fetchall() if name else ():
        if name and row["name"].casefold() == name.casefold():
            return int(row["id"])
    return int(db.execute("INSERT INTO teams (name) VALUES (?)", (name or None,)).lastrowid or 0)


def _move(db: sqlite3.Connection, person: Row, name: str) -> None:
    """Uploads stay with their team. Its last member takes them along."""
    old = person["team"]
    (was,) = db.execute("SELECT name FROM teams WHERE id = ?", (old,)).fetchone()
    if (was or "").casefold() == name.casefold():
        return
    db.execute("UPDATE people SET team = ? WHERE id = ?", (new := _team(db, name), person["id"]))
    if db.execute("SELECT 1 FROM people WHERE team = ?", (old,)).fetchone() is None:
        for table in ("versions", "extensions", "orders", "grades"):
            db.execute(f"UPDATE OR IGNORE {table} SET team = ? WHERE team = ?", (new, old))
        db.execute("DELETE FROM teams WHERE id = ?", (old,))
        merge_versions(db, new)


def renew(db: sqlite3.Connection, person: Row) -> Invitation:
    """The old link stops working, and every browser is signed out."""
    token = _new_secret()
    db.execute("UPDATE people SET token = ? WHERE id = ?", (hashed(token), person["id"]))
    db.execute("DELETE FROM sessions WHERE person = ?", (person["id"],))
    return Invitation(person["name"], person["email"], token)


def sign_in(db: sqlite3.Connection, person: int, now: float) -> str:
    secret = _new_secret()
    values = (hashed(secret), person, now + SESSION_TIME)
    db.execute("INSERT INTO sessions VALUES (?, ?, NULL, ?)", values)
    db.execute(
        "DELETE FROM sessions WHERE secret IN (SELECT secret FROM sessions WHERE person = ? "
        "ORDER BY expires DESC LIMIT -1 OFFSET ?)",
        (person, _SESSIONS_KEPT),
    )
    return secret


def set_alias(db: sqlite3.Connection, team: int, written: str, reserved: Collection[str]) -> None:
    def folded(name: str) -> str:
        return unicodedata.normalize("NFKC", name).casefold()

    if not 0 < len(alias := clean_name(written)) <= MAX_ALIAS:
        raise Refusal(400, f"A name has 1 to {MAX_ALIAS} characters.")
    others = db.execute("SELECT alias FROM named_teams WHERE id != ?", (team,)).fetchall()
    is_a_default = re.fullmatch(r"bot \d+", folded(alias)) and folded(alias) != f"bot {team}"
    if is_a_default or folded(alias) in {*reserved, *(folded(row["alias"]) for row in others)}:
        raise Refusal(409, f"The name '{alias}' is taken. Choose another.")
    db.execute("UPDATE teams SET alias = ? WHERE id = ?", (alias, team))
