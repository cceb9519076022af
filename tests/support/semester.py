"""A course's real site and store in this process, with a clock and a grader that a test steers.

An upload is a line of three shares: for the protocol, for the level, and the bot's strength.
"""

import contextlib
import csv
import io
import re
from datetime import UTC, datetime
from types import SimpleNamespace

import trio
from starlette.datastructures import Headers

from gamehall.course import counting, enrolment, starting, store
from gamehall.course.class_grading import ClassGrading
from gamehall.course.class_list import parse_class_list
from gamehall.course.queries import jobs, people, teams, versions
from gamehall.course.settings import parse_course
from gamehall.course.site.app import make_app
from gamehall.course.site.requests import Site
from gamehall.errors import GamehallError
from gamehall.grading.exercise import Assessment, Score
from gamehall.storage.failures import StorageError
from gamehall.storage.files import open_for_writing
from gamehall.submissions.entrants import Entrant
from tests.support.course import Answer, Visitor

DAY = 86_400
START = datetime(2031, 1, 1, tzinfo=UTC).timestamp()
DEADLINES = {"first": START + 10 * DAY, "second": START + 20 * DAY}


def written(seconds):
    return datetime.fromtimestamp(seconds, UTC).isoformat()


def settings_text(*, deadlines=DEADLINES, report=0, talk=0, protocol=40, size=7, top="", each=""):
    """`top` has further lines for the course, and `each` for every assignment."""
    text = "limits = {uploads_per_hour = 1000}\n" + top
    for name, deadline in deadlines.items():
        text += f"""[assignments.{name}]
            game = "arena"
            title = "{name}"
            deadline = {written(deadline)}
            late_days = 3
            points = {{protocol = {protocol}, random = 10, class = 20}}
            by_hand = {{report = {report}, talk = {talk}}}
            settings = {{size = {size}}}
            {each}
            """
    return text


def assessed(contents, parts):
    """The points for the class depend on the strongest entrant, as the real ones do."""
    shares = [[float(word) for word in content.split()[:3]] for content in contents]
    best = max(strength for _, _, strength in shares)
    assessments = []
    for protocol, level, strength in shares:
        found = {"protocol": protocol, "random": level, "class": strength / best}
        assessments.append(Assessment({part: Score(found[part], "Scripted.") for part in parts}))
    return assessments


class Caller(Visitor):
    def __init__(self, semester, token):
        self._semester = semester
        self.headers = {"Authorization": f"Bearer {token}"}

    def ask(self, method, path, body=None, **headers):
        named = self.headers | {name.replace("_", "-"): value for name, value in headers.items()}
        path, _, query = path.partition("#")[0].partition("?")
        scope = {
            "type": "http",
            "method": method,
            "asgi": {"spec_version": "2.4"},
            "scheme": "http",
            "path": path,
            "query_string": query.encode(),
            "headers": Headers(named).raw,
        }
        sent = []

        async def receive():
            content = body.encode() if isinstance(body, str) else body or b""
            return {"type": "http.request", "body": content}

        async def send(message):
            sent.append(message)

        self._semester.now += 1
        trio.run(self._semester.app, scope, receive, send)
        content = b"".join(each["body"] for each in sent[1:])
        return Answer(sent[0]["status"], Headers(raw=sent[0]["headers"]), content)

    def read(self, path):
        """The words of a page."""
        answer = self.get(path)
        assert answer.status == 200, answer.text
        return words(answer)


def words(answer):
    text = re.sub(r"<[^>]*>", " ", answer.text).replace("&#39;", "'").replace("&nbsp;", " ")
    return re.sub(r" ([.,:])", r"\1", " ".join(text.split()))


def field(answer, name):
    return re.search(f'name="{name}" value="([^"]*)"', answer.text)[1]


