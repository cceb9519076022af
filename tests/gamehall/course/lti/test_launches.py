"""Which launches are refused, and whom the others sign in."""

import base64
import json
import re
import stat

import pytest
from joserfc import jwt
from joserfc.jwk import OctKey

from gamehall.course import backup
from gamehall.course.lti import logins, signatures
from gamehall.course.lti.messages import role_of
from gamehall.course.next_year import begin_next_year
from gamehall.course.queries import people
from gamehall.course.settings import parse_course
from tests.support.scripted_platform import (
    CLAIM,
    MEMBERSHIP,
    ScriptedPlatform,
    key,
    onward,
    signed,
)
from tests.support.semester import field, settings_text, words, written

ELSEWHERE = {f"{CLAIM}context": {"id": "13", "title": "History"}}


def roles(semester):
    return {each.name: each.role for each in semester.store.read(people.everybody)}


def refused(answer, status, cause):
    return answer.status == status and cause in words(answer)


def unsigned(claims):
    parts = [json.dumps(each).encode() for each in ({"alg": "none"}, claims)]
    return "".join(f"{base64.urlsafe_b64encode(each).decode().rstrip('=')}." for each in parts)


def with_the_public_key_as_secret(claims):
    secret = OctKey.import_key(key("first").as_dict(private=False)["n"])
    return jwt.encode({"alg": "HS256", "kid": "first"}, claims, secret)


def test_each_wrong_token_is_refused_with_its_cause(semester, tess, new_browser):
    browser = new_browser()
    before = roles(semester)
    signers = {
        "signature is wrong": lambda claims: signed(claims, by="second", kid="first"),
        "a key that is not at the course's 'jwks_url'": lambda claims: signed(claims, by="second"),
        "the algorithm 'none'": unsigned,
        "the algorithm 'HS256'": with_the_public_key_as_secret,
    }
    for cause, sign in signers.items():
        assert refused(browser.launch("zoe", sign=sign), 403, cause), cause
    for junk in ("", "a.b.c", "é.é.é", "W10.e30.", "e30.e30"):
        answer = browser.launch("zoe", sign=lambda _, junk=junk: junk)
        assert refused(answer, 400, "no signed token"), junk
    wrong_claims = [
        ({"iss": "https://other.example"}, 403, "wrong issuer"),
        ({"aud": "other"}, 403, "wrong audience"),
        ({"aud": ["gamehall", "other"]}, 403, "wrong audience"),
        ({"azp": "other"}, 403, "wrong authorized party"),
        ({f"{CLAIM}deployment_id": "4"}, 403, "wrong deployment"),
        ({"exp": semester.now - 120}, 403, "has expired"),
        ({"iat": semester.now + 3600}, 403, "in the future"),
        ({"nonce": ()}, 403, "nonce is not that of this launch"),
        ({"exp": ()}, 400, "no launch of LTI 1.3"),
        ({f"{CLAIM}message_type": "LtiDeepLinkingRequest"}, 400, "only launches of a link"),
        ({"sub": ()}, 403, "does not say who you are"),
        ({f"{CLAIM}context": ()}, 403, "in no course"),
    ]
    for changed, status, cause in wrong_claims:
        assert refused(browser.launch("zoe", changed=changed), status, cause), changed
    assert browser.name is None and roles(semester) == before


def test_no_step_of_a_launch_works_twice_or_late_or_in_another_browser(semester, tess, new_browser):
    browser, other = new_browser(), new_browser()

    def post(form):
        return browser.post_from_platform("/lti/launch", **form)

    form = browser.launch_form("ann")
    ticket = onward(post(form))
    assert browser.get(ticket).status == 303
    assert refused(browser.get(ticket), 403, "ticket has been used already")
    assert refused(post(form), 403, "state has been used already")
    assert refused(post(form | {"state": browser.log_in()["state"]}), 403, "a reused one")
    assert refused(post(form | {"state": "guess"}), 403, "does not know the launch's state")
    assert refused(post({"error": "login_required"}), 403, "refused the launch (login_required)")
    assert refused(post({"oauth_version": "1.0"}), 400, "LTI 1.1")

    assert refused(other.get(onward(post(browser.launch_form("ann")))), 403, "lacks the cookie")
    assert other.name is None
    form = browser.launch_form("ann")
    semester.now += logins.STEP_TIME
    assert refused(post(form), 403, "state has expired")


def test_a_login_has_what_the_platforms_ask_for_and_only_its_page_may_be_framed(
    platform, new_browser
):
    browser = new_browser()
    query = browser.log_in()
    assert query.pop("state") != query.pop("nonce")
    assert query == {
        "scope": "openid",
        "response_type": "id_token",
        "response_mode": "form_post",
        "prompt": "none",
        "client_id": "gamehall",
        "redirect_uri": "http://localhost:8000/lti/launch",
        "login_hint": "2",
    }
    login = f"/lti/login?iss={platform.url}&login_hint=2&lti_message_hint=%7B%22cmid%22:5%7D"
    framed = browser.ask("GET", login, sec_fetch_dest="iframe")
    assert "frame-ancestors *" in framed.headers["content-security-policy"]
    assert "set-cookie" not in framed.headers and "<script" not in framed.text
    assert "lti_message_hint=%7B%22cmid%22%3A5%7D" in browser.get(login).headers["location"]
    assert "frame-ancestors 'none'" in browser.get("/").headers["content-security-policy"]
    assert refused(browser.get(f"{login}&client_id=other"), 403, "wrong client id")
    assert refused(browser.get("/lti/login?iss=other&login_hint=2"), 403, "wrong issuer")


