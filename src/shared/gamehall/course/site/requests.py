"""One request: who makes it, what she may see, and the ways to answer."""

import time
from collections import Counter, OrderedDict
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple
from urllib.parse import quote, urlsplit

import msgspec
import trio
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from gamehall.course.handing_in import deadline_of
from gamehall.course.links import hashed
from gamehall.course.lti.tool import Tool
from gamehall.course.queries import people, teams, versions
from gamehall.course.queries.decisions import Signature
from gamehall.course.queries.people import Person
from gamehall.course.queries.teams import Team
from gamehall.course.queries.versions import Version
from gamehall.course.refusal import Refusal
from gamehall.course.reloading import Reloader
from gamehall.course.settings import Assignment, Course
from gamehall.course.site.pages import templates
from gamehall.course.store import CourseStore, open_store

_COOKIE = "gamehall"
WRONG_TRIES = 20  # Wrong tokens from one address within the window.
WRONG_WINDOW = 600  # Seconds.
SMALL_BODY = 64 * 1024  # Bytes in a form that has no files.
_MOST_FIELDS = 200
_ADDRESSES_KEPT = 10_000
_LARGEST_ID = 2**63 - 1  # SQLite's.

# For a page that grading has made, which has its style within it.
PLAIN_PAGE = {"content-security-policy": "default-src 'none'; style-src 'unsafe-inline'; sandbox"}


class Reader(NamedTuple):
    """An assistant, and the team whose work she last opened for marking."""

    name: str
    assignment: str
    team: int
    since: float


@dataclass
class Site:
    course: Course
    store: CourseStore
    warnings: list[str]  # For staff, from when the settings were last read.
    reloader: Reloader | None = None  # It is there while the site is served.
    saving_settings: trio.Lock = field(default_factory=trio.Lock)
    trouble: str = ""  # Why the worker is not running.
    imports: str = ""  # The import map of its pages.
    sending: Counter[int] = field(default_factory=Counter)  # Uploads under way, by person.
    wrong_tries: OrderedDict[str, tuple[int, float]] = field(default_factory=OrderedDict)
    readers: dict[int, Reader] = field(default_factory=dict)  # By person.
    lti: Tool = field(default_factory=Tool)
    # An opened upload is in memory, so only a few are open at once.
    opening_archives: trio.CapacityLimiter = field(default_factory=lambda: trio.CapacityLimiter(2))
    # Threads take turns in Python, so more of them would only slow the event loop.
    rendering: trio.CapacityLimiter = field(default_factory=lambda: trio.CapacityLimiter(2))


