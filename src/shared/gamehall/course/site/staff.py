"""What staff see of a class, and the jobs that they start for it."""

from collections import Counter
from datetime import datetime

import trio
from starlette.responses import HTMLResponse, Response

from gamehall.course import class_grading
from gamehall.course.queries import grades, jobs, teams, versions
from gamehall.course.queries.teams import Team
from gamehall.course.refusal import Refusal
from gamehall.course.site.requests import PLAIN_PAGE, SiteRequest, attachment, go_to
from gamehall.course.site.students import progress
from gamehall.course.site.uploads import files_in
from gamehall.grading.gradebook import Gradebook
from gamehall.grading.results import CORRECTIONS
from gamehall.outputs import replacing

RESULTS = (
    "grades.csv",
    "gradebook.csv",
    "feedback.zip",
    "remarks.txt",
    CORRECTIONS,
    "similarity.html",
    "similarity.csv",
)
_FAULTS_SHOWN = 10
_JOBS_SHOWN = 3


async def overview(request: SiteRequest) -> Response:
    assignment = request.assignment
    store = request.store
    out = request.course.results(assignment)
    all_teams = store.read(teams.of_students)
    latest_faults = store.read(versions.latest_faults, assignment.name)
    faults = Counter(fault for team in all_teams for fault in latest_faults.get(team.id, ()))
    return request.page(
        "staff.html",
        assignment=assignment,
        teams=all_teams,
        team_name=lambda team: _team(request, team).name,
        uploads=store.read(versions.counts_by_team, assignment.name),
        extensions=store.read(teams.extensions, assignment.name),
        active=store.read(versions.active, assignment),
        faults=faults.most_common(_FAULTS_SHOWN),
        queue=sorted(store.read(versions.in_queue, assignment), key=lambda each: each.status),
        jobs=store.read(jobs.latest_staff_jobs, assignment.name, _JOBS_SHOWN),
        files=[file for file in RESULTS if (out / file).exists()],
        grades=store.read(grades.of_class, assignment.name),
    )


async def team_page(request: SiteRequest) -> Response:
    team = _team(request, request.number)
    members = [each for each in request.store.read(teams.members, team.id) if each.role != "left"]
    return request.page("team.html", members=members, **progress(request, team))


async def extend(request: SiteRequest) -> Response:
    assignment = request.assignment
    team = _team(request, request.number)
    written = (await request.form()).get("deadline")
    deadline = _parse_deadline(request, str(written)) if written else None
    await request.store.write(teams.set_extension, assignment.name, team.id, deadline)
    return go_to(f"/staff/{assignment.name}/teams/{team.id}")


def _parse_deadline(request: SiteRequest, written: str) -> float:
    try:
        until = datetime.fromisoformat(written)
        deadline = until.replace(tzinfo=until.tzinfo or request.course.zone).timestamp()
        request.course.moment(deadline)  # A date that no page could show is refused here.
    except (ValueError, OverflowError):
        raise Refusal(400, "Give the new deadline like 2031-05-17T23:59.") from None
    if deadline <= request.assignment.deadline:
        usual = request.course.moment(request.assignment.deadline)
        raise Refusal(400, f"An extension must end after the usual deadline, {usual}.")
    return deadline


async def compare(request: SiteRequest) -> Response:
    return await _add_job(request, "compare")


async def grade(request: SiteRequest) -> Response:
    assignment, files = request.assignment, await files_in(request)
    if request.arrived < assignment.deadline:
        raise Refusal(
            409, f"The deadline, {request.course.moment(assignment.deadline)}, has not passed."
        )
    given = {field: named[0][1] for field, named in files.items()}
    try:
        if "gradebook" in given:
            await trio.to_thread.run_sync(
                Gradebook, given["gradebook"], None, class_grading.column_titles(assignment)
            )
    except ValueError as error:
        raise Refusal(400, f"The gradebook cannot be used: {error}") from None
    for field, name in (("gradebook", class_grading.EXPORT), ("corrections", CORRECTIONS)):
        if field in given:
            with replacing(request.course.results(assignment) / name) as path:
                await trio.Path(path).write_bytes(given[field])
    return await _add_job(request, "grade")


async def publish(request: SiteRequest) -> Response:
    shown = (await request.form()).get("shown") == "yes"
    await request.store.write(grades.set_shown, request.assignment.name, shown)
    return go_to(f"/staff/{request.assignment.name}#grades")


async def result(request: SiteRequest) -> Response:
    name = request.http.path_params["file"]
    path = trio.Path(request.course.results(request.assignment), name)
    if name not in RESULTS or not await path.exists():
        raise Refusal(404, "There is no such file among the results.")
    if name.endswith(".html"):
        return HTMLResponse(await path.read_bytes(), headers=PLAIN_PAGE)
    return attachment(name, await path.read_bytes())


async def _add_job(request: SiteRequest, kind: str) -> Response:
    await request.store.write(jobs.add_staff_job, request.assignment.name, kind, request.arrived)
    return go_to(f"/staff/{request.assignment.name}#grades")


def _team(request: SiteRequest, team: int) -> Team:
    found = request.store.read(teams.by_id, team)
    if found is None:
        raise Refusal(404, "There is no such team.")
    return found