def test_keys_are_fetched_once_and_again_when_they_change(platform, tess, new_browser, monkeypatch):
    browser = new_browser()
    monkeypatch.setattr("gamehall.course.lti.platform.KEYS_PAUSE", 3600)
    platform.keys = [key("second")]
    assert browser.launch("ann", sign=lambda claims: signed(claims, by="second")).status == 403
    assert len(platform.called("/keys")) == 1
    monkeypatch.setattr("gamehall.course.lti.platform.KEYS_PAUSE", 0)
    assert browser.launch("ann", sign=lambda claims: signed(claims, by="second")).status == 303
    assert browser.launch("ann").status == 403
    platform.fault = lambda _: (503, {}, {})
    assert refused(browser.launch("ann"), 502, "The keys at 'jwks_url' cannot be fetched")


def test_only_staff_here_who_teach_there_connect_a_course(semester, new_browser):
    attempts = [
        (None, "tess", "Instructor"),
        ("ann", "ann", "Instructor"),
        ("tom", "tom", "Learner"),
    ]
    for signed_in, name, role in attempts:
        assert refused(new_browser(signed_in).launch(name, role), 403, "not yet connected")
    tess = new_browser("tess")
    question = tess.launch("tess", "Instructor")
    assert "Connect the two courses?" in question.text and "published already" in question.text
    assert refused(new_browser("tom").say(question, "yes"), 403, "Somebody else")
    question = tess.launch("tess", "Instructor")
    sent = {"question": field(question, "question"), "mine": "yes"}
    assert tess.post_from_platform("/lti/join", **sent).status == 401
    assert "No course is connected yet" in tess.read("/lti")
    assert tess.say(question, "yes").headers["location"] == "/staff/first"

    before = roles(semester)
    for browser, name in [(new_browser(), "mallory"), (new_browser(), "tom"), (tess, "tess")]:
        answer = browser.launch(name, "Instructor", ELSEWHERE)
        assert refused(answer, 403, "course 'History', and this site is connected to another")
    assert roles(semester) == before

    tess.post("/lti/disconnect")
    assert "no grade is sent there" in tess.read("/staff/first/grades")
    assert refused(new_browser().launch("ann"), 403, "not yet connected")
    # She connects the next course with another account than the first.
    assert tess.say(tess.launch("tessa", "Instructor", ELSEWHERE), "yes").status == 303
    assert tess.name == "Tess" and "Connected to History" in tess.read("/lti")
    assert new_browser().launch("ann").status == 403


def test_a_launch_enrols_or_joins_and_then_goes_by_the_account(semester, tess, new_browser):
    def name_after(*args):
        browser = new_browser()
        assert browser.launch(*args).status == 303
        return browser.name

    before = roles(semester)
    assert name_after("zoe") == "Zoe"
    assert name_after("ted", "Instructor") == "Ted"
    assert name_after("x", "Learner", {"name": (), "email": ()}) == "Participant id-x"
    assert name_after("y", "Learner", {"email": "bob@uni.edu", "email_verified": False}) == "Y"
    assert name_after("annie", "Instructor", {"email": "ANN@uni.edu"}) == "Ann"
    assert name_after("annie", "Instructor", {"email": "bob@uni.edu"}) == "Ann"
    new = {"Zoe": "student", "Ted": "staff", "Participant id-x": "student", "Y": "student"}
    assert roles(semester) == before | new

    browser = new_browser()
    assert refused(browser.launch("ann"), 409, "already joined to another account")
    assert refused(browser.launch("tom"), 409, "belongs to staff here, but to a student")
    assert refused(browser.launch("pa", "Mentor"), 403, "neither a student nor a teacher")
    semester.enrol("name,email,role\nZoe,zoe@uni.edu,left")
    assert refused(browser.launch("zoe"), 403, "You have left")
    semester.store.transact(
        lambda db: db.execute("UPDATE people SET email = 'cy@uni.edu' WHERE name = 'Di'")
    )
    assert refused(browser.launch("cy"), 409, "several people here have the address")
    assert browser.name is None


def test_a_link_opens_the_assignment_that_it_names(tess, new_browser):
    browser = new_browser()
    by_address = {f"{CLAIM}target_link_uri": "http://localhost:8000/lti/launch?assignment=second"}
    places = [
        (by_address, "/assignments/first"),
        (by_address | {f"{CLAIM}custom": []}, "/assignments/second"),
        ({f"{CLAIM}custom": ()}, "/"),
        ({f"{CLAIM}custom": {"assignment": "//other"}}, "/assignments/%20%20other"),
    ]
    for changed, place in places:
        assert browser.launch("ann", changed=changed).headers["location"] == place


