"""The class list and the grades, with a platform that fails in every way."""

import json
import ssl
import threading
from types import SimpleNamespace
from urllib.parse import parse_qsl

import pytest
import trio
import trio.testing
import trustme
from joserfc import jwt
from joserfc.jwk import KeySet

from gamehall.course import forgetting
from gamehall.course.backoff import RETRY_PAUSE
from gamehall.course.lti.platform import SCORE_SCOPE
from gamehall.course.lti.sending import REFUSED_PAUSE
from gamehall.course.publishing import hide_class
from gamehall.course.queries import people
from gamehall.course.queries.decisions import Signature
from gamehall.course.settings import parse_course
from gamehall.storage.failures import StorageError
from tests.support.commands import PATIENCE
from tests.support.ports import dead_port
from tests.support.scripted_platform import (
    CLAIM,
    GRADE_SERVICE,
    SCORES,
    ScriptedPlatform,
    member,
    scripted_platform,
)
from tests.support.semester import field, settings_text, words


def everybody(semester):
    return {each.name: (each.email, each.role) for each in semester.store.read(people.everybody)}


def apply_list(tess, **choices):
    seen = field(tess.post("/lti/class-list"), "seen")
    assert "Applied" in tess.post("/lti/class-list", seen=seen, **choices).text


@pytest.fixture
def send(semester, platform):
    """Lets some seconds pass, and sends what is due. Returns the scores that then arrived."""
    clock = trio.testing.MockClock()

    def send(after=0):
        before = len(platform.scores)
        clock.jump(after)
        sender = semester.site.lti.sender(semester.course)
        trio.run(sender.send_due, lambda: semester.course, semester.store, clock=clock)
        return {each["userId"]: each.get("scoreGiven") for each in platform.scores[before:]}

    return send


@pytest.fixture
def graded(semester, platform, tess):
    """Ann and Bob have 70 points and Eve has 40, unpublished. All three have an account."""
    platform.members = [member(name) for name in ("ann", "bob", "eve")]
    apply_list(tess)
    semester.hand_in("ann", "1 1 1")
    semester.hand_in("eve", "0.5 1 0.5")
    semester.grade()


EVERY_SCORE = {"id-ann": 70, "id-bob": 70, "id-eve": 40}


def test_the_class_list_is_shown_first_and_applied_as_it_was_shown(
    semester, platform, tess, new_browser
):
    new_browser().launch("bob")
    new_browser().launch("cy")
    platform.members = [
        member("tess", "Instructor"),
        member("tom"),
        member("ann", name="Ann Married"),
        member("bob", status="Inactive"),
        member("zoe"),
        member("ted", "Instructor"),
        member("pa", "Mentor"),
        member("twin", email="twins@uni.edu"),
        member("other twin", email="twins@uni.edu"),
    ]
    before = everybody(semester)
    shown = tess.post("/lti/class-list")
    for line in (
        "New: 4",
        "Ann becomes Ann Married",
        "No longer active on the platform: 2",
        "Tom is left out, since tom@uni.edu belongs to staff here",
        "Eve is not found in the list, and stays enrolled",
    ):
        assert line in words(shown)
    platform.members.append(member("late"))
    stale = tess.post("/lti/class-list", seen=field(shown, "seen"))
    assert stale.status == 409 and "has changed since" in stale.text and "New: 5" in words(stale)
    assert everybody(semester) == before

    platform.members.pop()
    apply_list(tess)
    before["Ann Married"] = before.pop("Ann")
    before |= {"Zoe": ("zoe@uni.edu", "student"), "Ted": ("ted@uni.edu", "staff")}
    before |= {"Twin": ("", "student"), "Other Twin": ("", "student")}
    assert everybody(semester) == before
    apply_list(tess, leaving="yes")
    left = {"Bob": ("bob@uni.edu", "left"), "Cy": ("cy@uni.edu", "left")}
    assert everybody(semester) == before | left
    assert "By the platform's class list." in tess.read(semester.record("bob"))
    assert "would change nothing" in tess.post("/lti/class-list").text
    reloaded = tess.post("/lti/class-list", seen=field(shown, "seen")).text
    assert "would change nothing more" in reloaded and "has changed since" not in reloaded