class SiteRequest:
    def __init__(self, site: Site, http: Request) -> None:
        self.site = site
        self.course = site.course
        self.store = site.store
        self.http = http
        self.arrived = time.time()
        self.signed_in: Person | None = None
        self.viewer: Person | None = None  # The member of staff who views the site as that person.
        self.session: bytes | None = None

    @property
    def cookie_name(self) -> str:
        """A browser sends a host's cookies to all its ports, and each may serve another course."""
        port = self.http.headers.get("host", "").rpartition(":")[2]
        return f"{_COOKIE}-{port}" if port.isascii() and port.isdigit() else _COOKIE

    def identify(self) -> None:
        scheme, _, token = self.http.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer":
            self.signed_in = self.owner_of(token.strip())
            return
        cookies = self.http.cookies
        # Sessions from before a course had a cookie of its own stay valid.
        secret = cookies.get(self.cookie_name) or cookies.get(_COOKIE, "")
        session = self.store.read(people.session, hashed(secret), self.arrived)
        if session is None:
            return
        self.session = session.secret
        self.signed_in = self.store.read(people.enrolled, session.person)
        viewed = self.store.read(people.enrolled, session.viewing)
        if self.is_staff and viewed is not None:
            self.viewer = self.signed_in
            self.signed_in = viewed

    def owner_of(self, token: str) -> Person:
        """A right token always works: it cannot be guessed, and a whole class shares an address."""
        person = self.store.read(people.with_token, hashed(token))
        if person is not None:
            return person
        if self._count_wrong_try() > WRONG_TRIES:
            raise Refusal(429, "Too many wrong links have come from your address. Check yours.")
        raise Refusal(
            401, "This link or token is not valid. Copy all of it, or ask staff for a new one."
        )

    def _count_wrong_try(self) -> int:
        tries = self.site.wrong_tries
        address = self.http.client.host if self.http.client else ""
        count, since = tries.pop(address, (0, self.arrived))
        if self.arrived >= since + WRONG_WINDOW:
            count, since = 0, self.arrived
        tries[address] = count + 1, since
        if len(tries) > _ADDRESSES_KEPT:
            tries.popitem(last=False)
        return count + 1

    def require_own_origin(self) -> None:
        """Browsers say which page sends a form, and no page can change that."""
        headers = self.http.headers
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
    def person(self) -> Person:
        """For the routes that nobody reaches without signing in."""
        assert self.signed_in is not None
        return self.signed_in

    @property
    def is_staff(self) -> bool:
        return self.signed_in is not None and self.signed_in.role == "staff"

    def team_in(self, assignment: Assignment) -> Team:
        return self.store.read(teams.of_person, assignment.name, self.person.id)

    def may_see(self, assignment: Assignment, team: int | None) -> bool:
        return self.is_staff or team == self.team_in(assignment).id

    @property
    def number(self) -> int:
        """The id in the address."""
        return min(int(self.http.path_params["id"]), _LARGEST_ID)

    @property
    def assignment(self) -> Assignment:
        return self.assignment_named(self.http.path_params["name"])

    @property
    def assignments(self) -> dict[str, Assignment]:
        """Students see an assignment only once it has opened."""
        return {
            name: each
            for name, each in self.course.assignments.items()
            if self.is_staff or each.is_open(self.arrived)
        }

    def assignment_named(self, name: str) -> Assignment:
        if name not in self.assignments:
            there = ", ".join(self.assignments) or "none yet"
            raise Refusal(404, f"There is no assignment '{name[:40]}'. This course has: {there}.")
        return self.course.assignments[name]

    def deadline(self, assignment: Assignment, team: int) -> float:
        return self.store.read(deadline_of, assignment, team)

    def version(self) -> tuple[Version, Assignment]:
        """The one in the address, if this person may see it."""
        name = self.store.read(versions.assignment_of, self.number)
        if name is not None:
            assignment = self.assignment_named(name)
            version = self.store.read(versions.by_id, assignment, self.number)
            is_owner = self.store.read(versions.is_owner, version.id, self.person.id)
            if is_owner or self.may_see(assignment, version.team):
                return version, assignment
        raise Refusal(404, "You have no such submission.")

    def team(self) -> Team:
        """The one in the address."""
        found = self.store.read(teams.by_id, self.number)
        if found is None or not self.store.read(teams.members, self.assignment.name, found.id):
            raise Refusal(404, f"{self.assignment.title} has no such team.")
        return found

    def members_meant(self, team: Team, member: str | None) -> list[Person]:
        """The member whose id a form has given, or else all students of the team."""
        members = self.store.read(teams.members, self.assignment.name, team.id)
        if not member:
            return [each for each in members if each.role == "student"] or members
        meant = [each for each in members if str(each.id) == member]
        if not meant:
            raise Refusal(404, "That student is not in this team.")
        return meant

    def named_person(self) -> Person:
        """The one in the address, also if she has left."""
        found = self.store.read(people.by_id, self.number)
        if found is None:
            raise Refusal(404, "There is no such person in this course.")
        return found

    async def form(self) -> dict[str, str]:
        """The fields of a form that has no files."""
        sent = await self.http.form(max_files=0, max_fields=_MOST_FIELDS, max_part_size=SMALL_BODY)
        return {name: str(value).replace("\r\n", "\n").strip() for name, value in sent.items()}

    def signature(self, form: Mapping[str, str]) -> Signature:
        """For the decision that this request makes."""
        return Signature(self.person.id, self.arrived, form.get("reason", ""))

    def page(self, template: str, *, status: int = 200, **values: Any) -> Response:
        """Its text is made later, by `render`."""
        values |= {
            "status": status,
            "request": self,
            "course": self.course,
            "moment": self.course.moment,
        }
        return Page(template, values, status)

    async def render(self, page: "Page") -> None:
        """A long page takes a second, in which the event loop must go on stamping uploads."""

        def in_thread() -> bytes:
            # A template may read too, and a connection belongs to one thread.
            with open_store(self.course.folder) as self.store:
                text = templates.get_template(page.template).render(page.values)
            return text.encode(errors="replace")

        try:
            page.body = await trio.to_thread.run_sync(in_thread, limiter=self.site.rendering)
        finally:
            self.store = self.site.store
        page.headers["content-length"] = str(len(page.body))


class Page(HTMLResponse):
    def __init__(self, template: str, values: Mapping[str, Any], status: int) -> None:
        super().__init__(status_code=status)
        self.template = template
        self.values = values


def whole_number(text: object) -> int:
    if not (isinstance(text, str) and text.isascii() and text.isdigit() and len(text) < 18):
        raise Refusal(400, "That is not the number of anything here.")
    return int(text)


def json_answer(value: object, status: int = 200) -> Response:
    return Response(msgspec.json.encode(value), status, media_type="application/json")


def attachment(name: str, content: bytes) -> Response:
    disposition = {
        "content-disposition": f"attachment; filename*=UTF-8''{quote(name, errors='replace')}"
    }
    return Response(content, media_type="application/octet-stream", headers=disposition)


def go_to(path: str) -> Response:
    return RedirectResponse(path, 303)