class Semester:
    def __init__(self, folder, monkeypatch, **settings):
        self.folder = folder
        self.now = START
        self.callers = {}
        self._open = contextlib.ExitStack()
        clock = SimpleNamespace(time=lambda: self.now)
        monkeypatch.setattr("gamehall.course.site.requests.time", clock)
        monkeypatch.setattr("gamehall.course.class_grading.time", clock)
        self.restart(**settings)
        self.enrol("name,email,role\nTess,tess@uni.edu,staff\nTom,tom@uni.edu,staff")
        self.staff = self["tess"]

    def __getitem__(self, name):
        return self.callers[name]

    def close(self):
        self._open.close()

    def restart(self, **settings):
        self.close()
        self.course = parse_course(self.folder, settings_text(**settings))
        (self.folder / "course.toml").write_text(self.course.text, "utf-8")
        self._open.enter_context(open_for_writing(str(self.folder / store.FILE), store.SCHEMA))
        self.store = self._open.enter_context(store.open_store(self.folder))
        self.warnings = self.store.transact(starting.prepare, self.course, self.now)
        self.site = Site(self.course, self.store, self.warnings)
        self.app = make_app(self.site)
        for assignment in self.course.assignments.values():
            self.store.transact(versions.restart_work, assignment.name)

    def enrol(self, text, only=None):
        """Returns the remarks."""
        listed, _ = parse_class_list(text.encode())
        assignment = self.course.assignments.get(only)
        done = self.store.transact(enrolment.enrol, self.course, listed, self.now, only=assignment)
        for each in done.invitations:
            self.callers[each.email.partition("@")[0]] = Caller(self, each.token)
        return done.remarks

    def pair(self, only=None, **team_of):
        rows = [f"{name.title()},{name}@uni.edu,{team}" for name, team in team_of.items()]
        return self.enrol("\n".join(["name,email,team", *rows]), only)

    def person(self, name):
        everybody = self.store.read(people.everybody)
        return next(each.id for each in everybody if each.email == f"{name}@uni.edu")

    def record(self, name, assignment="first"):
        """The address of the staff's page on a student."""
        return f"/staff/{assignment}/people/{self.person(name)}"

    def team(self, name, assignment="first"):
        """The address of the staff's page on her team."""
        team = self.store.read(teams.of_person, assignment, self.person(name))
        return f"/staff/{assignment}/teams/{team.id}"

    def _content(self, version):
        return self.store.read(versions.file_of, version)[1].decode()

    def check(self, version, assignment="first", shares=None):
        """`shares` is for an upload that is no line of them."""
        (found,) = assessed([shares or self._content(version)], ["protocol"])
        faults = [] if found.scores["protocol"].share == 1 else ["starts"]
        assignment = self.course.assignments[assignment]
        self.store.transact(counting.record_check, assignment, version, found, faults)

    def to_score(self, assignment="first"):
        assignment = self.course.assignments[assignment]
        return [each.id for each in self.store.read(versions.to_score, assignment)]

    def score(self, version, assignment="first"):
        (found,) = assessed([self._content(version)], ["protocol", "random"])
        assignment = self.course.assignments[assignment]
        self.store.transact(counting.record_points, assignment, version, found)

    def hand_in(self, name, content, assignment="first"):
        """Returns the id of the version, once the worker has nothing left to do for it."""
        version = self[name].upload(content, "bot.py", to=assignment).json["id"]
        self.check(version, assignment)
        while wanted := self.to_score(assignment):
            self.score(wanted[0], assignment)
        return version

    def receipt(self, version):
        return self.staff.get(f"/api/submissions/{version}").json

    def run_job(self, assignment="first", job=None):
        """Do the staff's next job as the worker does."""

        async def assess(entrants, parts, _show):
            return assessed([each.digest for each in entrants], parts)

        async def measure_levels(_parts, _show):
            return []

        def entrant(version):
            return contextlib.nullcontext(Entrant(name="", digest=self._content(version)))

        grading = ClassGrading(
            self.course,
            self.course.assignments[assignment],
            self.store,
            SimpleNamespace(assess=assess, measure_levels=measure_levels, remarks=[]),
            SimpleNamespace(entrant=entrant),
        )
        job = job or self.store.read(jobs.next_staff_job, assignment)
        try:
            trio.run(grading.carry_out, job)
        except* StorageError:
            raise
        except* GamehallError as errors:
            self.store.transact(jobs.fail, job.id, str(errors.exceptions[0]))

    def grade(self, assignment="first"):
        self.now = max(self.now, self.course.assignments[assignment].deadline)
        assert self.staff.post(f"/staff/{assignment}/grade").status == 303
        self.run_job(assignment)

    def publish(self, assignment="first"):
        assert self.staff.post(f"/staff/{assignment}/publish", shown="yes").status == 303

    def sheet(self, file, assignment="first"):
        body = self.staff.get(f"/staff/{assignment}/files/{file}").body
        return list(csv.DictReader(io.StringIO(body.decode("utf-8-sig"))))

    def totals(self, file="published.csv", assignment="first"):
        rows = self.sheet(file, assignment)
        return {row["name"]: float(row["total"]) if row["total"] else None for row in rows}
