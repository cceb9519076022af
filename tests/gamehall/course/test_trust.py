"""Who may see and do what on a course site, and what it refuses."""

import re
import socket
import ssl
from types import SimpleNamespace

import pytest
import trustme

from gamehall.course.site.app import ROUTES
from tests.support.commands import run, wait_until
from tests.support.course import BROKEN, Visitor, begin_course, bot, enrol, rows, serving

ROLES = ("stranger", "classmate", "author", "teammate", "viewing", "staff")
_OPEN, _ALL = (200,) * 6, (401, 200, 200, 200, 200, 200)
_OWN, _STAFF = (401, 404, 200, 200, 200, 200), (401, 403, 403, 403, 403, 200)
_OWN_CHANGE, _STAFF_CHANGE = (401, 404, 303, 303, 403, 303), (401, 403, 403, 403, 403, 303)
# `viewing` is staff who view the site as the author. What ends a session comes last.
STATUSES = {
    "GET /healthz": _OPEN,
    "GET /sign-in/{token}": _OPEN,
    "POST /sign-in/{token}": (303,) * 6,
    # This course has no platform, so whoever is let through is told that.
    "GET /lti/jwks": (404,) * 6,
    "GET /lti/login": (404,) * 6,
    "POST /lti/login": (404,) * 6,
    "POST /lti/launch": (404,) * 6,
    "GET /lti/launch": (404,) * 6,
    "POST /lti/join": (401, 403, 403, 403, 403, 403),
    "GET /lti/token": (401, 404, 404, 404, 404, 404),
    "POST /lti/token": (401, 404, 404, 404, 403, 404),
    "GET /lti": _STAFF,
    "POST /lti/test": (401, 403, 403, 403, 403, 404),
    "POST /lti/class-list": (401, 403, 403, 403, 403, 404),
    "POST /lti/send": (401, 403, 403, 403, 403, 404),
    "POST /lti/columns/{name}/forget": _STAFF_CHANGE,
    "POST /lti/people/{id:int}/separate": (401, 403, 403, 403, 403, 409),
    "POST /lti/disconnect": _STAFF_CHANGE,
    "GET /": _ALL,
    "GET /assignments/{name}": _ALL,
    "GET /assignments/{name}/feedback": (401, 404, 200, 200, 200, 404),
    "GET /assignments/{name}/history": _ALL,
    "GET /assignments/{name}/ladder": _ALL,
    "GET /assignments/{name}/projector": _ALL,
    "GET /assignments/{name}/matches": _ALL,
    "GET /api/assignments/{name}/ladder": _ALL,
    "GET /matches/{id:int}": _OWN,
    "GET /submissions/{id:int}": _OWN,
    "GET /submissions/{id:int}/file": _OWN,
    "GET /api/submissions/{id:int}": _OWN,
    "GET /submissions/{id:int}/matches": _OWN,
    "GET /submissions/{id:int}/matches/{match:int}": _OWN,
    "GET /submissions/{id:int}/files/{index:int}": _STAFF,
    "POST /submissions/{id:int}/set-aside": _STAFF_CHANGE,
    "POST /submissions/{id:int}/activate": _OWN_CHANGE,
    "POST /teams/{id:int}/alias": _OWN_CHANGE,
    "POST /assignments/{name}/challenges": (401, 409, 303, 303, 403, 409),
    "POST /api/assignments/{name}/submissions": (401, 400, 400, 400, 403, 400),
    "GET /staff/{name}": _STAFF,
    "GET /staff/{name}/teams/{id:int}": _STAFF,
    "GET /staff/{name}/files/{file}": _STAFF,
    "POST /staff/{name}/teams/{id:int}/extension": _STAFF_CHANGE,
    "GET /staff/{name}/grades": _STAFF,
    "GET /staff/{name}/marks": _STAFF_CHANGE,
    "GET /staff/{name}/teams/{id:int}/marks": _STAFF,
    "POST /staff/{name}/teams/{id:int}/marks": _STAFF_CHANGE,
    "POST /staff/{name}/teams/{id:int}/corrections": _STAFF_CHANGE,
    "POST /staff/{name}/corrections": (401, 403, 403, 403, 403, 400),
    "GET /staff/{name}/people/{id:int}": _STAFF,
    "GET /staff/{name}/people/{id:int}/feedback": _STAFF,
    "POST /staff/{name}/people/{id:int}/publish": _STAFF_CHANGE,
    "POST /staff/{name}/people/{id:int}/team": _STAFF_CHANGE,
    "POST /staff/{name}/people/{id:int}/withdraw": _STAFF_CHANGE,
    "POST /staff/{name}/jobs/{id:int}/cancel": _STAFF_CHANGE,
    "POST /staff/{name}/compare": _STAFF_CHANGE,
    "POST /staff/{name}/publish": _STAFF_CHANGE,
    "POST /staff/{name}/grade": _STAFF_CHANGE,
    "GET /assignments/{name}/kits/{language}": _ALL,
    "GET /assignments/{name}/handout.zip": _ALL,
    "GET /assignments/{name}/handout/{path:path}": _ALL,
    "POST /staff/{name}/final": (401, 403, 403, 403, 403, 409),
    "GET /assignments/{name}/final": (401, 404, 404, 404, 404, 404),
    "POST /staff/{name}/recheck": _STAFF_CHANGE,
    "POST /submissions/{id:int}/redo": _STAFF_CHANGE,
    "GET /staff/{name}/export": _STAFF,
    "POST /staff/{name}/teams/{id:int}/submissions": (401, 403, 403, 403, 403, 400),
    "POST /announcements": _STAFF_CHANGE,
    "POST /announcements/{id:int}/remove": _STAFF_CHANGE,
    "GET /people": _STAFF,
    "POST /people": (401, 403, 403, 403, 403, 400),
    "GET /people/{id:int}": _STAFF,
    "POST /people/{id:int}": (401, 403, 403, 403, 403, 400),
    "GET /settings": _STAFF,
    "POST /settings": (401, 403, 403, 403, 403, 400),
    "POST /people/{id:int}/link": _STAFF,
    "POST /people/{id:int}/view": _STAFF_CHANGE,
    "POST /sign-out": (401, 303, 303, 303, 303, 303),
}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("trust") / "course"
    tokens = begin_course(folder, due_in=-60, limits="upload_size=1, disk=2, uploads_per_hour=5")
    with serving(folder) as server:
        yield SimpleNamespace(folder=folder, tokens=tokens, server=server)


