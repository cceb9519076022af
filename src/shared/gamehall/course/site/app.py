"""Every route with who may use it, and what holds for all of them."""

import base64
import enum
import hashlib
import json
from collections.abc import Awaitable, Callable
from pathlib import Path

import structlog
import trio
from starlette.applications import Starlette
from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from gamehall.course.refusal import Refusal
from gamehall.course.site import (
    accounts,
    announcing,
    enrolling,
    finals,
    graded_matches,
    ladder,
    lti_launch,
    lti_staff,
    marks,
    results,
    settings_page,
    staff,
    staff_jobs,
    staff_uploads,
    student_record,
    students,
    task,
    uploads,
    version_pages,
)
from gamehall.course.site.requests import SMALL_BODY, Page, Site, SiteRequest, json_answer
from gamehall.errors import GamehallError, os_reason
from gamehall.web import files

log = structlog.get_logger()

REQUEST_TIME = 300.0  # For a request's body to arrive.

Handler = Callable[[SiteRequest], Awaitable[Response]]


class Who(enum.Enum):
    ANYONE = enum.auto()
    PLATFORM = enum.auto()  # Anyone, also by a form on another site. A signed token is the proof.
    MEMBER = enum.auto()  # Her handler shows her only what is her team's.
    VIEWER = enum.auto()  # The same, and also while staff view the site as her.
    STAFF = enum.auto()


