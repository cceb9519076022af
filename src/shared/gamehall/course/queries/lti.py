"""What ties a course to a learning platform: its context, accounts, columns and sent scores."""

from sqlite3 import Connection

from msgspec import Struct, structs

from gamehall.course.queries.rows import insert, select, select_one


class Context(Struct, frozen=True):
    """The platform's course to which ours is bound."""

    issuer: str
    deployment: str
    id: str
    title: str
    members_url: str
    decider: int
    time: float


class Account(Struct, frozen=True):
    """Who one of our people is on the platform."""

    person: int
    issuer: str
    subject: str | None  # `None` once staff have separated the two, which no address undoes.
    how: str
    time: float


class Column(Struct, frozen=True):
    """Where an assignment's grades go in the platform's gradebook. LTI calls it a line item."""

    assignment: str
    url: str
    title: str


class Publication(Struct, frozen=True):
    """The last decision to publish or hide a student's grade, and how far it has got."""

    id: int
    assignment: str
    person: int
    name: str
    grade: int | None  # `None` if it is hidden.
    subject: str | None
    url: str | None  # Of the column.
    was_tried: bool  # Whether any score of hers may have reached that column.
    is_sent: bool


def context(db: Connection, issuer: str, deployment: str) -> Context | None:
    """A context's id means something only within its deployment."""
    query = "SELECT * FROM lti_context WHERE issuer = :issuer AND deployment = :deployment"
    return select_one(db, Context, query, issuer=issuer, deployment=deployment)


def bind(db: Connection, bound: Context) -> None:
    """Another issuer may give the same subjects to other people, so its accounts go."""
    unbind(db)
    db.execute("DELETE FROM lti_accounts WHERE issuer != ?", (bound.issuer,))
    insert(db, "lti_context", **structs.asdict(bound))


def unbind(db: Connection) -> None:
    db.execute("DELETE FROM lti_context")
    db.execute("DELETE FROM lti_columns")


def update_context(db: Connection, title: str, members_url: str) -> None:
    db.execute("UPDATE lti_context SET title = ?, members_url = ?", (title, members_url))


def accounts(db: Connection) -> list[Account]:
    return select(db, Account, "SELECT * FROM lti_accounts ORDER BY time DESC")


def account_of(db: Connection, person: int) -> Account | None:
    query = "SELECT * FROM lti_accounts WHERE person = :person"
    return select_one(db, Account, query, person=person)


def account_with(db: Connection, issuer: str, subject: str) -> Account | None:
    query = "SELECT * FROM lti_accounts WHERE issuer = :issuer AND subject = :subject"
    return select_one(db, Account, query, issuer=issuer, subject=subject)


def set_account(db: Connection, account: Account) -> None:
    """What was sent went to her earlier account, so it counts as unsent again."""
    forget(db, account.person)
    insert(db, "lti_accounts", **structs.asdict(account))


def forget(db: Connection, person: int) -> None:
    """Remove all that these tables say about her."""
    db.execute("DELETE FROM lti_accounts WHERE person = ?", (person,))
    db.execute("DELETE FROM lti_scores WHERE person = ?", (person,))


def columns(db: Connection) -> list[Column]:
    return select(db, Column, "SELECT * FROM lti_columns")


def set_column(db: Connection, column: Column) -> None:
    """It takes the place of any with the same assignment or address."""
    db.execute(
        "INSERT OR REPLACE INTO lti_columns (assignment, url, title) VALUES (?, ?, ?)",
        (column.assignment, column.url, column.title),
    )


def remove_column(db: Connection, assignment: str) -> None:
    db.execute("DELETE FROM lti_columns WHERE assignment = ?", (assignment,))


def publications(db: Connection, assignment: str, person: int | None = None) -> list[Publication]:
    """Those of all students, or of one."""
    whose = "" if person is None else "AND person = :person"
    query = f"""SELECT decisions.id, decisions.assignment, decisions.person, people.name,
            json_extract(what, '$.grade') AS grade, subject, lti_columns.url,
            lti_scores.person NOT NULL AS was_tried, publication IS decisions.id AS is_sent
        FROM decisions
        JOIN people ON people.id = decisions.person AND role = 'student'
        LEFT JOIN lti_accounts ON lti_accounts.person = decisions.person
        LEFT JOIN lti_columns ON lti_columns.assignment = decisions.assignment
        LEFT JOIN lti_scores
            ON lti_scores.person = decisions.person AND lti_scores.url = lti_columns.url
        WHERE decisions.id IN (
            SELECT max(id) FROM decisions
            WHERE assignment = :assignment {whose} AND json_extract(what, '$.kind') = 'publication'
            GROUP BY person
        )
        ORDER BY decisions.id"""
    return select(db, Publication, query, assignment=assignment, person=person)


def begin_score(db: Connection, publication: Publication) -> None:
    db.execute(
        "INSERT OR REPLACE INTO lti_scores (person, url, publication) VALUES (?, ?, NULL)",
        (publication.person, publication.url),
    )


def mark_unsent(db: Connection, assignment: str) -> None:
    """The rows stay, so that a hidden grade is cleared again too."""
    db.execute(
        """UPDATE lti_scores SET publication = NULL
        WHERE url = (SELECT url FROM lti_columns WHERE assignment = ?)""",
        (assignment,),
    )


def finish_score(db: Connection, publication: Publication) -> None:
    db.execute(
        "UPDATE lti_scores SET publication = ? WHERE person = ? AND url = ?",
        (publication.id, publication.person, publication.url),
    )