# If an answer is not read to its end, httpx leaves its inner generators for Trio to close.
@pytest.mark.filterwarnings("ignore:Async generator 'http:ResourceWarning")
def test_a_list_that_is_not_whole_is_refused_and_no_other_host_is_called(
    semester, platform, tess, monkeypatch
):
    monkeypatch.setattr("gamehall.course.lti.calls.MAX_ANSWER", 2000)
    monkeypatch.setattr("gamehall.course.lti.platform.MAX_PAGES", 3)
    platform.members = [member(name) for name in ("ann", "bob", "zoe")]
    with scripted_platform() as other:
        there = f"{other.url}/members?from=2"
        second_pages = {
            "answered 500": (500, {}, {}),
            "is no class list": (200, {"members": [{}]}, {}),
            "has over 2,000 bytes": (200, "x" * 2000, {}),
            "has over 3 pages": (200, {"members": []}, {"link": '<?from=2>; rel="next"'}),
            f"answered 302 Found, and points to {there}": (302, {}, {"location": there}),
            "not in course.toml": (200, {"members": []}, {"link": f'<{there}>; rel="next"'}),
        }
        for cause, page in second_pages.items():
            platform.fault = lambda call, page=page: call.path.endswith("from=2") and page
            answer = tess.post("/lti/class-list")
            assert answer.status == 502 and cause in words(answer), cause
        assert other.calls == []
        semester.restart(top=f'{platform.settings}hosts = ["{other.url}"]\n')
        assert tess.post("/lti/class-list").status == 200 and len(other.calls) == 1


def test_the_test_of_the_connection_names_what_fails(platform, tess):
    platform.members = [member("ann"), member("bob", email=None)]
    assert "2 people, 1 with an address" in words(tess.post("/lti/test"))
    platform.fault = lambda call: call.path == "/token" and (400, {"error": "invalid_client"}, {})
    shown = words(tess.post("/lti/test"))
    assert "keys works" in shown and "Grades fails" in shown and "invalid_client" in shown
    assert platform.scores == []


def test_the_pages_for_setting_up_say_that_the_changed_settings_are_refused(semester, tess):
    semester.site.reloader = SimpleNamespace(refusal="[lti]: there is no 'clientid'.")
    for page in (tess.get("/lti"), tess.post("/lti/test")):
        assert "is refused" in words(page) and "clientid" in words(page)


def test_a_platform_is_called_only_if_its_certificate_is_trusted(semester, platform, monkeypatch):
    authority, tls = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    with scripted_platform(tls) as secure:
        semester.restart(top=secure.settings)
        assert "its certificate is not trusted" in words(semester.staff.post("/lti/test"))
        assert secure.calls == []
        trusting = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        authority.configure_trust(trusting)
        monkeypatch.setattr("gamehall.course.lti.calls._trusted_authorities", lambda: trusting)
        assert "fails" not in words(semester.staff.post("/lti/test"))
    with dead_port() as port:
        semester.restart(top=ScriptedPlatform(f"http://127.0.0.1:{port}").settings)
        assert "Connection refused" in words(semester.staff.post("/lti/test"))


def test_only_what_is_published_is_sent_and_only_once(semester, platform, tess, graded, send):
    assert send() == {}
    semester.publish()
    assert send() == EVERY_SCORE
    score, call = platform.scores[0], platform.called(SCORES)[0]
    assert call.headers["content-type"] == "application/vnd.ims.lis.v1.score+json"
    assert (score["scoreMaximum"], score["gradingProgress"]) == (70, "FullyGraded")
    assert score["comment"] == "Your feedback: http://localhost:8000/assignments/first/feedback"
    form = dict(parse_qsl(platform.called("/token")[-1].body.decode()))
    keys = KeySet.import_key_set(tess.get("/lti/jwks").json)
    claims = jwt.decode(form["client_assertion"], keys).claims
    assert claims["iss"] == claims["sub"] == "gamehall" and form["scope"] == SCORE_SCOPE
    assert claims["aud"] == f"{platform.url}/token"
    assert "3 sent, 0 unsent" in tess.read("/staff/first/grades")

    tess.post(f"{semester.team('eve')}/corrections", add=5, reason="Appeal")
    semester.restart(top=platform.settings)
    assert send() == {}
    semester.publish()
    assert send() == {"id-eve": 45}
    tess.post("/staff/first/publish", shown="no")
    assert send() == dict.fromkeys(EVERY_SCORE)
    assert platform.scores[-1]["gradingProgress"] == "NotReady" and send() == {}


def test_staff_can_send_an_assignments_grades_again(semester, tess, graded, send):
    semester.publish()
    send()
    tess.post("/lti/send")
    tess.post("/lti/send", again="second")
    assert send() == {}
    tess.post("/lti/send", again="first")
    assert send() == EVERY_SCORE and send() == {}
    tess.post("/staff/first/publish", shown="no")
    send()
    tess.post("/lti/send", again="first")
    assert send() == dict.fromkeys(EVERY_SCORE)


def test_a_grade_that_is_hidden_before_its_turn_never_leaves(semester, platform, graded, send):
    def hide_the_rest(call):
        if call.path == SCORES:
            signature = Signature(None, semester.now, "")
            semester.store.transact(hide_class, semester.course.assignments["first"], signature)

    semester.publish()
    platform.fault = hide_the_rest
    (first,) = send()
    platform.fault = lambda _: None
    assert send() == {first: None}