def newcomer(site, name):
    return Visitor(site.server, enrol(site.folder, f"name,email\n{name},{name}@example.org")[name])


def test_every_route_against_every_role(site):
    assert STATUSES.keys() == {f"{method} {path}" for method, path, _, _ in ROUTES}
    names = {"classmate": "anna", "author": "bela", "teammate": "cili", "staff": "teacher"}
    visitors = {role: Visitor(site.server) for role in ROLES}
    for role, name in (names | {"viewing": "teacher"}).items():
        visitors[role].signed_in(site.tokens[name])
    visitors["viewing"].post("/people/2/view")
    version = visitors["author"].hand_in(bot("print('my secret output')"))["id"]
    against_a_level = "SELECT id FROM matches WHERE side1 = ? AND side2 = 'random'"
    visitors["author"].post("/assignments/arena/challenges", opponent="random")
    match = wait_until(lambda: rows(site.folder, against_a_level, version))[0][0]
    visitors["staff"].post("/staff/arena/grade")
    wait_until(lambda: rows(site.folder, "SELECT 1 FROM jobs WHERE kind = 'grade' AND done"))
    visitors["staff"].post("/staff/arena/publish", shown="yes")
    numbers = {
        "matches": match,
        "submissions": version,
        "teams": 2,
        "people": 4,
        "jobs": 1,
        "announcements": 1,
    }
    listed = visitors["author"].get(f"/submissions/{version}/matches").text
    values = {
        "token": site.tokens["dani"],
        "name": "arena",
        "file": "grades.csv",
        "id": "ID",
        "match": re.search(r"/matches/(\d+)", listed)[1],
        "index": 0,
        "language": "java",
        "path": "notes.txt",
    }
    fields = {
        "alias": "Pear",
        "opponent": "random",
        "shown": "yes",
        "deadline": "2999-01-01T00:00",
        "undo": "yes",
        "add": 1,
        "reason": "A secret",
        "team": "Pair",
        "correction": 0,
        "text": "Welcome",
    }

    for route, expected in STATUSES.items():
        method, path = re.sub(":int|:path", "", route).format_map(values).split()
        path = path.replace("arena/people/ID", "arena/people/2")
        path = re.sub(r"(\w+)/ID", lambda found: f"{found[1]}/{numbers[found[1]]}", path)
        answers = {
            role: each.get(path) if method == "GET" else each.post(path, **fields)
            for role, each in visitors.items()
        }
        assert tuple(each.status for each in answers.values()) == expected, route
        for role in ("stranger", "classmate"):
            shown = answers[role].body.decode(errors="replace")  # A kit is a zip file.
            assert not re.search(r"secret|Béla|Cili|Pair\b|bela@", shown), route
        assert "default-src 'none'" in answers["staff"].headers["content-security-policy"]
        if route == "GET /matches/{id:int}":
            assert "my secret output" in answers["teammate"].text
    assert visitors["author"].get("/").status == 401
    assert visitors["viewing"].get("/staff/arena").status == 200


