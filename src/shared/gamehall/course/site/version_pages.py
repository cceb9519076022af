"""One version: its receipt and findings, and the decisions on whether it counts."""

from sqlite3 import Connection
from typing import NamedTuple

from starlette.responses import Response

from gamehall.check.verdicts import Status, Verdict
from gamehall.course import counting
from gamehall.course.handing_in import require_open
from gamehall.course.platform_export import for_the_site
from gamehall.course.publishing import published_grade
from gamehall.course.queries import people, versions
from gamehall.course.queries.versions import Version
from gamehall.course.refusal import Refusal
from gamehall.course.settings import Assignment
from gamehall.course.site.requests import SiteRequest, attachment, go_to
from gamehall.course.waiting import wait_of
from gamehall.grading.exercise import Assessment


class _Cost(NamedTuple):
    """What a version earns beside the one that would count by the rule, after any penalty."""

    best: Version
    best_points: float
    points: float
    only_checked: bool  # One of the two has not played the levels, so those are left out.


def _cost(assignment: Assignment, version: Version, best: Version | None) -> _Cost | None:
    if best is None or best.id == version.id or not version.is_checked:
        return None
    only_checked = version.points is None or best.points is None

    def earned(each: Version) -> float:
        points = each.checked_points if only_checked else each.points
        return each.after_penalty(points or 0)

    return _Cost(best, earned(best), earned(version), only_checked)


def _next_step(found: Assessment | None) -> Verdict | None:
    """The first scenario that fails. The later ones build on the earlier ones."""
    scores = found.scores.values() if found else []
    verdicts = (verdict for score in scores for verdict in score.verdicts)
    return next((each for each in verdicts if each.status is Status.FAILED), None)


async def version_page(request: SiteRequest) -> Response:
    version, assignment = request.version()
    store = request.store
    findings = store.read(versions.findings, version.id)
    author = store.read(people.by_id, version.author)
    is_of_own_team = request.may_see(assignment, version.team)
    # Who has moved to another team learns nothing of what her old team has done since.
    siblings = store.read(versions.of_team, assignment, version.team) if is_of_own_team else []
    closing = assignment.closing(request.deadline(assignment, version.team))
    return request.page(
        "version.html",
        assignment=assignment,
        version=version,
        author=author.name if author else "",
        wait=store.read(wait_of, version),
        grade=store.read(published_grade, assignment, request.person.id),
        next_step=_next_step(findings.assessment),
        build=findings.build_output,
        found=findings.assessment,
        withheld=for_the_site(findings.assessment.withheld) if findings.assessment else "",
        is_of_own_team=is_of_own_team,
        active=next((each for each in siblings if each.active), None),
        cost=_cost(assignment, version, counting.best_version(assignment, siblings)),
        may_choose=request.is_staff or request.arrived <= closing,
    )


async def download(request: SiteRequest) -> Response:
    version, _ = request.version()
    name, content = request.store.read(versions.file_of, version.id)
    return attachment(name, content)


async def activate(request: SiteRequest) -> Response:
    version, assignment = request.version()
    form = await request.form()
    if not request.may_see(assignment, version.team):
        raise Refusal(403, "This version is with a team that you have left.")

    def choose(db: Connection) -> None:
        if not request.is_staff:
            require_open(db, request.course, assignment, version.team, request.arrived)
        holds = form.get("undo") != "yes"
        counting.choose(db, assignment, version.id, request.signature(form), holds=holds)

    await request.store.write(choose)
    return go_to(f"/submissions/{version.id}")


async def set_aside(request: SiteRequest) -> Response:
    version, assignment = request.version()
    form = await request.form()
    await request.store.write(
        counting.set_aside,
        assignment,
        version.id,
        request.signature(form),
        holds=form.get("undo") != "yes",
    )
    return go_to(f"/submissions/{version.id}")
