"""Short announcements, for the whole course or for one assignment."""

from starlette.responses import Response

from gamehall.course.queries import announcements
from gamehall.course.queries.announcements import Announcement
from gamehall.course.refusal import Refusal
from gamehall.course.settings import Assignment
from gamehall.course.site.requests import SiteRequest, go_to

LONGEST = 2000  # Characters.


def announced(request: SiteRequest, about: Assignment | None = None) -> list[Announcement]:
    """Those for the whole course, and those for `about` or else for any that she sees."""
    wanted = {None, about.name} if about else {None, *request.assignments}
    return [each for each in request.store.read(announcements.latest) if each.assignment in wanted]


async def post(request: SiteRequest) -> Response:
    form = await request.form()
    text, name = form.get("text", ""), form.get("assignment") or None
    if name is not None:
        request.assignment_named(name)
    if not 0 < len(text) <= LONGEST:
        raise Refusal(400, f"An announcement has 1 to {LONGEST:,} characters.")
    await request.store.write(announcements.add, name, request.person.id, request.arrived, text)
    return go_to("/#announcements")


async def remove(request: SiteRequest) -> Response:
    await request.store.write(announcements.remove, request.number)
    return go_to("/#announcements")