ROUTES: list[tuple[str, str, Who, Handler]] = [
    ("GET", "/healthz", Who.ANYONE, accounts.health),
    ("GET", "/sign-in/{token}", Who.ANYONE, accounts.invitation),
    ("POST", "/sign-in/{token}", Who.ANYONE, accounts.sign_in),
    ("POST", "/sign-out", Who.VIEWER, accounts.sign_out),
    ("POST", "/teams/{id:int}/alias", Who.MEMBER, accounts.set_alias),
    ("POST", "/people/{id:int}/view", Who.STAFF, accounts.view_as),
    ("POST", "/people/{id:int}/link", Who.STAFF, accounts.new_link),
    ("GET", "/lti/jwks", Who.ANYONE, lti_launch.public_keys),
    ("GET", "/lti/login", Who.ANYONE, lti_launch.login),
    ("POST", "/lti/login", Who.PLATFORM, lti_launch.login),
    ("POST", "/lti/launch", Who.PLATFORM, lti_launch.take_token),
    ("GET", "/lti/launch", Who.ANYONE, lti_launch.enter),
    ("POST", "/lti/join", Who.VIEWER, lti_launch.join),
    ("GET", "/lti/token", Who.MEMBER, lti_launch.token_page),
    ("POST", "/lti/token", Who.MEMBER, lti_launch.make_token),
    ("GET", "/lti", Who.STAFF, lti_staff.page),
    ("POST", "/lti/test", Who.STAFF, lti_staff.test),
    ("POST", "/lti/class-list", Who.STAFF, lti_staff.class_list),
    ("POST", "/lti/send", Who.STAFF, lti_staff.send_now),
    ("POST", "/lti/columns/{name}/forget", Who.STAFF, lti_staff.forget_column),
    ("POST", "/lti/people/{id:int}/separate", Who.STAFF, lti_staff.separate),
    ("POST", "/lti/disconnect", Who.STAFF, lti_staff.disconnect),
    ("GET", "/", Who.MEMBER, students.home),
    ("GET", "/assignments/{name}", Who.MEMBER, students.assignment_page),
    ("GET", "/assignments/{name}/feedback", Who.MEMBER, students.feedback),
    ("GET", "/assignments/{name}/history", Who.MEMBER, students.history_page),
    ("GET", "/assignments/{name}/ladder", Who.MEMBER, ladder.standings),
    ("GET", "/assignments/{name}/projector", Who.MEMBER, ladder.projector),
    ("GET", "/assignments/{name}/matches", Who.MEMBER, ladder.match_list),
    ("POST", "/assignments/{name}/challenges", Who.MEMBER, ladder.challenge),
    ("GET", "/matches/{id:int}", Who.MEMBER, ladder.match),
    ("GET", "/submissions/{id:int}", Who.MEMBER, version_pages.version_page),
    ("GET", "/submissions/{id:int}/file", Who.MEMBER, version_pages.download),
    ("GET", "/submissions/{id:int}/matches", Who.MEMBER, graded_matches.match_list),
    ("GET", "/submissions/{id:int}/matches/{match:int}", Who.MEMBER, graded_matches.match_page),
    ("POST", "/submissions/{id:int}/activate", Who.MEMBER, version_pages.activate),
    ("POST", "/submissions/{id:int}/set-aside", Who.STAFF, version_pages.set_aside),
    ("GET", "/submissions/{id:int}/files/{index:int}", Who.STAFF, marks.download_file),
    ("POST", "/api/assignments/{name}/submissions", Who.MEMBER, uploads.take),
    ("GET", "/api/submissions/{id:int}", Who.MEMBER, uploads.status),
    ("GET", "/api/assignments/{name}/ladder", Who.MEMBER, ladder.standings_data),
    ("GET", "/staff/{name}", Who.STAFF, staff.overview),
    ("GET", "/staff/{name}/teams/{id:int}", Who.STAFF, staff.team_page),
    ("POST", "/staff/{name}/teams/{id:int}/extension", Who.STAFF, staff.extend),
    ("POST", "/staff/{name}/teams/{id:int}/corrections", Who.STAFF, staff.correct),
    ("GET", "/staff/{name}/teams/{id:int}/marks", Who.STAFF, marks.page),
    ("POST", "/staff/{name}/teams/{id:int}/marks", Who.STAFF, marks.save),
    ("GET", "/staff/{name}/marks", Who.STAFF, marks.next_team),
    ("GET", "/staff/{name}/people/{id:int}", Who.STAFF, student_record.page),
    ("GET", "/staff/{name}/people/{id:int}/feedback", Who.STAFF, student_record.feedback),
    ("POST", "/staff/{name}/people/{id:int}/publish", Who.STAFF, student_record.publish),
    ("POST", "/staff/{name}/people/{id:int}/team", Who.STAFF, student_record.move),
    ("POST", "/staff/{name}/people/{id:int}/withdraw", Who.STAFF, staff.withdraw_correction),
    ("POST", "/staff/{name}/compare", Who.STAFF, staff_jobs.compare),
    ("POST", "/staff/{name}/grade", Who.STAFF, staff_jobs.grade),
    ("POST", "/staff/{name}/corrections", Who.STAFF, staff_jobs.add_corrections),
    ("POST", "/staff/{name}/jobs/{id:int}/cancel", Who.STAFF, staff_jobs.cancel),
    ("GET", "/staff/{name}/grades", Who.STAFF, results.grades_page),
    ("POST", "/staff/{name}/publish", Who.STAFF, results.publish),
    ("GET", "/staff/{name}/files/{file}", Who.STAFF, results.file),
    ("GET", "/assignments/{name}/kits/{language}", Who.MEMBER, task.kit),
    ("GET", "/assignments/{name}/handout.zip", Who.MEMBER, task.whole_handout),
    ("GET", "/assignments/{name}/handout/{path:path}", Who.MEMBER, task.handout_file),
    ("GET", "/assignments/{name}/final", Who.MEMBER, finals.page),
    ("POST", "/staff/{name}/final", Who.STAFF, finals.start),
    ("POST", "/staff/{name}/recheck", Who.STAFF, staff_jobs.start_new_checks),
    ("POST", "/submissions/{id:int}/redo", Who.STAFF, staff_jobs.redo),
    ("GET", "/staff/{name}/export", Who.STAFF, staff_uploads.export),
    ("POST", "/staff/{name}/teams/{id:int}/submissions", Who.STAFF, staff_uploads.take),
    ("POST", "/announcements", Who.STAFF, announcing.post),
    ("POST", "/announcements/{id:int}/remove", Who.STAFF, announcing.remove),
    ("GET", "/people", Who.STAFF, enrolling.everybody),
    ("POST", "/people", Who.STAFF, enrolling.add),
    ("GET", "/people/{id:int}", Who.STAFF, enrolling.person_page),
    ("POST", "/people/{id:int}", Who.STAFF, enrolling.change),
    ("GET", "/settings", Who.STAFF, settings_page.page),
    ("POST", "/settings", Who.STAFF, settings_page.save),
]
_WITH_FILES = (uploads.take, staff_jobs.grade, staff_jobs.add_corrections, staff_uploads.take)


