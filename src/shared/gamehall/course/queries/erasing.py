"""The only queries that remove what a course has stored. They serve `gamehall forget`.

The rows of a person and of her versions stay, with nothing of her in them. Other rows refer to
their ids, which SQLite would otherwise give out again.
"""

from collections.abc import Iterable
from sqlite3 import Connection

from gamehall.course.queries import lti
from gamehall.course.queries.rows import count

FORGOTTEN = "(forgotten)"  # In place of her name.
_FORGOTTEN_IDS = f"SELECT id FROM people WHERE name = '{FORGOTTEN}' AND role = 'left'"
_HERS_ALONE = f"""name NOT NULL AND id IN (SELECT team FROM members WHERE person = :person)
    AND id NOT IN (
        SELECT team FROM members WHERE person != :person AND person NOT IN ({_FORGOTTEN_IDS})
    )"""


def is_forgotten(db: Connection, person: int) -> bool:
    return count(db, f"SELECT :person IN ({_FORGOTTEN_IDS})", person=person) > 0


def versions_of(db: Connection, person: int) -> dict[int, bool]:
    """Those that she has handed in or shared, each with whether somebody else has it too."""
    query = f"""SELECT id, EXISTS (
            SELECT 1 FROM (
                SELECT person FROM owners WHERE version = versions.id
                UNION SELECT person FROM members
                    WHERE team = versions.team AND assignment = versions.assignment
            ) WHERE person != :person AND person NOT IN ({_FORGOTTEN_IDS})
        ) FROM versions WHERE digest != '' AND (
            id IN (SELECT version FROM owners WHERE person = :person)
            OR (assignment, team) IN (SELECT assignment, team FROM members WHERE person = :person)
        )"""
    return {version: bool(shared) for version, shared in db.execute(query, {"person": person})}


def erase_version(db: Connection, version: int) -> None:
    matches = "SELECT id FROM matches WHERE side1 = :version OR side2 = :version"
    statements = [
        """UPDATE versions SET file_name = 'removed', size = 0, digest = '', status = 'set aside',
            delay = '', faults = '[]', checked_points = NULL, points = NULL, chosen = NULL,
            active = 0, candidate = 0, check_again = 0, placing = NULL WHERE id = :version""",
        "UPDATE contents SET content = x'' WHERE version = :version",
        "DELETE FROM reports WHERE version = :version",
        """DELETE FROM assessments WHERE version = :version
            AND id NOT IN (SELECT assessment FROM grades WHERE assessment NOT NULL)""",
        "DELETE FROM ratings WHERE version = :version",
        "DELETE FROM history WHERE version = :version",
        f"DELETE FROM replays WHERE match IN ({matches})",
        f"DELETE FROM matches WHERE id IN ({matches})",
        "UPDATE jobs SET done = 1 WHERE side1 = :version OR side2 = :version",
        """UPDATE final_matches SET replay = NULL WHERE EXISTS (
            SELECT 1 FROM finalists WHERE job = final_matches.job AND version = :version
                AND instr(outcome, '"' || place || '"')
        )""",
    ]
    for statement in statements:
        db.execute(statement, {"version": version})


def erase_person(db: Connection, person: int, token: bytes) -> None:
    """What she decided as a member of staff stays, without her name."""
    statements = [
        """UPDATE jobs SET note = 'Staff have cancelled it.' WHERE outcome = 'cancelled'
            AND note = (SELECT name FROM people WHERE id = :person) || ' has cancelled it.'""",
        f"""UPDATE people SET name = '{FORGOTTEN}', email = '', platform_id = '', role = 'left',
            token = :token WHERE id = :person""",
        "DELETE FROM sessions WHERE person = :person OR viewing = :person",
        "DELETE FROM grades WHERE person = :person",
        "DELETE FROM slip_days WHERE person = :person",
        # A team's extension and its choice follow from those of its members, so they may be hers.
        """DELETE FROM decisions WHERE person = :person AND what NOT LIKE '{"kind":"extension"%'
            AND what NOT LIKE '{"kind":"choice"%'""",
        """UPDATE decisions SET reason = ''
            WHERE person = :person OR (decider = :person AND what LIKE '{"kind":"choice"%')""",
        "UPDATE teams SET alias = NULL WHERE owner = :person",
        f"UPDATE teams SET name = '{FORGOTTEN} ' || id, alias = NULL WHERE {_HERS_ALONE}",
    ]
    for statement in statements:
        db.execute(statement, {"person": person, "token": token})
    lti.forget(db, person)


def own_team_names(db: Connection, person: int) -> list[str]:
    """Of her teams that have nobody else. Such a team may be named after her."""
    query = f"SELECT name FROM teams WHERE {_HERS_ALONE}"
    return [name for (name,) in db.execute(query, {"person": person})]


def rename_in_records(records: Connection, names: Iterable[str]) -> None:
    """In the records of a grading's matches."""
    # Only Isola's records have a table of totals by name.
    has_totals = count(records, "SELECT count(*) FROM sqlite_master WHERE name = 'players'")
    for name in names:
        for column in ("player1", "player2"):
            query = f"UPDATE matches SET {column} = ? WHERE {column} = ?"
            records.execute(query, (FORGOTTEN, name))
        if has_totals:
            records.execute("DELETE FROM players WHERE name = ?", (name,))


def scrub(db: Connection) -> None:
    """What was deleted is still in the file's free pages and in its log, until this has run."""
    db.execute("VACUUM")
    db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
