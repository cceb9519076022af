"""A student's own pages: her assignments, her versions and her grade."""

import sqlite3
from typing import Any
from urllib.parse import quote

from starlette.responses import HTMLResponse, Response

from gamehall.course.ladder import PLACING_MATCHES
from gamehall.course.settings import Homework
from gamehall.course.site import matches
from gamehall.course.site.uploads import report_on
from gamehall.course.site.visits import Visit, go_to
from gamehall.course.store import Refusal, Row
from gamehall.course.versions import IN_QUEUE, WITH_DEADLINE, require_open, settle_active
from gamehall.grading.assignment import Assessment

# For a page that `grade` has made, which has its style within it.
PLAIN_PAGE = {"content-security-policy": "default-src 'none'; style-src 'unsafe-inline'; sandbox"}
_RECENT_MATCHES = 8
_CHART_POINTS = 200


async def home(visit: Visit) -> Response:
    query = f"{WITH_DEADLINE} WHERE assignment = ? AND team = ? AND active"
    active = {
        name: visit.store.row(query, each.deadline, name, visit.team)
        for name, each in visit.course.homeworks.items()
    }
    return visit.page("home.html", active=active, members=members_of(visit, visit.team))


async def homework(visit: Visit) -> Response:
    return team_page(visit, "homework.html", visit.team)


def team_page(visit: Visit, template: str, team: int, /, **values: Any) -> Response:
    homework, store = visit.homework, visit.store
    own = (homework.name, team)
    query = f"{WITH_DEADLINE} WHERE assignment = ? AND team = ? ORDER BY id DESC"
    versions = store.rows(query, homework.deadline, *own)
    active = next((each for each in versions if each["active"]), None)
    found = active and report_on(visit, active)[1]
    history = store.rows(
        "SELECT number, elo, margin, time FROM versions JOIN history ON version = id "
        "WHERE assignment = ? AND team = ? ORDER BY time",
        *own,
    )
    query = "SELECT total, shown FROM grades WHERE assignment = ? AND team = ?"
    return visit.page(
        template,
        homework=homework,
        deadline=visit.deadline(homework, team),
        versions=versions,
        active=active,
        found=found,
        ahead=_ahead_of(visit, versions[0]) if versions else 0,
        next_level=found and _next_level(homework, active, found),
        placed=PLACING_MATCHES,
        history=history[:: -(len(history) // _CHART_POINTS + 1)][::-1],
        matches=matches.of_team(visit, team, limit=_RECENT_MATCHES),
        challenges=matches.open_challenges(visit, team),
        grade=store.row(query, *own),
        **values,
    )


async def version(visit: Visit) -> Response:
    version, homework = visit.version()
    build, found = report_on(visit, version)
    return visit.page(
        "version.html",
        homework=homework,
        version=version,
        author=visit.store.row("SELECT name FROM people WHERE id = ?", version["author"])[0],
        ahead=_ahead_of(visit, version),
        build=build,
        found=found,
    )


async def download(visit: Visit) -> Response:
    version, _ = visit.version()
    (content,) = visit.store.row("SELECT content FROM contents WHERE version = ?", version["id"])
    return attachment(version["file_name"], content)


async def activate(visit: Visit) -> Response:
    version, homework = visit.version()
    if version["status"] not in ("passed", "failed"):
        raise Refusal(409, "This version has not been checked yet.")

    def choose(db: sqlite3.Connection) -> None:
        if not visit.is_staff:
            require_open(db, visit.course, homework, version["team"], visit.arrived)
        db.execute("UPDATE versions SET chosen = ? WHERE id = ?", (visit.arrived, version["id"]))
        settle_active(db, homework.name, version["team"])

    await visit.store.write(choose)
    return go_to(f"/submissions/{version['id']}")


async def feedback(visit: Visit) -> Response:
    query = "SELECT page FROM grades WHERE assignment = ? AND team = ? AND shown"
    if (row := visit.store.row(query, visit.homework.name, visit.team)) is None:
        raise Refusal(404, "Staff have published no grade for you yet.")
    return HTMLResponse(row["page"], headers=PLAIN_PAGE)


def members_of(visit: Visit, team: int) -> list[Row]:
    return visit.store.rows("SELECT * FROM people WHERE team = ? AND role != 'left'", team)


def attachment(name: str, content: bytes) -> Response:
    disposition = {"content-disposition": f"attachment; filename*=UTF-8''{quote(name)}"}
    return Response(content, media_type="application/octet-stream", headers=disposition)


def _ahead_of(visit: Visit, version: Row) -> int:
    query = f"""SELECT count(DISTINCT team) FROM versions
        WHERE assignment = ? AND {IN_QUEUE} AND id < ? AND team != ?"""
    return int(visit.store.row(query, version["assignment"], version["id"], version["team"])[0])


def _next_level(homework: Homework, active: Row, found: Assessment) -> str | None:
    """By the matches for points, or by the rating until those have been played."""
    for level, elo in homework.levels.items():
        by_rating = active["elo"] is not None and active["elo"] - active["margin"] > elo
        if not (found.scores[level].share if level in found.scores else by_rating):
            return level
    return None
