"""The class's grades for staff: old beside new, publishing them, and the files."""

from collections import Counter
from collections.abc import Sequence
from sqlite3 import Connection
from typing import Any

import trio
from starlette.responses import HTMLResponse, Response

from gamehall.course import marking, platform_export, publishing, result_files
from gamehall.course.queries import grades
from gamehall.course.refusal import Refusal
from gamehall.course.review import Review, State, fingerprint, review_class
from gamehall.course.settings import Assignment
from gamehall.course.site.requests import PLAIN_PAGE, SiteRequest, attachment, go_to
from gamehall.grading import corrections
from gamehall.grading.exercise import Assessment
from gamehall.grading.grades import grade
from gamehall.grading.rubric import Rubric
from gamehall.outputs import sheet_text
from gamehall.submissions.entrants import Entrant

# These are made when they are asked for, and so is corrections.csv.
_PUBLISHED = "published.csv"
_PUBLISHED_GRADEBOOK = "published-gradebook.csv"


def grade_summary(request: SiteRequest, reviews: Sequence[Review]) -> dict[str, Any]:
    """The values for `grade_summary.html`."""
    name = request.assignment.name
    out = request.course.results(request.assignment)
    published_files = []
    if any(each.published for each in reviews):
        published_files.append(_PUBLISHED)
        if platform_export.has_export(out):
            published_files.append(_PUBLISHED_GRADEBOOK)
    graded_at = request.store.read(grades.graded_at, name)
    states = Counter(each.state for each in reviews)
    return {
        "is_graded": request.store.read(grades.is_graded, name),
        "states": {state: states[state] for state in State if states[state]},
        "to_publish": sum(each.can_publish for each in reviews),
        "fingerprint": fingerprint(reviews),
        "files": [file for file in result_files.WRITTEN if (out / file).exists()],
        "files_are_old": graded_at is not None
        and result_files.are_old(out, request.assignment, reviews),
        "published_files": published_files,
        # It grows with the class, so the page reads it in its thread.
        "read_sending": lambda: request.store.read(request.site.lti.progress, request.course, name),
    }


async def grades_page(request: SiteRequest) -> Response:
    reviews = await request.store.read_in_thread(review_class, request.assignment)
    # What needs a look comes first.
    order = [State.OUT_OF_DATE, State.NOT_FINAL, State.READY, State.PUBLISHED, State.NOTHING]
    return request.page(
        "grades.html",
        assignment=request.assignment,
        reviews=sorted(reviews, key=lambda each: order.index(each.state)),
        **grade_summary(request, reviews),
    )


async def publish(request: SiteRequest) -> Response:
    assignment = request.assignment
    form = await request.form()
    signature = request.signature(form)
    if form.get("shown") == "yes":
        await request.store.write(
            publishing.publish_class, assignment, signature, seen=form.get("seen")
        )
    else:
        await request.store.write(publishing.hide_class, assignment, signature)
    return go_to(f"/staff/{assignment.name}#grades")


async def file(request: SiteRequest) -> Response:
    assignment = request.assignment
    name = request.http.path_params["file"]
    out = request.course.results(assignment)
    if name == corrections.FILE:
        rows = await request.store.read_in_thread(marking.export_rows, assignment)
        return attachment(name, sheet_text(corrections.columns(assignment.rubric), rows).encode())
    if name == _PUBLISHED:
        text = await request.store.read_in_thread(_published_sheet, assignment)
        return attachment(name, text.encode())
    if name == _PUBLISHED_GRADEBOOK and platform_export.has_export(out):
        text = await request.store.read_in_thread(_published_gradebook, request)
        return attachment(name, text.encode())
    path = trio.Path(out, name)
    if name not in result_files.WRITTEN or not await path.exists():
        raise Refusal(404, "There is no such file among the results.")
    if name.endswith(".html"):
        return HTMLResponse(await path.read_bytes(), headers=PLAIN_PAGE)
    return attachment(name, await path.read_bytes())


def _published_sheet(db: Connection, assignment: Assignment) -> str:
    header = ("name", "email", "id", "team", "total", "full_marks", "version", "digest")
    rows = []
    for review in review_class(db, assignment):
        if review.published is not None:
            person, record = review.person, review.published.record
            rows.append(
                (
                    person.name,
                    person.email,
                    person.platform_id,
                    review.team.name,
                    review.published.total,
                    review.published.full_marks,
                    record.number if record else None,
                    record.digest if record else None,
                )
            )
    return sheet_text(header, rows)


def _published_gradebook(db: Connection, request: SiteRequest) -> str:
    assignment = request.assignment
    try:
        book = platform_export.kept_gradebook(assignment, request.course.results(assignment))
    except ValueError as error:
        raise Refusal(409, f"The gradebook cannot be used: {error}") from None
    assert book is not None
    totals = []
    full_marks = set()
    for review in review_class(db, assignment):
        if review.published is not None:
            person = review.person
            # The gradebook reads only whose a grade is, and its total.
            student = Entrant(name=person.name, id=person.platform_id, email=person.email)
            blank = grade(student, Assessment({}), Rubric({}), ())
            totals.append(blank._replace(total=review.published.total))
            full_marks.add(review.published.full_marks or assignment.rubric.full_marks)
    if len(full_marks) > 1:
        raise Refusal(
            409,
            "The published grades are out of different full marks, since the rubric has changed. "
            "Publish them all again first.",
        )
    return book.filled(totals, max(full_marks, default=assignment.rubric.full_marks))
