"""Starting and cancelling the staff's jobs, and taking the files that a grading uses."""

from sqlite3 import Connection

import trio
from starlette.responses import Response

from gamehall.course import marking, platform_export, rules
from gamehall.course.queries import decisions, jobs, teams
from gamehall.course.queries.decisions import Redone
from gamehall.course.refusal import Refusal
from gamehall.course.site.requests import SiteRequest, go_to
from gamehall.course.site.uploads import form_with_files


async def compare(request: SiteRequest) -> Response:
    return await _add_job(request, "compare")


async def grade(request: SiteRequest) -> Response:
    """Nothing is kept unless both files can be used."""
    assignment = request.assignment
    form = await form_with_files(request)
    if request.arrived < assignment.deadline:
        deadline = request.course.moment(assignment.deadline)
        raise Refusal(409, f"The deadline, {deadline}, has not passed.")
    out = request.course.results(assignment)
    export = form.content_of("gradebook")
    if export is None:
        export = await trio.to_thread.run_sync(platform_export.kept_export, out)
    column = form.fields.get("column", platform_export.kept_column(out))
    if export is not None:
        try:
            await trio.to_thread.run_sync(platform_export.parse, assignment, export, column)
        except ValueError as error:
            raise Refusal(400, f"The gradebook cannot be used: {error}") from None
    corrections = form.content_of("corrections")
    if corrections is not None:
        await _import(request, corrections)
    if export is not None:
        await trio.to_thread.run_sync(platform_export.keep, out, export, column)
    # Which version counts must follow from the same rules as its grade. The grading waits.
    await request.store.write(rules.start_new_checks, assignment, request.signature({}))
    return await _add_job(request, "grade")


async def start_new_checks(request: SiteRequest) -> Response:
    await request.store.write(rules.start_new_checks, request.assignment, request.signature({}))
    return go_to(f"/staff/{request.assignment.name}#queue")


async def redo(request: SiteRequest) -> Response:
    version, assignment = request.version()
    signature = request.signature(await request.form())
    if not version.is_checked:
        raise Refusal(409, "This version has no verdict that could be thrown away.")

    def add(db: Connection) -> None:
        if jobs.add_staff_job(db, assignment.name, "redo", request.arrived, version.id):
            members = [each.id for each in teams.members(db, assignment.name, version.team)]
            what = Redone(version.id, version.number)
            decisions.add(db, assignment.name, members, what, signature)

    await request.store.write(add)
    return go_to(f"/staff/{assignment.name}#grades")


async def add_corrections(request: SiteRequest) -> Response:
    corrections = (await form_with_files(request)).content_of("corrections")
    if corrections is None:
        raise Refusal(400, "Choose a file with marks or corrections first.")
    imported = await _import(request, corrections)
    return request.page("imported.html", assignment=request.assignment, imported=imported)


async def _import(request: SiteRequest, data: bytes) -> marking.Imported:
    try:
        return await request.store.write(
            marking.import_file, request.assignment, data, request.signature({})
        )
    except ValueError as error:
        raise Refusal(400, f"Nothing was changed, since the file cannot be used: {error}") from None


async def cancel(request: SiteRequest) -> Response:
    note = f"{request.person.name} has cancelled it."
    await request.store.write(jobs.cancel, request.assignment.name, request.number, note)
    return go_to(f"/staff/{request.assignment.name}#grades")


async def _add_job(request: SiteRequest, kind: str) -> Response:
    await request.store.write(jobs.add_staff_job, request.assignment.name, kind, request.arrived)
    return go_to(f"/staff/{request.assignment.name}#grades")
