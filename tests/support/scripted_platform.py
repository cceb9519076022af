"""A learning platform on loopback that says whatever a test tells it to, also what is wrong.

Its messages have the shapes of Moodle's. `open_edx` is the platform that we did not write.
"""

import contextlib
import functools
import json
import re
import threading
from http.cookies import SimpleCookie
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from urllib.parse import parse_qsl, urlencode, urlsplit

from joserfc import jwt
from joserfc.jwk import RSAKey

from tests.support.semester import Caller, field

CLAIM = "https://purl.imsglobal.org/spec/lti/claim/"
MEMBER_SERVICE = "https://purl.imsglobal.org/spec/lti-nrps/claim/namesroleservice"
GRADE_SERVICE = "https://purl.imsglobal.org/spec/lti-ags/claim/endpoint"
MEMBERSHIP = "http://purl.imsglobal.org/vocab/lis/v2/membership"
SCORES = "/lineitems/7/lineitem/scores?type_id=3"


@functools.cache
def key(name):
    return RSAKey.generate_key(2048, {"kid": name})


def member(name, role="Learner", /, **other):
    listed = {"user_id": f"id-{name}", "name": name.title(), "email": f"{name}@uni.edu"}
    return listed | {"roles": [role], "status": "Active"} | other


class Call(NamedTuple):
    path: str
    headers: object
    body: bytes


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        status, content, headers = self.server.platform.answer(Call(self.path, self.headers, body))
        with contextlib.suppress(ConnectionError):  # The site may have given up.
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(json.dumps(content).encode())

    do_POST = do_GET

    def log_message(self, *_):
        pass


class ScriptedPlatform:
    def __init__(self, url):
        self.url = url
        self.calls = []
        self.keys = [key("first")]
        self.members = []
        self.scores = []  # Those that it has taken.
        # Given a call, it may return an answer in place of the right one.
        self.fault = lambda _call: None

    @property
    def settings(self):
        return f"""[lti]
            issuer = "{self.url}"
            client_id = "gamehall"
            deployment_id = 3
            auth_url = "{self.url}/auth"
            token_url = "{self.url}/token"
            jwks_url = "{self.url}/keys"
            """

    def called(self, path):
        return [each for each in self.calls if each.path == path]

    def answer(self, call):
        self.calls.append(call)
        if wrong := self.fault(call):
            return wrong
        if call.path == "/keys":
            return 200, {"keys": [each.as_dict(private=False) for each in self.keys]}, {}
        if call.path == "/token":
            return 200, {"access_token": f"token{len(self.calls)}", "expires_in": 3600}, {}
        if call.path == SCORES:
            self.scores.append(json.loads(call.body))
            return 200, {}, {}
        if found := re.fullmatch(r"/members\?from=(\d+)", call.path):
            end = int(found[1]) + 2
            link = {"link": f'<{self.url}/members?from={end}>; rel="next"'}
            page = {"members": self.members[end - 2 : end]}
            return 200, page, link if end < len(self.members) else {}
        return 404, {}, {}

    def claims(self, name, nonce, now, role):
        return {
            "iss": self.url,
            "aud": "gamehall",
            "iat": now,
            "exp": now + 60,
            "nonce": nonce,
            "sub": f"id-{name}",
            "name": name.title(),
            "email": f"{name}@uni.edu",
            f"{CLAIM}deployment_id": "3",
            f"{CLAIM}message_type": "LtiResourceLinkRequest",
            f"{CLAIM}version": "1.3.0",
            f"{CLAIM}roles": [f"{MEMBERSHIP}#{role}"],
            f"{CLAIM}context": {"id": "12", "title": "Programming"},
            f"{CLAIM}resource_link": {"id": "5", "title": "Homework"},
            f"{CLAIM}custom": {"assignment": "first"},
            MEMBER_SERVICE: {"context_memberships_url": f"{self.url}/members?from=0"},
            GRADE_SERVICE: {"lineitem": f"{self.url}/lineitems/7/lineitem?type_id=3"},
        }


@contextlib.contextmanager
def scripted_platform(tls=None):
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        scheme = "https" if tls else "http"
        server.platform = ScriptedPlatform(f"{scheme}://127.0.0.1:{server.server_port}")
        thread = threading.Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        try:
            yield server.platform
        finally:
            server.shutdown()
            thread.join()


def signed(claims, by="first", kid=None):
    return jwt.encode({"alg": "RS256", "kid": kid or by}, claims, key(by))


class Browser(Caller):
    """It keeps cookies, and goes through the steps of a launch."""

    def __init__(self, semester, platform, signed_in_as=None):
        super().__init__(semester, "")
        self._platform = platform
        self._cookies = SimpleCookie()
        self.headers = {"sec-fetch-site": "same-origin", "sec-fetch-dest": "document"}
        if signed_in_as:
            self.post(f"/sign-in/{semester[signed_in_as].headers['Authorization'].split()[1]}")

    def ask(self, method, path, body=None, **headers):
        if headers.get("sec_fetch_site") != "cross-site":
            kept = (f"{name}={each.value}" for name, each in self._cookies.items())
            headers["cookie"] = "; ".join(kept)
        answer = super().ask(method, path, body, **headers)
        for line in answer.headers.getlist("set-cookie"):
            self._cookies.load(line)
        return answer

    def post_from_platform(self, path, **fields):
        kind = "application/x-www-form-urlencoded"
        return self.ask(
            "POST", path, urlencode(fields), content_type=kind, sec_fetch_site="cross-site"
        )

    def log_in(self):
        """Returns the query with which the site sends it to the platform."""
        answer = self.post_from_platform("/lti/login", iss=self._platform.url, login_hint="2")
        return dict(parse_qsl(urlsplit(answer.headers["location"]).query))

    def launch_form(self, name, role="Learner", changed=None, sign=signed):
        query = self.log_in()
        claims = self._platform.claims(name, query["nonce"], self._semester.now, role)
        claims = {key: value for key, value in (claims | (changed or {})).items() if value != ()}
        return {"state": query["state"], "id_token": sign(claims)}

    def launch(self, *args, **options):
        """A claim that is `changed` to `()` is left out. Returns the site's last answer."""
        answer = self.post_from_platform("/lti/launch", **self.launch_form(*args, **options))
        return self.get(onward(answer)) if answer.status == 200 else answer

    def say(self, question, mine):
        return self.post("/lti/join", question=field(question, "question"), mine=mine)

    @property
    def name(self):
        """Of the person who is signed in."""
        found = re.search(r'action="/sign-out">\s*<bdi>(.*?)</bdi>', self.get("/").text)
        return found and found[1]


def onward(answer):
    return re.search(r'content="0; url=(.*?)"', answer.text)[1]
