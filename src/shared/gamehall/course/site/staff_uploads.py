"""Staff upload for a student, and take the class's versions out again."""

import structlog
from starlette.responses import Response

from gamehall.course import exporting
from gamehall.course.handing_in import Upload, accept_from_staff
from gamehall.course.refusal import Refusal
from gamehall.course.site.archives import zip_attachment
from gamehall.course.site.requests import SiteRequest, go_to
from gamehall.course.site.staff import parse_moment, refused_on_team_page
from gamehall.course.site.uploads import form_with_files, one_file

log = structlog.get_logger()


async def take(request: SiteRequest) -> Response:
    assignment, team = request.assignment, request.team()
    fields: dict[str, str] = {}
    try:
        form = await form_with_files(request)
        fields = form.fields
        author = request.members_meant(team, fields.get("member"))[0]
        arrived = parse_moment(request, fields.get("arrived", ""), "the time of arrival")
        upload = Upload(author.id, arrived, *await one_file(form))
        version = await request.store.write(
            accept_from_staff, request.course, assignment, upload, request.signature(fields)
        )
    except Refusal as refusal:
        return refused_on_team_page(request, team, "upload", refusal, fields)
    log.info("uploaded", assignment=assignment.name, submission=version, by=request.person.id)
    return go_to(f"/submissions/{version}")


async def export(request: SiteRequest) -> Response:
    assignment = request.assignment
    every_version = "all" in request.http.query_params
    chosen = await request.store.read_in_thread(
        exporting.to_export, assignment, every_version=every_version
    )
    if not chosen:
        raise Refusal(404, "There is nothing to download, since no student has a checked upload.")
    files = (
        file._replace(path=each.folder / file.path)
        for each in chosen
        for file in exporting.files_of(request.store, each.version.id)
    )
    name = f"{assignment.name}-all.zip" if every_version else f"{assignment.name}.zip"
    return await zip_attachment(request, name, files)