def test_an_opponent_reads_nothing_that_a_bot_printed_or_sent(site):
    spy = f"import os; print('sees', os.path.exists({str(site.folder)!r}))"
    loud = """
        print('loud secret')
        def turn():
            server.sendall(b'{"client_error": true, "msg": "crash secret"}')
            server.recv(512)
    """
    one, other = newcomer(site, "spy"), newcomer(site, "loud")
    own, theirs = one.hand_in(bot(spy)), other.hand_in(bot(loud))
    rows(site.folder, "UPDATE versions SET status = 'passed' WHERE id = ?", theirs["id"])
    ((team,),) = rows(site.folder, "SELECT team FROM versions WHERE id = ?", theirs["id"])
    assert one.post("/assignments/arena/challenges", opponent=team).status == 303
    query = "SELECT id FROM matches WHERE side1 = ? AND side2 = ?"
    path = f"/matches/{wait_until(lambda: rows(site.folder, query, own['id'], theirs['id']))[0][0]}"
    assert "secret" not in one.get(path).text and "sees False" in one.get(path).text
    assert {"loud secret", "crash secret"} == {*re.findall(r"\w+ secret", other.get(path).text)}


def test_a_link_survives_a_scanner_is_stored_as_a_hash_and_can_be_replaced(site):
    token = enrol(site.folder, "name,email\nEd,ed@example.org")["ed"]
    fetched = Visitor(site.server).get(f"/sign-in/{token}")
    assert fetched.status == 200 and "set-cookie" not in fetched.headers
    cookie = Visitor(site.server).post(f"/sign-in/{token}").headers["set-cookie"]
    assert "HttpOnly" in cookie and "SameSite=lax" in cookie and token not in cookie
    assert not any(token.encode() in path.read_bytes() for path in site.folder.glob("course.db*"))
    browser = Visitor(site.server).signed_in(token)
    renewed = enrol(site.folder, "name,email\nEd,ED@example.org", "--renew", "ed@example.org")["ed"]
    statuses = [Visitor(site.server, each).get("/").status for each in (token, renewed)]
    assert [browser.get("/").status, *statuses] == [401, 401, 200]
    enrol(site.folder, "name,email,role\nEd,ed@example.org,left")
    assert Visitor(site.server, renewed).get("/").status == 401


