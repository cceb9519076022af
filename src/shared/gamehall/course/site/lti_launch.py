"""Arriving from a learning platform. `lti.logins` says why a launch has three steps."""

import re
import secrets
from collections.abc import Mapping
from sqlite3 import Connection
from typing import Any
from urllib.parse import quote, urlencode

import trio
from starlette.responses import Response

from gamehall.course import links
from gamehall.course.lti import joining, signatures
from gamehall.course.lti.logins import STEP_TIME, Arrival, new_login
from gamehall.course.lti.messages import Launch, launch_of, require_same
from gamehall.course.lti_settings import Registration
from gamehall.course.queries import people
from gamehall.course.queries.people import Person
from gamehall.course.refusal import Refusal
from gamehall.course.site.accounts import has_tls, set_session
from gamehall.course.site.requests import SiteRequest, go_to, json_answer
from gamehall.text import printable

# Any site may frame this one page, since a platform's pages need not be on the hosts of its
# services. It has no script, no form and no secret, and only a link that anybody could write.
_FRAMED_POLICY = (
    "default-src 'none'; style-src 'self'; img-src 'self'; base-uri 'none'; form-action 'none'; "
    "frame-ancestors *"
)
_OWN_WINDOW = "own_window"
_LOGIN_FIELDS = ("iss", "client_id", "lti_deployment_id", "login_hint", "lti_message_hint")


async def public_keys(request: SiteRequest) -> Response:
    """A platform may ask for them while it is being set up, before there is an `[lti]`."""
    folder = request.course.folder
    if not await trio.Path(folder, signatures.KEY_FILE).exists():
        joining.registration_in(request.course)
    return json_answer(await trio.to_thread.run_sync(signatures.public_keys, folder))


async def login(request: SiteRequest) -> Response:
    """Its answers are the only ones that may be framed. They know nothing of who is signed in."""
    sent = await request.form() if request.http.method == "POST" else request.http.query_params
    try:
        registration = joining.registration_in(request.course)
        _require_login(sent, registration)
    except Refusal as refusal:
        return _for_a_frame(request, status=refusal.status, problem=str(refusal))
    # In a frame our cookies would be a third party's. A browser that does not say where the page
    # is shown gets the button too.
    if request.http.headers.get("sec-fetch-dest") != "document" and _OWN_WINDOW not in sent:
        fields = {name: sent[name] for name in _LOGIN_FIELDS if name in sent}
        address = f"{request.course.url}/lti/login?{urlencode({**fields, _OWN_WINDOW: 'yes'})}"
        return _for_a_frame(request, address=address)

    started = new_login()
    query = {
        "scope": "openid",
        "response_type": "id_token",
        "response_mode": "form_post",
        "prompt": "none",
        "client_id": registration.client_id,
        "redirect_uri": f"{request.course.url}/lti/launch",
        "state": request.site.lti.logins.add(started, request.arrived),
        "nonce": started.nonce,
        **{name: sent[name] for name in ("login_hint", "lti_message_hint") if name in sent},
    }
    separator = "&" if "?" in registration.auth_url else "?"
    answer = go_to(f"{registration.auth_url}{separator}{urlencode(query)}")
    answer.set_cookie(
        started.cookie_name,
        started.cookie_value,
        STEP_TIME,
        path="/lti/launch",
        secure=has_tls(request),
        httponly=True,
    )
    return answer


def _for_a_frame(request: SiteRequest, **values: Any) -> Response:
    answer = request.page("lti_step.html", **values)
    answer.headers["content-security-policy"] = _FRAMED_POLICY
    return answer


def _require_login(sent: Mapping[str, str], registration: Registration) -> None:
    if not sent.get("iss") or not sent.get("login_hint"):
        raise Refusal(400, "This address is for the platform. Open the link in your course there.")
    require_same("issuer", sent["iss"], "issuer", registration.issuer)
    if sent.get("client_id"):
        require_same("client id", sent["client_id"], "client_id", registration.client_id)
    if deployment := sent.get("lti_deployment_id"):
        require_same("deployment", deployment, "deployment_id", registration.deployment_id)


async def take_token(request: SiteRequest) -> Response:
    """The one form that comes from another site and bears on signing in. Its token is its proof."""
    registration = joining.registration_in(request.course)
    tool = request.site.lti
    form = await request.form()
    if "state" not in form and "error" not in form:
        raise Refusal(400, "This is no launch of LTI 1.3. The platform may be set to LTI 1.1.")
    if "error" in form:
        reason = printable(f"{form['error']} {form.get('error_description', '')}".strip(), 200)
        raise Refusal(
            403,
            f"The platform has refused the launch ({reason}). Load its page again, and open the "
            "link anew.",
        )
    started = tool.logins.take(form["state"], request.arrived)
    payload = await tool.platform(request.course).verified(form.get("id_token", ""))
    launch = launch_of(payload, registration, started.nonce, request.arrived)
    ticket = tool.arrivals.add(Arrival(started, launch, registration), request.arrived)
    # After a redirect the request would still be another site's, and some versions of Safari then
    # hold back our cookies.
    return request.page("lti_step.html", onward=f"/lti/launch?ticket={ticket}")


