"""The secrets by which people are known: a personal link's token, and a browser's session."""

import hashlib
import secrets
from sqlite3 import Connection
from typing import NamedTuple

from gamehall.course.queries import people
from gamehall.course.queries.people import Person

SESSION_TIME = 180 * 86_400
_SESSIONS_KEPT = 20  # For one person.


class Invitation(NamedTuple):
    name: str
    email: str
    token: str


def new_secret() -> str:
    return secrets.token_hex(20)  # Mail programs cut a link that ends in punctuation.


def hashed(secret: str) -> bytes:
    """A secret has 160 random bits, so a quick hash without salt is enough."""
    return hashlib.sha256(secret.encode(errors="replace")).digest()


def tag_of(db: Connection, person: int) -> str:
    """It tells one of her links from the next, and gives nothing of either away."""
    return hashlib.sha256(people.token_hash(db, person)).hexdigest()[:12]


def renew(db: Connection, person: Person) -> Invitation:
    """The old link stops working, and every browser is signed out."""
    token = new_secret()
    people.replace_token(db, person.id, hashed(token))
    return Invitation(person.name, person.email, token)


def sign_in(db: Connection, person: int, now: float) -> str:
    """Returns the secret of a new session."""
    secret = new_secret()
    people.add_session(db, hashed(secret), person, now + SESSION_TIME, keep=_SESSIONS_KEPT)
    return secret