def test_a_link_says_that_its_assignment_has_not_opened_until_it_has(
    semester, platform, tess, new_browser
):
    text = settings_text(top=platform.settings)
    opens = f'title = "first"\nopens = {written(semester.now + 60)}'
    semester.site.course = parse_course(semester.folder, text.replace('title = "first"', opens))
    browser = new_browser()
    place = browser.launch("ann").headers["location"]
    assert "has not opened yet" in browser.read(place) and browser.name == "Ann"
    assert new_browser().get(place).headers["location"] == "/"
    assert tess.launch("tess", "Instructor").headers["location"] == "/staff/first"
    semester.now += 120
    assert browser.get(place).headers["location"] == "/assignments/first"


def test_who_is_signed_in_is_asked_and_staff_can_undo_a_wrong_answer(semester, tess, new_browser):
    browser = new_browser("ann")
    browser.say(browser.launch("zoe"), "no")
    assert browser.name == "Zoe"
    browser = new_browser("ann")
    browser.say(browser.launch("private"), "yes")
    assert browser.name == "Ann"
    assert "Whoever has it would be staff here" in new_browser("tom").launch("pupil").text

    assert "A new link for" in tess.post(f"/lti/people/{semester.person('ann')}/separate").text
    assert browser.name is None and semester["ann"].get("/").status == 401
    assert refused(browser.launch("ann"), 409, "staff have separated")


def test_a_token_is_made_once_and_replaces_her_link(semester, tess, new_browser):
    browser = new_browser()
    browser.launch("ann")
    tag = field(browser.get("/lti/token"), "replaces")
    token = re.search(r"/sign-in/(\w+)", browser.post("/lti/token", replaces=tag).text)[1]
    reloaded = browser.post("/lti/token", replaces=tag)
    assert refused(reloaded, 409, "made that link already") and field(reloaded, "replaces") != tag
    assert browser.name == "Ann" and semester["ann"].get("/").status == 401
    semester["ann"].headers = {"Authorization": f"Bearer {token}"}
    assert semester["ann"].upload("1 1 1", to="first").status == 201


def test_our_key_is_made_for_its_owner_alone_and_is_in_a_backup(semester, tmp_path_factory):
    assert "/lti/jwks" in semester.staff.read("/lti")
    (public,) = semester.staff.get("/lti/jwks").json["keys"]
    assert public.keys() == {"kty", "n", "e", "kid", "alg", "use"}
    copy = tmp_path_factory.mktemp("backups") / "monday"
    backup.back_up(semester.folder, copy)
    assert signatures.public_keys(copy) == {"keys": [public]}
    for folder in (semester.folder, copy):
        assert stat.S_IMODE((folder / signatures.KEY_FILE).stat().st_mode) == 0o600
    (semester.folder / signatures.KEY_FILE).write_text("damaged")
    assert refused(semester.staff.get("/lti"), 500, "Restore it from a backup")


def test_the_next_year_has_the_registration_but_not_the_key(semester, tess, tmp_path_factory):
    folder = tmp_path_factory.mktemp("years") / "next"
    remarks = begin_next_year(semester.course, folder, semester.now)
    course = parse_course(folder, (folder / "course.toml").read_text())
    assert course.lti == semester.course.lti and "Connect the platform's new course" in remarks[1]
    assert not (folder / signatures.KEY_FILE).exists()


def test_only_roles_within_the_course_count():
    vocabulary = "http://purl.imsglobal.org/vocab"
    learner, assistant = f"{MEMBERSHIP}#Learner", f"{MEMBERSHIP}/Instructor#TeachingAssistant"
    teaches_elsewhere = f"{vocabulary}/lis/v2/institution/person#Instructor"
    assert role_of(["Instructor"]) == role_of([assistant]) == "staff"
    assert role_of([learner, teaches_elsewhere]) == role_of([learner, assistant]) == "student"
    assert role_of([teaches_elsewhere]) is None
    assert role_of([f"{vocabulary}/lis/v2/system/person#Administrator"]) is None
    assert role_of([learner, f"{vocabulary}/lti/system/person#TestUser"]) is None


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("client_id", "# client_id", "'client_id' is missing"),
        ("client_id", "clientid", "clientid"),
        ('"gamehall"', '"game\\u200bhall"', "invisible character"),
        ("= 3", "= true", "'deployment_id' must be text"),
        ("https://uni.example/keys", "http://uni.example/keys", "'jwks_url' must be an address"),
        ("https://uni.example/token", "uni.example/token", "'token_url' must be an address"),
    ],
)
def test_a_mistake_in_the_settings_is_named(tmp_path, old, new, message):
    text = settings_text(top=ScriptedPlatform("https://uni.example").settings.replace(old, new))
    with pytest.raises(ValueError, match=rf"\[lti\].*{message}"):
        parse_course(tmp_path, text)
