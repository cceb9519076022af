"""One request: who makes it, what she may see, and the ways to answer."""

import time
from collections import Counter, OrderedDict
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

import msgspec
from starlette.datastructures import FormData
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from gamehall.course.people import hashed
from gamehall.course.settings import Course, Homework
from gamehall.course.site.pages import templates
from gamehall.course.store import Refusal, Row, Store
from gamehall.course.versions import WITH_DEADLINE, deadline_of

COOKIE = "gamehall"
WRONG_TRIES, WRONG_WINDOW = 20, 600  # From one address, in so many seconds.
_ADDRESSES_KEPT = 10_000
_PERSON = "SELECT people.*, alias FROM people JOIN named_teams ON named_teams.id = team"
_LARGEST_ID = 2**63 - 1


@dataclass
class Site:
    course: Course
    store: Store
    trouble: str = ""  # Why the worker is not running.
    imports: str = ""  # The import map of its pages.
    sending: Counter[int] = field(default_factory=Counter)  # Uploads under way, by person.
    wrong_tries: OrderedDict[str, tuple[int, float]] = field(default_factory=OrderedDict)


class Visit:
    def __init__(self, site: Site, request: Request) -> None:
        self.site, self.course, self.store = site, site.course, site.store
        self.request, self.arrived = request, time.time()
        self.person: Row = None
        self.viewer: Row = None  # The member of staff who looks through `person`'s eyes.
        self.session: bytes | None = None

    def identify(self) -> None:
        scheme, _, token = self.request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer":
            self.person = self.owner_of(token.strip())
        elif secret := self.request.cookies.get(COOKIE):
            query = "SELECT * FROM sessions WHERE secret = ? AND expires > ?"
            if session := self.store.row(query, hashed(secret), self.arrived):
                self.session, self.person = session["secret"], self.enrolled(session["person"])
                if self.is_staff and (seen := self.enrolled(session["viewing"])):
                    self.viewer, self.person = self.person, seen

    def enrolled(self, person: int | None) -> Row:
        return self.store.row(f"{_PERSON} WHERE people.id = ? AND role != 'left'", person)

    def owner_of(self, token: str) -> Row:
        """A right token always works: it cannot be guessed, and a whole class shares an address."""
        if person := self.store.row(f"{_PERSON} WHERE token = ? AND role != 'left'", hashed(token)):
            return person
        tries, client = self.site.wrong_tries, self.request.client
        count, since = tries.pop(address := client.host if client else "", (0, self.arrived))
        count, since = (
            (count + 1, since) if self.arrived < since + WRONG_WINDOW else (1, self.arrived)
        )
        tries[address] = count, since
        if len(tries) > _ADDRESSES_KEPT:
            tries.popitem(last=False)
        if count > WRONG_TRIES:
            raise Refusal(429, "Too many wrong links have come from your address. Check yours.")
        raise Refusal(
            401, "This link or token is not valid. Copy all of it, or ask staff for a new one."
        )

    def require_own_origin(self) -> None:
        """Browsers say which page sends a form, and no page can change that."""
        headers = self.request.headers
        if (fetched_by := headers.get("sec-fetch-site")) is not None:
            is_own = fetched_by == "same-origin"
        elif (origin := headers.get("origin")) is not None:
            is_own = origin.partition("://")[2] in (
                headers.get("host"),
                urlsplit(self.course.url)[1],
            )
        else:
            is_own = self.session is None
        if not is_own:
            raise Refusal(403, "This did not come from a page of this site, and was not done.")

    @property
    def is_staff(self) -> bool:
        return self.person is not None and self.person["role"] == "staff"

    @property
    def team(self) -> int:
        return int(self.person["team"])

    def may_see(self, team: int | None) -> bool:
        return self.is_staff or team == self.team

    @property
    def number(self) -> int:
        """The id in the address."""
        return min(int(self.request.path_params["id"]), _LARGEST_ID)

    @property
    def homework(self) -> Homework:
        return self.homework_named(self.request.path_params["name"])

    def homework_named(self, name: str) -> Homework:
        if name not in self.course.homeworks:
            there = ", ".join(self.course.homeworks)
            raise Refusal(404, f"There is no assignment '{name[:40]}'. This course has: {there}.")
        return self.course.homeworks[name]

    def deadline(self, homework: Homework, team: int) -> float:
        return self.store.read(lambda db: deadline_of(db, homework, team))

    def version(self) -> tuple[Row, Homework]:
        """The one in the address."""
        found = self.store.row("SELECT assignment, team FROM versions WHERE id = ?", self.number)
        if found is None or not self.may_see(found["team"]):
            raise Refusal(404, "You have no such submission.")
        homework = self.homework_named(found["assignment"])
        query = f"{WITH_DEADLINE} WHERE id = ?"
        return self.store.row(query, homework.deadline, self.number), homework

    async def form(self) -> FormData:
        """One without files."""
        return await self.request.form(max_files=0, max_fields=10, max_part_size=1000)

    def page(self, template: str, *, status: int = 200, **values: Any) -> Response:
        values |= {"visit": self, "course": self.course, "moment": self.course.moment}
        text = templates.get_template(template).render(values)
        return HTMLResponse(text.encode(errors="replace"), status)


def whole_number(text: object) -> int:
    if not (isinstance(text, str) and text.isascii() and text.isdigit() and len(text) < 18):
        raise Refusal(400, "That is not the number of anything here.")
    return int(text)


def json_answer(value: object, status: int = 200) -> Response:
    return Response(msgspec.json.encode(value), status, media_type="application/json")


def go_to(path: str) -> Response:
    return RedirectResponse(path, 303)
