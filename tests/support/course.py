"""A course's folder, its running site, and visitors who are no browser."""

import contextlib
import csv
import http.client
import io
import json
import sqlite3
import time
from datetime import UTC, datetime, timedelta
from typing import NamedTuple
from urllib.parse import urlencode

from tests.support.commands import PATIENCE, require, run, start, wait_until
from tests.support.tournament import python_source, write_files

CLASS = """name,email,team,role
Anna Ács,anna@example.org,,
Béla,bela@example.org,Pair,
Cili,cili@example.org,Pair,
<img/src=x/onerror=alert(1)>,dani@example.org,,
Teacher,teacher@example.org,,staff
"""
BET_TIME = 5
BROKEN = "raise SystemExit('my secret crash')"


def bot(hooks=""):
    return python_source(hooks)


def write_settings(folder, *, due_in=3600, late_days=1, limits=""):
    deadline = (datetime.now(UTC) + timedelta(seconds=due_in)).isoformat()
    write_files(folder / "handout", {"notes.txt": "Read me."})
    (folder / "course.toml").write_text(
        f"""title = "Programming"
        time_zone = "Europe/Budapest"
        limits = {{{limits}}}
        [assignments.arena]
        title = "Isola"
        handout = "handout"
        deadline = {deadline}
        late_days = {late_days}
        points = {{protocol = 40, random = 10, class = 20}}
        settings = {{size = 4, bank = 60, start_time = 60, error_gap = 0.05, class_rounds = 4}}
        [assignments.poker]
        deadline = {deadline}
        late_days = {late_days}
        settings = {{bet_time = {BET_TIME}, games = 60, start_time = 60}}
        """
    )


def enrol(folder, text, *flags):
    """The tokens, by what stands before the @."""
    (path := folder.parent / "class.csv").write_text(text, encoding="utf-8")
    result = run("gamehall", "enrol", folder, path, *flags)
    assert result.returncode == 0, result.stderr
    rows = csv.DictReader(io.StringIO(result.stdout))
    return {row["email"].partition("@")[0]: row["link"].rpartition("/")[2] for row in rows}


def begin_course(folder, **settings):
    assert run("gamehall", "init", folder).returncode == 0
    write_settings(folder, **settings)
    return enrol(folder, CLASS)


def rows(folder, query, *values):
    with contextlib.closing(sqlite3.connect(folder / "course.db", timeout=PATIENCE)) as db, db:
        return db.execute(query, values).fetchall()


@contextlib.contextmanager
def serving(folder, *flags):
    require("bwrap")
    with start("gamehall", "serve", folder, "--port", 0, "--jobs", 2, *flags) as server:
        server.port("course")
        yield server
        if server.process.poll() is None:
            assert server.stop() == 0
    assert server.logs("internal error") == []


class Answer(NamedTuple):
    status: int
    headers: object
    body: bytes

    @property
    def text(self):
        return self.body.decode()

    @property
    def json(self):
        return json.loads(self.body)


class Visitor:
    def __init__(self, server, token=None, *, tls=None):
        self.port, self._tls = server.port("course"), tls
        self.headers = {"Authorization": f"Bearer {token}"} if token else {}

    def ask(self, method, path, body=None, **headers):
        connection = (
            http.client.HTTPSConnection("localhost", self.port, timeout=PATIENCE, context=self._tls)
            if self._tls
            else http.client.HTTPConnection("localhost", self.port, timeout=PATIENCE)
        )
        named = {name.replace("_", "-"): value for name, value in headers.items()}
        with contextlib.closing(connection):
            connection.request(method, path, body, self.headers | named)
            answer = connection.getresponse()
            return Answer(answer.status, answer.headers, answer.read())

    def get(self, path):
        return self.ask("GET", path)

    def post(self, path, **fields):
        kind = "application/x-www-form-urlencoded"
        return self.ask("POST", path, urlencode(fields), content_type=kind)

    def signed_in(self, token):
        """From now on it sends what a browser would, from the site's own pages."""
        cookie = self.post(f"/sign-in/{token}").headers["set-cookie"].partition(";")[0]
        self.headers = {"Cookie": cookie, "Origin": f"http://localhost:{self.port}"}
        return self

    def send(self, path, files, field="file", **fields):
        body = "".join(
            f'--b0undary\r\nContent-Disposition: form-data; name="{name}"\r\n\r\n{value}\r\n'
            for name, value in fields.items()
        ).encode()
        body += b"".join(
            f'--b0undary\r\nContent-Disposition: form-data; name="{field}"; '
            f'filename="{name}"\r\n\r\n'.encode()
            + (content.encode() if isinstance(content, str) else content)
            + b"\r\n"
            for name, content in files.items()
        )
        kind = "multipart/form-data; boundary=b0undary"
        return self.ask("POST", path, body + b"--b0undary--\r\n", content_type=kind)

    def upload(self, content, name="bot.py", to="arena"):
        return self.send(f"/api/assignments/{to}/submissions", {name: content})

    def verdict(self, submission):
        def checked():
            found = self.get(f"/api/submissions/{submission}").json
            return found if found["status"] in ("passed", "failed") else time.sleep(0.2)

        return wait_until(checked, "the check")

    def hand_in(self, content, **options):
        return self.verdict(self.upload(content, **options).json["id"])
