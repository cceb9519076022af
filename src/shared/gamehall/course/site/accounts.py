"""Signing in and out, the name on the ladder, and staff's help with both."""

from sqlite3 import Connection

from starlette.responses import Response

from gamehall.course import aliases, links
from gamehall.course.queries import people
from gamehall.course.queries.people import Person
from gamehall.course.refusal import Refusal
from gamehall.course.site.requests import SiteRequest, go_to, json_answer


async def health(request: SiteRequest) -> Response:
    if request.site.trouble:
        return json_answer({"status": "the worker is not running"}, 503)
    return json_answer({"status": "ok"})


async def invitation(request: SiteRequest) -> Response:
    """Only a button, so that a mail scanner which fetches the link changes nothing."""
    return request.page("sign_in.html", invited=request.owner_of(request.http.path_params["token"]))


async def sign_in(request: SiteRequest) -> Response:
    person = request.owner_of(request.http.path_params["token"])
    secret = await request.store.write(links.sign_in, person.id, request.arrived)
    answer = go_to("/")
    set_session(request, answer, secret)
    return answer


def set_session(request: SiteRequest, answer: Response, secret: str) -> None:
    secure = has_tls(request)
    answer.set_cookie(request.cookie_name, secret, links.SESSION_TIME, secure=secure, httponly=True)


def has_tls(request: SiteRequest) -> bool:
    return request.http.scope["scheme"] == "https" or request.course.url.startswith("https:")


async def sign_out(request: SiteRequest) -> Response:
    """Staff who view the site as someone else become themselves again."""
    if request.viewer is not None:
        await request.store.write(people.set_viewing, request.session, None)
    else:
        await request.store.write(people.end_session, request.session)
    return go_to("/")


async def set_alias(request: SiteRequest) -> Response:
    team = request.number
    if not any(request.may_see(each, team) for each in request.course.assignments.values()):
        raise Refusal(404, "You are in no such team.")
    form = await request.form()
    alias = str(form.get("alias", ""))
    games = [each.exercise.game for each in request.course.assignments.values()]
    levels = {level for game in games if game is not None for level in game.facts.levels}
    try:
        await request.store.write(aliases.set_alias, team, alias, levels)
    except Refusal as refusal:
        values = {"team": team, "typed": alias, "problem": str(refusal)}
        return request.page("alias.html", status=refusal.status, **values)
    if request.is_staff and form.get("assignment") in request.course.assignments:
        return go_to(f"/staff/{form['assignment']}/teams/{team}")
    return go_to(f"/?named={team}")


async def view_as(request: SiteRequest) -> Response:
    await request.store.write(people.set_viewing, request.session, _named(request).id)
    return go_to("/")


async def new_link(request: SiteRequest) -> Response:
    person = _named(request)
    shown = (await request.form()).get("replaces")

    def renew(db: Connection) -> links.Invitation:
        # A browser that reloads the page with the new link sends the same form again.
        if shown is not None and shown != links.tag_of(db, person.id):
            raise Refusal(
                409,
                "This link has been replaced already, so it was not replaced again. The new one "
                "works, but is shown only once. If you have lost it, go to the team's page and "
                "replace it there.",
            )
        return links.renew(db, person)

    renewed = await request.store.write(renew)
    return request.page("new_link.html", renewed=renewed)


def _named(request: SiteRequest) -> Person:
    person = request.store.read(people.enrolled, request.number)
    if person is None:
        raise Refusal(404, "There is no such person in this course.")
    return person
