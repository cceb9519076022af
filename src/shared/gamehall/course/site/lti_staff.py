"""The staff's page on the platform: setting it up, the class list, and the grades on their way."""

import json
from collections.abc import Awaitable, Callable
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import trio
from starlette.responses import Response

from gamehall.course.lti import joining, members, signatures
from gamehall.course.lti.calls import PlatformFailure, require_configured
from gamehall.course.lti.platform import MEMBERS_SCOPE, SCORE_SCOPE
from gamehall.course.queries import lti, people
from gamehall.course.refusal import Refusal
from gamehall.course.settings import Course
from gamehall.course.site.requests import SiteRequest, go_to
from gamehall.text import counted


class _Check(NamedTuple):
    name: str
    has_passed: bool
    text: str


async def page(request: SiteRequest) -> Response:
    course = request.course
    store = request.store
    await trio.to_thread.run_sync(signatures.public_keys, course.folder)  # So that there is a key.
    context = store.read(joining.bound_context, course)
    progress = {
        name: await store.read_in_thread(request.site.lti.progress, course, name)
        for name in course.assignments
    }
    return request.page(
        "lti.html",
        context=context,
        progress=progress,
        columns={each.assignment: each for each in store.read(lti.columns)},
        accounts=await store.read_in_thread(lti.accounts),
        everybody={each.id: each for each in await store.read_in_thread(people.everybody)},
        canvas_key=json.dumps(_canvas_key(course), indent=2, ensure_ascii=False),
    )


def _canvas_key(course: Course) -> dict[str, Any]:
    launch = f"{course.url}/lti/launch"
    placement = {
        "placement": "course_navigation",
        "message_type": "LtiResourceLinkRequest",
        "windowTarget": "_blank",
    }
    return {
        "title": course.title,
        "description": "Hand in programs, and see their results.",
        "oidc_initiation_url": f"{course.url}/lti/login",
        "target_link_uri": launch,
        "public_jwk_url": f"{course.url}/lti/jwks",
        "scopes": [SCORE_SCOPE, MEMBERS_SCOPE],
        "extensions": [
            {
                "platform": "canvas.instructure.com",
                "domain": urlsplit(course.url).netloc,
                "privacy_level": "public",
                "settings": {"text": course.title, "placements": [placement]},
            }
        ],
    }


async def test(request: SiteRequest) -> Response:
    """It changes nothing on the platform."""
    platform = request.site.lti.platform(request.course)
    context = request.store.read(joining.bound_context, request.course)

    async def keys() -> str:
        found = await platform.keys(at_most_old=0)
        if not found:
            raise PlatformFailure("There is no RSA key at 'jwks_url'.")
        return f"It has {counted(len(found), 'key')}."

    async def grades() -> str:
        await platform.access_token(SCORE_SCOPE, anew=True)
        for column in request.store.read(lti.columns):
            require_configured(platform.registration, column.url)
        return "The platform takes our signature, and grants access. No grade was sent."

    async def class_list() -> str:
        await platform.access_token(MEMBERS_SCOPE, anew=True)
        if context is None:
            return "Access is granted. The list can be fetched once a course is connected."
        listed = [each for each in await platform.members(_members_url(request)) if each.role]
        addresses = sum(bool(each.email) for each in listed)
        return f"It has {counted(len(listed), 'person', 'people')}, {addresses} with an address."

    steps = {"The platform's keys": keys, "Grades": grades, "The class list": class_list}
    checks = [await _checked(name, step) for name, step in steps.items()]
    return request.page("lti_test.html", checks=checks)


async def _checked(name: str, step: Callable[[], Awaitable[str]]) -> _Check:
    try:
        return _Check(name, True, await step())
    except Refusal as refusal:
        return _Check(name, False, str(refusal))


def _members_url(request: SiteRequest) -> str:
    context = request.store.read(joining.bound_context, request.course)
    if context is None:
        raise Refusal(409, "This site is not yet connected to a course of the platform.")
    if not context.members_url:
        raise Refusal(
            409,
            "No launch has named a class list. On the platform, allow the tool to use Names and "
            "Roles, and then open one of its links again.",
        )
    return context.members_url


async def class_list(request: SiteRequest) -> Response:
    """Without `seen` it only shows the changes. With it, they are applied if they still hold."""
    form = await request.form()
    listed = await request.site.lti.platform(request.course).members(_members_url(request))
    changes = await request.store.read_in_thread(members.changes_by, listed)
    is_applied = form.get("seen") == changes.fingerprint
    if is_applied:
        changes = await request.store.write(
            members.apply,
            request.course,
            listed,
            request.signature({"reason": "By the platform's class list."}),
            seen=form["seen"],
            with_leaving=form.get("leaving") == "yes",
        )
    is_stale = "seen" in form and not is_applied
    return request.page(
        "lti_class_list.html",
        status=409 if is_stale else 200,
        changes=changes,
        is_applied=is_applied,
        is_stale=is_stale,
    )


async def send_now(request: SiteRequest) -> Response:
    """With `again`, it also sends what the platform has acknowledged for that assignment."""
    if name := (await request.form()).get("again"):
        await request.store.write(lti.mark_unsent, request.assignment_named(name).name)
    request.site.lti.sender(request.course).try_now()
    return go_to("/lti")


async def forget_column(request: SiteRequest) -> Response:
    await request.store.write(lti.remove_column, request.assignment.name)
    return go_to("/lti")


async def separate(request: SiteRequest) -> Response:
    person = request.named_person()
    renewed = await request.store.write(joining.separate, person, request.arrived)
    return request.page("new_link.html", renewed=renewed)


async def disconnect(request: SiteRequest) -> Response:
    await request.store.write(lti.unbind)
    return go_to("/lti")