def make_app(site: Site) -> ASGIApp:
    folders = {"shared": files.STATIC, "course": Path(__file__).with_name("static")}
    for each in site.course.assignments.values():
        if each.exercise.game is not None:
            folders[each.exercise.name] = each.exercise.game.facts.viewer.folder
    routes: list[BaseRoute] = [
        Route(
            path,
            _guarded(site, who, handler),
            methods=[method],
            max_body_size=None if handler in _WITH_FILES else SMALL_BODY,
        )
        for method, path, who, handler in ROUTES
    ]
    routes += [Mount(f"/static/{name}", StaticFiles(directory=at)) for name, at in folders.items()]
    site.imports = json.dumps({"imports": {f"{name}/": f"/static/{name}/" for name in folders}})
    digest = base64.b64encode(hashlib.sha256(site.imports.encode()).digest()).decode()
    headers = {
        "content-security-policy": f"default-src 'none'; script-src 'self' 'sha256-{digest}'; "
        "style-src 'self'; img-src 'self' data:; connect-src 'self'; base-uri 'none'; "
        "form-action 'self'; frame-ancestors 'none'",
        "x-content-type-options": "nosniff",
        "referrer-policy": "same-origin",
        "cache-control": "no-cache",
    }
    no_such_page = _guarded(site, Who.ANYONE, _no_such_page)

    async def not_found(http: Request, error: Exception) -> Response:
        return await no_such_page(http)

    return _with_headers(Starlette(routes=routes, exception_handlers={404: not_found}), headers)


async def _no_such_page(request: SiteRequest) -> Response:
    request.identify()
    raise Refusal(404, "There is no such page on this site. Check the address.")


def _guarded(site: Site, who: Who, handler: Handler) -> Callable[[Request], Awaitable[Response]]:
    async def endpoint(http: Request) -> Response:
        request = SiteRequest(site, http)
        try:
            _admit(request, who)
            with trio.fail_after(REQUEST_TIME):
                answer = await handler(request)
        except Refusal as refusal:
            answer = _refused(request, refusal.status, str(refusal))
        except HTTPException as error:
            answer = _refused(request, error.status_code, error.detail)
        except (trio.TooSlowError, ClientDisconnect):
            answer = _refused(
                request, 408, f"It did not all arrive in {REQUEST_TIME:g} s. Send it again."
            )
        except (GamehallError, OSError) as error:
            log.error("request not stored", route=handler.__name__, hint=str(error))
            reason = (
                os_reason(error) if isinstance(error, OSError) else error.__cause__ or "see its log"
            )
            text = f"The server cannot use its disk ({reason}), so this was not done. Tell staff."
            answer = _refused(request, 507, text)
        if isinstance(answer, Page):
            await request.render(answer)
        answer.headers["cache-control"] = "no-store"
        return answer

    return endpoint


def _admit(request: SiteRequest, who: Who) -> None:
    if who is Who.PLATFORM:
        return
    changes = request.http.method == "POST"
    if who is not Who.ANYONE:
        request.identify()
        if request.signed_in is None:
            way = "the personal link that staff have sent you"
            if request.course.lti is not None:
                way = f"this site from your course on the learning platform, or {way}"
            raise Refusal(401, f"To sign in, open {way}.")
    if who is Who.STAFF and not request.is_staff:
        raise Refusal(403, "This is for staff.")
    if changes and request.viewer is not None and who is not Who.VIEWER:
        raise Refusal(403, "Nothing can be changed while you view the site as someone else.")
    if changes:
        request.require_own_origin()


def _refused(request: SiteRequest, status: int, text: str) -> Response:
    if request.http.scope["path"].startswith("/api/"):
        answer = json_answer({"error": text}, status)
    else:
        about = request.assignments.get(request.http.path_params.get("name", ""))
        answer = request.page("refusal.html", status=status, text=text, about=about)
    if status == 401:
        answer.headers["www-authenticate"] = "Bearer"
    return answer


def _with_headers(app: ASGIApp, always: dict[str, str]) -> ASGIApp:
    """It also reads what is left of a request. A sender who is cut off never sees the refusal."""

    async def wrapped(scope: Scope, receive: Receive, send: Send) -> None:
        unread, deadline = scope.get("method") == "POST", trio.current_time() + REQUEST_TIME

        async def reading() -> Message:
            nonlocal unread
            message = await receive()
            unread = message.get("more_body", False)
            return message

        async def sending(message: Message) -> None:
            if message["type"] == "http.response.start":
                with trio.move_on_at(deadline):
                    while unread:
                        await reading()
                headers = MutableHeaders(scope=message)
                for name, value in always.items():
                    headers.setdefault(name, value)
            await send(message)

        await app(scope, reading, sending)

    return wrapped
