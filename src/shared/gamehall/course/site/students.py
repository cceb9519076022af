"""A student's own pages: her assignments, her versions and her grade."""

from sqlite3 import Connection
from typing import Any

from starlette.responses import HTMLResponse, Response

from gamehall.contest.ladder import PLACING_MATCHES
from gamehall.course.handing_in import require_open
from gamehall.course.queries import grades, jobs, matches, people, ratings, teams, versions
from gamehall.course.queries.teams import Team
from gamehall.course.queries.versions import Version
from gamehall.course.refusal import Refusal
from gamehall.course.settings import Assignment
from gamehall.course.site.requests import PLAIN_PAGE, SiteRequest, attachment, go_to
from gamehall.grading.exercise import Assessment

_RECENT_MATCHES = 8
_CHART_POINTS = 200


async def home(request: SiteRequest) -> Response:
    store = request.store
    team = store.read(teams.by_id, request.person.team)
    active = {
        name: store.read(versions.active_of_team, assignment, request.person.team)
        for name, assignment in request.course.assignments.items()
    }
    members = store.read(teams.members, request.person.team)
    present = [each for each in members if each.role != "left"]
    return request.page("home.html", active=active, team=team, members=present)


async def assignment_page(request: SiteRequest) -> Response:
    team = request.team_in(request.assignment)
    return request.page("assignment.html", **progress(request, team))


def progress(request: SiteRequest, team: Team) -> dict[str, Any]:
    """The values for `progress.html`, which a team's members and staff both see."""
    assignment = request.assignment
    store = request.store
    own = store.read(versions.of_team, assignment, team.id)
    active = next((each for each in own if each.active), None)
    found = store.read(versions.report, active.id).assessment if active else None
    history = store.read(ratings.history, assignment.name, team.id)
    step = len(history) // _CHART_POINTS + 1
    challenges = store.read(jobs.open_challenges, assignment.name)
    return {
        "assignment": assignment,
        "team": team,
        "deadline": request.deadline(assignment, team.id),
        "versions": own,
        "active": active,
        "found": found,
        "ahead": store.read(versions.teams_ahead, own[0]) if own else 0,
        "next_level": _next_level(assignment, active, found) if active and found else None,
        "placed": PLACING_MATCHES,
        # The chart is thinned out from its end, so that it always has the newest rating.
        "history": list(reversed(history[::-step])),
        "matches": store.read(matches.of_team, assignment.name, team.id, limit=_RECENT_MATCHES),
        "challenges": [each for each in challenges if each.team == team.id],
        "grade": store.read(grades.of_team, assignment.name, team.id),
    }


async def version_page(request: SiteRequest) -> Response:
    version, assignment = request.version()
    report = request.store.read(versions.report, version.id)
    author = request.store.read(people.by_id, version.author)
    return request.page(
        "version.html",
        assignment=assignment,
        version=version,
        author=author.name if author else "",
        ahead=request.store.read(versions.teams_ahead, version),
        build=report.build_output,
        found=report.assessment,
    )


async def download(request: SiteRequest) -> Response:
    version, _ = request.version()
    name, content = request.store.read(versions.file_of, version.id)
    return attachment(name, content)


async def activate(request: SiteRequest) -> Response:
    version, assignment = request.version()
    if version.is_waiting:
        raise Refusal(409, "This version has not been checked yet.")

    def choose(db: Connection) -> None:
        if not request.is_staff:
            require_open(db, request.course, assignment, version.team, request.arrived)
        versions.set_chosen(db, version.id, request.arrived)
        versions.settle_active(db, assignment.name, version.team)

    await request.store.write(choose)
    return go_to(f"/submissions/{version.id}")


async def feedback(request: SiteRequest) -> Response:
    assignment = request.assignment
    team = request.team_in(assignment)
    page = request.store.read(grades.published_page, assignment.name, team.id)
    if page is None:
        raise Refusal(404, "Staff have published no grade for you yet.")
    return HTMLResponse(page, headers=PLAIN_PAGE)


def _next_level(assignment: Assignment, active: Version, found: Assessment) -> str | None:
    """The weakest level that is not beaten. Until its matches are played, the rating decides."""
    for level, elo in assignment.levels.items():
        if level in found.scores:
            is_beaten = found.scores[level].share > 0
        else:
            is_beaten = active.elo is not None and active.elo - (active.margin or 0) > elo
        if not is_beaten:
            return level
    return None
