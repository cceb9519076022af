"""Running a query, and giving its rows a type."""

import sqlite3
from typing import TypeVar

import msgspec

R = TypeVar("R", bound=msgspec.Struct)


def select(db: sqlite3.Connection, kind: type[R], query: str, **values: object) -> list[R]:
    """Each field of `kind` is filled from the column of its name."""
    cursor = db.execute(query, values)
    columns = [column[0] for column in cursor.description]
    rows = [dict(zip(columns, row, strict=True)) for row in cursor]
    # SQLite has 0 and 1 for false and true, which only a lax conversion takes.
    return [msgspec.convert(row, kind, strict=False) for row in rows]


def select_one(db: sqlite3.Connection, kind: type[R], query: str, **values: object) -> R | None:
    rows = select(db, kind, query, **values)
    return rows[0] if rows else None


def count(db: sqlite3.Connection, query: str, **values: object) -> int:
    """For a query whose result is one whole number."""
    return int(db.execute(query, values).fetchone()[0])


def insert(db: sqlite3.Connection, table: str, **columns: object) -> int:
    """Returns the id of the new row."""
    names = ", ".join(columns)
    places = ", ".join(f":{name}" for name in columns)
    row_id = db.execute(f"INSERT INTO {table} ({names}) VALUES ({places})", columns).lastrowid
    assert row_id is not None
    return row_id
