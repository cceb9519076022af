"""A semester with Open edX's side of LTI, in a browser that drops third-party cookies."""

import contextlib
import http.client
import json
from pathlib import Path
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from gamehall.course import enrolment, store
from gamehall.course.class_list import parse_class_list
from gamehall.course.settings import parse_course
from gamehall.storage.files import open_for_writing
from tests.support.browser import fits_the_screen, open_browser, open_page, press, serious_faults
from tests.support.commands import PATIENCE, run, start, wait_until
from tests.support.course import Visitor, bot, serving
from tests.support.ports import reserved_port

ROOT = Path(__file__).parents[2]
NARROW = {"viewport": {"width": 390, "height": 800}}
CLASS = b"name,email,role\nTeacher,teacher@example.org,staff\nAnna,anna@example.org,\n"
SETTINGS = """title = "Programming"
url = "{url}"
[assignments.arena]
title = "Isola"
deadline = 2001-01-01T00:00:00
points = {{protocol = 40}}
settings = {{size = 4, bank = 60, start_time = 60, error_gap = 0.05}}
"""
KEEPS_A_COOKIE = """() => {
  document.cookie = "probe=1; SameSite=None; Secure";
  return document.cookie.includes("probe");
}"""


@pytest.fixture
def world(tmp_path):
    with contextlib.ExitStack() as stack:
        port = stack.enter_context(reserved_port())
        url = f"http://localhost:{port}"
        flags = (tmp_path / "platform", "--tool", url, "--port", 0)
        platform = stack.enter_context(start("tests.support.open_edx", *flags, cwd=ROOT))
        wait_until(lambda: len(platform.stdout) == 8 or platform.process.poll() is not None)
        assert platform.process.poll() is None, platform.stderr

        (folder := tmp_path / "course").mkdir()
        text = SETTINGS.format(url=url) + "".join(platform.stdout)
        (folder / "course.toml").write_text(SETTINGS.format(url=url))
        course = parse_course(folder, text)
        with (
            open_for_writing(str(folder / store.FILE), store.SCHEMA),
            store.open_store(folder) as opened,
        ):
            enrolled = opened.transact(enrolment.enrol, course, parse_class_list(CLASS)[0], 0)
        server = stack.enter_context(serving(folder, "--port", port))
        token = enrolled.invitations[0].token
        # The platform comes into the settings while the site runs.
        (folder / "course.toml").write_text(text)
        wait_until(lambda: Visitor(server, token).get("/lti/token").status == 200)
        yield SimpleNamespace(url=url, platform=course.lti.issuer, server=server, token=token)


def launch(page, address):
    """Returns the window that the button in the platform's frame opens."""
    page.goto(address)
    with page.context.expect_page() as opened:
        page.frame_locator("iframe").get_by_role("link", name="Open in a new window").click()
    return opened.value


def gradebook(world):
    host = world.platform.removeprefix("http://")
    with contextlib.closing(http.client.HTTPConnection(host, timeout=PATIENCE)) as connection:
        connection.request("GET", "/gradebook")
        return json.load(connection.getresponse())


def shows(page, text):
    expect(page.locator("main")).to_contain_text(text)
    assert fits_the_screen(page) and serious_faults(page) == []


def test_launches_the_class_list_and_grades(world, tmp_path):
    with (
        open_browser(flags=["--test-third-party-cookie-phaseout"]) as browser,
        open_page(browser, **NARROW) as staff,
        open_page(browser, **NARROW) as page,
    ):
        staff.goto(f"{world.url}/sign-in/{world.token}")
        staff.get_by_role("button", name="Sign in as").click()
        expect(staff.get_by_role("link", name="Moodle or Canvas")).to_be_visible()
        staff = launch(staff, f"{world.platform}/teacher/arena")
        expect(staff.locator("h1")).to_have_text("Connect the two courses?")
        press(staff, "Connect")
        expect(staff).to_have_url(f"{world.url}/staff/arena")

        nora = launch(page, f"{world.platform}/nora/arena")
        expect(nora).to_have_url(f"{world.url}/assignments/arena")
        expect(nora.locator("header.top")).to_contain_text("Nóra New")
        frame = page.frames[1]
        assert frame.url.startswith(world.url) and not frame.evaluate(KEEPS_A_COOKIE)
        shows(frame, "That signs you in.")
        page.goto(f"{world.platform}/teacher/elsewhere")
        page.get_by_role("link", name="Launch without a frame").click()
        expect(page.locator("main")).to_contain_text("this site is connected to another one")

        staff.goto(f"{world.url}/lti")
        press(staff, "Test the connection")
        expect(staff.locator("main")).to_contain_text("It has 5 people, 5 with an address.")
        expect(staff.get_by_text("fails")).to_have_count(0)
        staff.goto(f"{world.url}/lti")
        press(staff, "Fetch the class list")
        shows(staff, "Anna becomes Anna Ács")
        press(staff, "Apply")
        expect(staff.get_by_role("status")).to_have_text("Applied: 4 changes.")

        teacher = Visitor(world.server, world.token)
        teacher.post("/staff/arena/teams/3/extension", deadline="2999-01-01T00:00")
        nora.reload()
        nora.get_by_role("link", name="a token").click()
        press(nora, "Make a token")
        link = nora.locator("pre").inner_text().split()[-1]
        (tmp_path / "bot.py").write_text(bot())
        home = {"HOME": str(tmp_path), "XDG_CONFIG_HOME": str(tmp_path)}
        handed_in = run(
            "gamehall", "submit", "arena", tmp_path / "bot.py", "--link", link, env=home
        )
        assert handed_in.returncode == 0, handed_in.stderr

        staff.goto(f"{world.url}/staff/arena")
        staff.get_by_role("button", name="Grade the active versions").click()
        publish = staff.get_by_role("button", name="Publish the grades")
        expect(publish).to_be_visible()
        assert gradebook(world) == {"grades": {}, "scores": {}}
        publish.click()
        assert wait_until(lambda: gradebook(world)["grades"]) == {"arena": {"nora": 100}}
        _, _, comment = gradebook(world)["scores"]["arena"]["nora"]
        assert nora.goto(comment.split()[-1]).status == 200

        staff.goto(f"{world.url}/lti")
        for summary in staff.locator("summary").all():
            summary.click()
        shows(staff, "1 sent, 0 unsent")
        teacher.post("/staff/arena/publish", shown="no")
        wait_until(lambda: gradebook(world)["scores"]["arena"]["nora"][0] is None)
        assert gradebook(world)["grades"] == {"arena": {"nora": 100}}  # As our docs warn.