def test_sending_stops_at_once_when_the_platform_leaves_the_settings(
    semester, platform, graded, send
):
    def remove_lti(call):
        if call.path == SCORES:
            semester.course = parse_course(semester.folder, settings_text())

    semester.publish()
    platform.fault = remove_lti
    assert len(send()) == 1


def test_a_forgotten_student_leaves_no_account_and_launches_as_a_new_one(
    semester, new_browser, graded, send
):
    semester.publish()
    send()
    traces = semester.store.read(forgetting.traces_of, "eve@uni.edu")
    forgetting.forget(semester.store, semester.course, traces)
    assert not any(b"id-eve" in each.read_bytes() for each in semester.folder.glob("course.db*"))
    assert new_browser().launch("eve").status == 303
    assert semester.person("eve") != traces.person.id and send() == {}


def test_sending_outlasts_a_platform_that_is_down_and_a_restart(
    semester, platform, tess, graded, send
):
    semester.publish()
    platform.fault = lambda _: (503, {}, {})
    assert send() == {}
    calls = len(platform.calls)
    assert send(after=RETRY_PAUSE - 1) == {} and len(platform.calls) == calls
    assert send(after=2) == {} and len(platform.calls) == calls + 1
    shown = tess.read("/lti")
    assert "0 sent, 3 unsent" in shown and "answered 503" in shown and "Ann Bob Eve" in shown
    platform.fault = lambda _: None
    semester.restart(top=platform.settings)
    assert send() == EVERY_SCORE


def test_one_refused_score_holds_up_no_other(semester, platform, tess, graded, send):
    def refuse_ann(call):
        if call.path == SCORES and json.loads(call.body)["userId"] == "id-ann":
            return 422, {"errors": "User not found in course"}, {}
        return None

    semester.publish()
    platform.fault = refuse_ann
    assert send() == {"id-bob": 70, "id-eve": 40}
    assert "User not found in course" in tess.read("/lti")
    assert send(after=RETRY_PAUSE + 1) == {} and len(platform.called(SCORES)) == 4
    platform.fault = lambda _: None
    assert send(after=REFUSED_PAUSE - 1) == {}
    tess.post("/lti/send")
    # The access token has also ended early.
    ended = platform.calls[-1].headers["authorization"]
    platform.fault = lambda call: call.headers["authorization"] == ended and (401, {}, {})
    assert send() == {"id-ann": 70}


def test_a_platform_that_hangs_holds_up_no_write_and_is_given_up(semester, platform, tess, graded):
    clock, released = trio.testing.MockClock(), threading.Event()

    async def write_meanwhile():
        hanging = trio.Event()
        token = trio.lowlevel.current_trio_token()

        def hang(call):
            if call.path == SCORES:
                token.run_sync_soon(hanging.set)
                released.wait(PATIENCE)

        platform.fault = hang
        async with trio.open_nursery() as nursery:
            sender = semester.site.lti.sender(semester.course)
            nursery.start_soon(sender.send_due, lambda: semester.course, semester.store)
            await hanging.wait()
            await semester.store.write(people.end_session, b"")
            assert platform.scores == []
            clock.jump(21)

    semester.publish()
    trio.run(write_meanwhile, clock=clock)
    released.set()
    assert "has not answered within 20 s" in tess.read("/lti")


def test_a_full_disk_puts_sending_off_and_ends_nothing(semester, tess, graded, send, monkeypatch):
    def refuse(*_):
        raise StorageError("The disk is full.")

    semester.publish()
    with monkeypatch.context() as patch:
        patch.setattr(semester.store, "transact", refuse)
        assert send() == {}
    assert "The disk is full." in tess.read("/lti")
    assert send(after=RETRY_PAUSE + 1) == EVERY_SCORE


def test_a_grade_waits_for_its_account_and_for_a_column_that_can_be_trusted(
    semester, platform, tess, new_browser, send
):
    semester.hand_in("eve", "1 1 1")
    semester.grade()
    semester.publish()
    assert send() == {} and "No account on the platform is known" in tess.read("/lti")
    tess.post("/lti/columns/first/forget")
    by_address = {f"{CLAIM}custom": (), f"{CLAIM}target_link_uri": "/?assignment=first"}
    new_browser().launch("eve", changed=by_address)
    assert send() == {} and "No column is known" in tess.read("/lti")
    tess.launch("tess", "Instructor", by_address)
    tess.launch("tess", "Instructor", {GRADE_SERVICE: {"lineitem": f"{platform.url}/second-link"}})
    assert send() == {"id-eve": 70}
