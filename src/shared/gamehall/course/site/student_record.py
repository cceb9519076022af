"""One student as staff see her: her grade, her history and her team."""

from starlette.responses import HTMLResponse, Response

from gamehall.course import enrolment, publishing
from gamehall.course.history import history_of
from gamehall.course.queries import grades, teams
from gamehall.course.refusal import Refusal
from gamehall.course.review import fingerprint, review_student
from gamehall.course.site.requests import PLAIN_PAGE, SiteRequest, go_to
from gamehall.submissions.entrants import clean_name


async def page(request: SiteRequest) -> Response:
    assignment = request.assignment
    person = request.named_person()
    review = request.store.read(review_student, assignment, person)
    all_teams = request.store.read(teams.of_students, assignment.name)
    return request.page(
        "student.html",
        assignment=assignment,
        review=review,
        fingerprint=fingerprint([review]),
        events=request.store.read(
            history_of, request.course, assignment, person.id, for_staff=True
        ),
        team_names=[each.name for each in all_teams if each.owner is None],
    )


async def feedback(request: SiteRequest) -> Response:
    """The published page, or with `?now` the one that a publication would give her."""
    assignment = request.assignment
    review = request.store.read(review_student, assignment, request.named_person())
    found = None
    if "now" in request.http.query_params:
        found = request.store.read(publishing.current_feedback, assignment, review)
    elif review.published is not None:
        found = request.store.read(grades.page, review.published.id)
    if found is None:
        raise Refusal(404, "This student has no such feedback yet.")
    return HTMLResponse(found, headers=PLAIN_PAGE)


async def publish(request: SiteRequest) -> Response:
    assignment = request.assignment
    person = request.named_person()
    form = await request.form()
    signature = request.signature(form)
    if form.get("shown") == "yes":
        await request.store.write(
            publishing.publish_student, assignment, person, signature, seen=form.get("seen")
        )
    else:
        await request.store.write(publishing.hide, assignment, person.id, signature)
    return go_to(f"/staff/{assignment.name}/people/{person.id}")


async def move(request: SiteRequest) -> Response:
    assignment = request.assignment
    person = request.named_person()
    form = await request.form()
    team_name = clean_name(form.get("team", ""))
    await request.store.write(
        enrolment.move_one, assignment, person.id, team_name, request.signature(form)
    )
    return go_to(f"/staff/{assignment.name}/people/{person.id}")
