"""What staff see of a class and of a team, and a team's extension and corrections."""

from collections import Counter
from collections.abc import Mapping
from datetime import datetime
from typing import Any

from starlette.responses import Response

from gamehall.course import counting, in_force, links, marking, platform_export
from gamehall.course.queries import decisions, jobs, ratings, teams, versions
from gamehall.course.queries.decisions import Decision
from gamehall.course.queries.teams import Team
from gamehall.course.refusal import Refusal
from gamehall.course.review import Review, review_class, review_student
from gamehall.course.settings import YEARS
from gamehall.course.site.requests import SiteRequest, go_to, whole_number
from gamehall.course.site.results import grade_summary
from gamehall.course.site.students import budget, progress
from gamehall.grading.corrections import parse_correction

_FAULTS_SHOWN = 10
_JOBS_SHOWN = 3


async def overview(request: SiteRequest) -> Response:
    assignment = request.assignment
    store = request.store
    reviews = await store.read_in_thread(review_class, assignment)
    by_team: dict[Team, list[Review]] = {}
    for review in reviews:
        by_team.setdefault(review.team, []).append(review)
    latest_faults = await store.read_in_thread(versions.latest_faults, assignment.name)
    faults = Counter(fault for team in by_team for fault in latest_faults.get(team.id, ()))
    queue = await store.read_in_thread(versions.in_queue, assignment)
    queue.sort(key=lambda each: (not each.delay, each.status != "checking"))
    return request.page(
        "staff.html",
        assignment=assignment,
        teams=by_team,
        uploads=await store.read_in_thread(versions.counts_by_team, assignment.name),
        extensions=store.read(teams.extensions, assignment.name),
        active=await store.read_in_thread(versions.active, assignment),
        faults=faults.most_common(_FAULTS_SHOWN),
        queue=queue,
        measured_levels=store.read(ratings.measured_levels, assignment.name),
        outdated=store.read(versions.count_outdated, assignment.name),
        final=store.read(jobs.latest_final, assignment.name),
        team_by_id=lambda team: store.read(teams.by_id, team),
        jobs=store.read(jobs.latest_staff_jobs, assignment.name, _JOBS_SHOWN),
        column=platform_export.kept_column(request.course.results(assignment)),
        **grade_summary(request, reviews),
    )


async def team_page(request: SiteRequest) -> Response:
    return _team_page(request, request.team(), 200, problems={}, typed={})


def refused_on_team_page(
    request: SiteRequest, team: Team, form: str, refusal: Refusal, typed: Mapping[str, str]
) -> Response:
    """That `form` says why, and has what was `typed` into it."""
    return _team_page(request, team, refusal.status, {form: str(refusal)}, {form: typed})


def _team_page(
    request: SiteRequest,
    team: Team,
    status: int,
    problems: Mapping[str, str],
    typed: Mapping[str, Mapping[str, str]],
) -> Response:
    assignment = request.assignment
    seen = request.store.read(decisions.last_id)
    members = request.store.read(teams.members, assignment.name, team.id)
    reviews = [request.store.read(review_student, assignment, each) for each in members]
    extension = request.store.read(teams.extension, assignment.name, team.id)
    values: dict[str, Any] = progress(request, team)
    return request.page(
        "team.html",
        status=status,
        reviews=reviews,
        corrections=[(each.person, _corrections_in_force(each)) for each in reviews],
        extension=None if extension is None else _field_value(request, extension),
        problems=problems,
        slip_days={each.id: budget(request, team, each) for each in members},
        typed=typed,
        seen=seen,
        link_tags={each.id: request.store.read(links.tag_of, each.id) for each in members},
        **values,
    )


def _corrections_in_force(review: Review) -> list[Decision]:
    holding = in_force.corrections(review.decisions)
    return [each for each in review.decisions if each.id in holding]


def _field_value(request: SiteRequest, deadline: float) -> str:
    """As a browser's field for a local date and time takes it."""
    local = datetime.fromtimestamp(deadline, request.course.zone).replace(tzinfo=None)
    return local.isoformat(timespec="seconds" if local.second else "minutes")


async def extend(request: SiteRequest) -> Response:
    assignment = request.assignment
    team = request.team()
    form = await request.form()
    try:
        deadline = None if form.get("remove") == "yes" else _parse_deadline(request, form)
    except Refusal as refusal:
        return refused_on_team_page(request, team, "extension", refusal, form)
    await request.store.write(
        counting.extend, assignment, team.id, deadline, request.signature(form)
    )
    return go_to(f"/staff/{assignment.name}/teams/{team.id}")


def parse_moment(request: SiteRequest, written: str, what: str) -> float:
    try:
        local = datetime.fromisoformat(written)
    except ValueError:
        local = datetime.min
    if local.year not in YEARS or ":" not in written:
        raise Refusal(400, f"Give {what} like 2031-05-17T23:59.")
    return local.replace(tzinfo=local.tzinfo or request.course.zone).timestamp()


def _parse_deadline(request: SiteRequest, form: Mapping[str, str]) -> float:
    deadline = parse_moment(request, form.get("deadline", ""), "the new deadline")
    if deadline <= request.assignment.deadline:
        usual = request.course.moment(request.assignment.deadline)
        raise Refusal(400, f"An extension must end after the usual deadline, {usual}.")
    return deadline


async def correct(request: SiteRequest) -> Response:
    team = request.team()
    form = await request.form()
    try:
        correction = parse_correction(form)
        if correction is None:
            raise ValueError("give points to add, a total, or whether it is late.")
        await request.store.write(
            marking.correct,
            request.assignment,
            request.members_meant(team, form.get("member")),
            correction,
            request.signature(form),
            seen=whole_number(form.get("seen", "0")),
        )
    except ValueError as error:
        return refused_on_team_page(
            request, team, "correction", Refusal(400, f"Not saved: {error}"), form
        )
    except Refusal as refusal:
        return refused_on_team_page(request, team, "correction", refusal, form)
    return go_to(f"/staff/{request.assignment.name}/teams/{team.id}")


async def withdraw_correction(request: SiteRequest) -> Response:
    assignment = request.assignment
    person = request.named_person()
    form = await request.form()
    correction = whole_number(form.get("correction"))
    await request.store.write(
        marking.withdraw, assignment, person.id, correction, request.signature(form)
    )
    team = request.store.read(teams.of_person, assignment.name, person.id)
    return go_to(f"/staff/{assignment.name}/teams/{team.id}")