async def enter(request: SiteRequest) -> Response:
    joining.registration_in(request.course)
    tool = request.site.lti
    request.identify()
    if "opening" in request.http.query_params:
        return _until_it_opens(request, request.http.query_params["opening"])
    if "ticket" not in request.http.query_params:
        raise Refusal(400, "This address is for the platform. Open the link in your course there.")
    arrival = tool.arrivals.take(request.http.query_params["ticket"], request.arrived)
    cookie = request.http.cookies.get(arrival.login.cookie_name, "")
    if not secrets.compare_digest(links.hashed(cookie), links.hashed(arrival.login.cookie_value)):
        raise Refusal(
            403,
            "This browser lacks the cookie with which the launch began. Allow cookies for "
            f"{request.course.url}, and open the platform's link again.",
        )
    _require_current(request, arrival)
    person = request.viewer or request.signed_in
    launch = arrival.launch
    if person and request.store.read(joining.needs_her_word, request.course, launch, person):
        answer = request.page(
            "lti_join.html",
            launch=launch,
            person=person,
            is_bound=request.store.read(joining.bound_context, request.course) is not None,
            question=tool.questions.add((person.id, arrival), request.arrived),
        )
    else:
        answer = await _sign_in(request, launch, joined_to=None)
    answer.delete_cookie(arrival.login.cookie_name, path="/lti/launch")
    return answer


def _until_it_opens(request: SiteRequest, name: str) -> Response:
    """It has an address of its own, since a student who waits will load it again."""
    if request.signed_in is None or name not in request.course.assignments:
        return go_to("/")
    if name in request.assignments:
        return go_to(f"/assignments/{quote(name)}")
    return request.page("lti_not_open.html")


async def join(request: SiteRequest) -> Response:
    """The answer to the question whether a launch is that of the person who is signed in."""
    form = await request.form()
    asked, arrival = request.site.lti.questions.take(form.get("question", ""), request.arrived)
    _require_current(request, arrival)
    person = request.viewer or request.person
    if asked != person.id:
        raise Refusal(403, "Somebody else has signed in meanwhile. Open the platform's link again.")
    return await _sign_in(request, arrival.launch, person if form.get("mine") == "yes" else None)


def _require_current(request: SiteRequest, arrival: Arrival) -> None:
    if arrival.registration != request.course.lti:
        raise Refusal(409, "The course's [lti] has just changed. Open the platform's link again.")


async def _sign_in(request: SiteRequest, launch: Launch, joined_to: Person | None) -> Response:
    def change(db: Connection) -> tuple[Person, str]:
        if joined_to is not None:
            joining.join_signed_in(db, request.course, launch, joined_to, request.arrived)
        person = joining.admit(db, request.course, launch, request.arrived)
        # Otherwise her launches in one browser would push out the sessions of her others.
        people.end_session(db, request.session)
        return person, links.sign_in(db, person.id, request.arrived)

    person, secret = await request.store.write(change)
    answer = go_to(_landing(request, launch, person))
    set_session(request, answer, secret)
    return answer


def _landing(request: SiteRequest, launch: Launch, person: Person) -> str:
    """The assignment's own page says if there is none of that name."""
    name = quote(re.sub(r"[/\\]", " ", launch.assignment[:100]))
    if not name:
        return "/"
    if person.role == "staff":
        return f"/staff/{name}"
    assignment = request.course.assignments.get(launch.assignment)
    if assignment is not None and not assignment.is_open(request.arrived):
        return f"/lti/launch?opening={name}"
    return f"/assignments/{name}"


async def token_page(request: SiteRequest) -> Response:
    joining.registration_in(request.course)
    return _offer_token(request)


def _offer_token(request: SiteRequest, status: int = 200, problem: str = "") -> Response:
    tag = request.store.read(links.tag_of, request.person.id)
    return request.page("lti_token.html", status=status, problem=problem, tag=tag, link=None)


async def make_token(request: SiteRequest) -> Response:
    """Whoever came from the platform has never seen her personal link, so she replaces it."""
    joining.registration_in(request.course)
    person = request.person
    shown = (await request.form()).get("replaces")

    def renew(db: Connection) -> tuple[str, str]:
        # A browser that reloads the page with the new link sends the same form again.
        if shown != links.tag_of(db, person.id):
            raise Refusal(409, "You have made that link already. It works, but is shown only once.")
        return links.renew(db, person).token, links.sign_in(db, person.id, request.arrived)

    try:
        token, secret = await request.store.write(renew)
    except Refusal as refusal:
        return _offer_token(request, refusal.status, str(refusal))
    answer = request.page("lti_token.html", link=request.course.link(token), token=token)
    set_session(request, answer, secret)
    return answer
