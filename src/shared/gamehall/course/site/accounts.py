"""Signing in and out, the name on the ladder, and staff's help with both."""

from starlette.responses import Response

from gamehall.course import people
from gamehall.course.site.visits import COOKIE, Visit, go_to, json_answer
from gamehall.course.store import Refusal, Row


async def health(visit: Visit) -> Response:
    if visit.site.trouble:
        return json_answer({"status": "the worker is not running"}, 503)
    return json_answer({"status": "ok"})


async def invitation(visit: Visit) -> Response:
    """Only a button, so that a mail scanner which fetches the link changes nothing."""
    return visit.page("sign_in.html", invited=visit.owner_of(visit.request.path_params["token"]))


async def sign_in(visit: Visit) -> Response:
    person = visit.owner_of(visit.request.path_params["token"])["id"]
    secret = await visit.store.write(lambda db: people.sign_in(db, person, visit.arrived))
    secure = visit.request.scope["scheme"] == "https" or visit.course.url.startswith("https:")
    answer = go_to("/")
    answer.set_cookie(COOKIE, secret, people.SESSION_TIME, secure=secure, httponly=True)
    return answer


async def sign_out(visit: Visit) -> Response:
    """Staff who view the site as someone else become themselves again."""
    ending = "UPDATE sessions SET viewing = NULL" if visit.viewer else "DELETE FROM sessions"
    await visit.store.execute(f"{ending} WHERE secret = ?", visit.session)
    return go_to("/")


async def set_alias(visit: Visit) -> Response:
    if not visit.may_see(team := visit.number):
        raise Refusal(404, "You are in no such team.")
    alias = str((await visit.form()).get("alias", ""))
    levels = {level for each in visit.course.homeworks.values() for level in each.levels}
    await visit.store.write(lambda db: people.set_alias(db, team, alias, levels))
    return go_to("/")


async def view_as(visit: Visit) -> Response:
    query = "UPDATE sessions SET viewing = ? WHERE secret = ?"
    await visit.store.execute(query, _named(visit)["id"], visit.session)
    return go_to("/")


async def new_link(visit: Visit) -> Response:
    person = _named(visit)
    renewed = await visit.store.write(lambda db: people.renew(db, person))
    return visit.page("new_link.html", renewed=renewed)


def _named(visit: Visit) -> Row:
    if (person := visit.enrolled(visit.number)) is None:
        raise Refusal(404, "There is no such person in this course.")
    return person