@pytest.mark.parametrize(
    "headers",
    [{}, {"Origin": "http://localhost:1"}, {"Origin": "null"}, {"Sec-Fetch-Site": "same-site"}],
)
def test_a_form_from_another_page_changes_nothing(site, headers):
    browser = Visitor(site.server).signed_in(site.tokens["anna"])
    browser.headers = {"Cookie": browser.headers["Cookie"], **headers}
    assert browser.post("/teams/1/alias", alias="forged").status == 403
    assert browser.upload("print()").status == 403
    assert "forged" not in browser.get("/").text


def test_each_limit_refuses_with_its_reason(site):
    student = newcomer(site, "eager")

    def refusal(answer):
        return answer.status, answer.json["error"]

    for size in (2**20 + 1, 20 * 2**20):
        assert refusal(student.upload(b"x" * size)) == (
            413,
            "It is larger than 1 MB. Leave out built files and libraries.",
        )
    assert refusal(student.upload(b"")) == (
        400,
        "What you sent is empty. Has your editor saved it?",
    )
    assert "arena, poker" in refusal(student.upload("x", to="chess"))[1]
    assert [student.upload(b"x" * 900_000, "a.pdf").status for _ in range(3)] == [201, 201, 413]
    assert [student.upload("x", "a.pdf").status for _ in range(4)] == [201, 201, 201, 429]
    assert "5 uploads within an hour" in student.upload("x").json["error"]
    assert student.post("/teams/1/alias", alias="x" * 100_000).status == 413


def test_names_stay_text_and_inside_their_folder(site):
    student = newcomer(site, "odd")
    found = student.hand_in(BROKEN + " # <script>", name="../..\\\\<b>ő.py")
    assert (found["file"], found["status"]) == ("_b_ő.py", "failed")
    assert "my secret crash" in student.get(f"/submissions/{found['id']}").text
    download = student.get(f"/submissions/{found['id']}/file")
    assert download.headers["content-type"] == "application/octet-stream"
    escaping = student.send("/api/assignments/arena/submissions", {"a.py": "x", "../b.py": "x"})
    verdicts = student.verdict(escaping.json["id"])["parts"]["protocol"]["verdicts"]
    assert "points outside its folder" in verdicts[0]["finding"]["happened"]
    assert "<img" not in Visitor(site.server, site.tokens["teacher"]).get("/staff/arena").text
    assert student.get(f"/submissions/{10**30}").status == 404


def test_garbage_on_one_connection_harms_no_other(site):
    preface = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"
    upgrade = b"GET / HTTP/1.1\r\nHost: x\r\nConnection: upgrade\r\nUpgrade: websocket\r\n\r\n"
    for garbage in (b"\x16\x03\x01\xff" * 50, preface + b"\xff" * 50, upgrade):
        with socket.create_connection(("localhost", site.server.port("course")), 60) as sock:
            sock.sendall(garbage)
            sock.recv(1000)
    assert Visitor(site.server).get("/healthz").json == {"status": "ok"}


def test_over_tls_the_cookie_is_secure_and_guessing_is_stopped(tmp_path):
    tokens, authority = begin_course(tmp_path / "course"), trustme.CA()
    issued = authority.issue_cert("localhost")
    issued.cert_chain_pems[0].write_to_path(tmp_path / "cert.pem")
    issued.private_key_pem.write_to_path(tmp_path / "key.pem")
    authority.configure_trust(trusting := ssl.create_default_context())
    flags = ("--tls-cert", tmp_path / "cert.pem", "--tls-key", tmp_path / "key.pem")
    assert "PEM" in run("gamehall", "serve", tmp_path / "course", *flags[:2]).stderr
    with serving(tmp_path / "course", *flags) as server:
        guesser = Visitor(server, tls=trusting)
        assert [guesser.get(f"/sign-in/{n}").status for n in range(22)] == [401] * 20 + [429] * 2
        assert "Secure" in guesser.post(f"/sign-in/{tokens['anna']}").headers["set-cookie"]


def test_without_a_sandbox_it_does_not_start(tmp_path):
    begin_course(tmp_path / "course")
    result = run("gamehall", "serve", tmp_path / "course", "--port", 0, env={"PATH": str(tmp_path)})
    assert result.returncode == 1 and "--sandbox none" in result.stderr
