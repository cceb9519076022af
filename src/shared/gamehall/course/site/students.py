"""A student's own pages: her assignments, her history and her grade."""

import math
from typing import Any, NamedTuple

import trio
from starlette.responses import HTMLResponse, Response

from gamehall.course import late_work
from gamehall.course.history import history_of
from gamehall.course.publishing import published_grade
from gamehall.course.queries import grades, jobs, matches, people, ratings, teams, versions
from gamehall.course.queries.grades import StoredGrade
from gamehall.course.queries.people import Person
from gamehall.course.queries.teams import Team
from gamehall.course.queries.versions import Version
from gamehall.course.refusal import Refusal
from gamehall.course.review import State, review_class
from gamehall.course.settings import Assignment
from gamehall.course.site.announcing import announced
from gamehall.course.site.requests import PLAIN_PAGE, SiteRequest, whole_number
from gamehall.course.site.task import task_of
from gamehall.course.waiting import wait_of
from gamehall.grading.exercise import Assessment

_RECENT_MATCHES = 8
_CHART_POINTS = 200


class _Summary(NamedTuple):
    assignment: Assignment
    team: Team
    members: list[Person]
    active: Version | None
    grade: StoredGrade | None
    slip_days: late_work.Budget


async def home(request: SiteRequest) -> Response:
    store = request.store
    summaries = []
    for assignment in request.assignments.values():
        team = request.team_in(assignment)
        summaries.append(
            _Summary(
                assignment=assignment,
                team=team,
                members=present_members(request, assignment, team),
                active=store.read(versions.active_of_team, assignment, team.id),
                grade=store.read(published_grade, assignment, request.person.id),
                slip_days=budget(request, team, request.person, assignment),
            )
        )
    on_ladders = {each.team.id: each.team for each in summaries if each.assignment.has_ladder}
    return request.page(
        "home.html",
        summaries=summaries,
        ladder_teams=list(on_ladders.values()),
        announcements=announced(request),
        named=_just_named(request),
        out_of_date=await _out_of_date(request) if request.is_staff else {},
    )


async def _out_of_date(request: SiteRequest) -> dict[str, int]:
    """How many published grades, by assignment. Slip days can change those of any assignment."""
    counts = {}
    for name, assignment in request.assignments.items():
        if request.store.read(grades.is_graded, name):
            reviews = await request.store.read_in_thread(review_class, assignment)
            counts[name] = sum(each.state == State.OUT_OF_DATE for each in reviews)
    return counts


def _just_named(request: SiteRequest) -> Team | None:
    """The team whose name on the ladder has just been saved."""
    team = whole_number(request.http.query_params.get("named", "0"))
    if any(request.may_see(each, team) for each in request.course.assignments.values()):
        return request.store.read(teams.by_id, team)
    return None


async def assignment_page(request: SiteRequest) -> Response:
    assignment = request.assignment
    team = request.team_in(assignment)
    owned = request.store.read(versions.owned_by, assignment, request.person.id)
    return request.page(
        "assignment.html",
        grade=request.store.read(published_grade, assignment, request.person.id),
        task=await trio.to_thread.run_sync(task_of, request.course, assignment),
        announcements=announced(request, assignment),
        slip_days=budget(request, team, request.person),
        final=request.store.read(jobs.latest_final, assignment.name),
        with_other_teams=[each for each in owned if each.team != team.id],
        **progress(request, team),
    )


def budget(
    request: SiteRequest, team: Team, person: Person, assignment: Assignment | None = None
) -> late_work.Budget:
    """By default for the assignment in the address."""
    assignment = assignment or request.assignment
    deadline = request.deadline(assignment, team.id)
    return request.store.read(late_work.budget_of, assignment, person.id, deadline, request.arrived)


def present_members(request: SiteRequest, assignment: Assignment, team: Team) -> list[Person]:
    members = request.store.read(teams.members, assignment.name, team.id)
    return [each for each in members if each.role != "left"]


def progress(request: SiteRequest, team: Team) -> dict[str, Any]:
    """The values for `progress.html`, which a team's members and staff both see."""
    assignment = request.assignment
    store = request.store
    own = store.read(versions.of_team, assignment, team.id)
    active = next((each for each in own if each.active), None)
    found = store.read(versions.findings, active.id).assessment if active else None
    history = store.read(ratings.history, assignment.name, team.id)
    step = len(history) // _CHART_POINTS + 1
    challenges = store.read(jobs.open_challenges, assignment.name)
    authors = [store.read(people.by_id, author) for author in {each.author for each in own}]
    levels = store.read(ratings.of_levels, assignment.name, assignment.levels)
    return {
        "assignment": assignment,
        "levels": levels,
        "team": team,
        "members": present_members(request, assignment, team),
        "deadline": request.deadline(assignment, team.id),
        "versions": own,
        "authors": {each.id: each.name for each in authors if each is not None},
        "active": active,
        "found": found,
        "active_wait": store.read(wait_of, active) if active else None,
        "newest_wait": store.read(wait_of, own[0]) if own and own[0].is_waiting else None,
        "next_level": _next_level(assignment, levels, active, found) if active and found else None,
        # The chart is thinned out from its end, so that it always has the newest rating.
        "history": list(reversed(history[::-step])),
        "matches": store.read(matches.of_team, assignment.name, team.id, limit=_RECENT_MATCHES),
        "challenges": [each for each in challenges if each.team == team.id],
    }


async def feedback(request: SiteRequest) -> Response:
    grade = request.store.read(published_grade, request.assignment, request.person.id)
    if grade is None:
        raise Refusal(404, "Staff have published no grade for you yet.")
    return HTMLResponse(request.store.read(grades.page, grade.id), headers=PLAIN_PAGE)


async def history_page(request: SiteRequest) -> Response:
    assignment = request.assignment
    events = request.store.read(
        history_of, request.course, assignment, request.person.id, for_staff=False
    )
    return request.page("history.html", assignment=assignment, events=events)


def _next_level(
    assignment: Assignment, elos: dict[str, float], active: Version, found: Assessment
) -> str | None:
    """The weakest level that is not beaten. Until its matches are played, the rating decides."""
    for level in assignment.levels:
        if level in found.scores:
            is_beaten = found.scores[level].share > 0
        else:
            elo = elos.get(level, math.inf)
            is_beaten = active.elo is not None and active.elo - (active.margin or 0) > elo
        if not is_beaten:
            return level
    return None
