"""A whole semester and the next year, in a browser. A terminal only runs init, enrol and serve."""

import re
import zipfile
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from tests.support.browser import HOSTILE, fits_the_screen, open_page, serious_faults
from tests.support.commands import run
from tests.support.course import BROKEN, Visitor, bot, enrol, serving
from tests.support.poker_class import put_server
from tests.support.tournament import read_csv, write_files, zipped

BET_TIME = 4
CLASS = f"""name,email,role
Anna Ács,anna@example.org,
Béla,bela@example.org,
{HOSTILE},cili@example.org,
Teacher,teacher@example.org,staff
"""
SETTINGS = """title = "Programming"
url = "http://localhost:8000"
time_zone = "Europe/Budapest"
slip_days = 2

[assignments.milestone]
game = "arena"
title = "Milestone"
deadline = {milestone}
text = "task.md"
handout = "handout"
points = {{protocol = 10}}
settings = {{size = 4, bank = 60, start_time = 60, error_gap = 0.05}}

[assignments.arena]
title = "Isola"
opens = {isola_opens}
deadline = {isola}
points = {{protocol = 40, random = 10, class = 20}}
by_hand = {{report = 20}}
settings = {{size = 4, bank = 60, start_time = 60, error_gap = 0.05, class_rounds = 4}}

[assignments.poker]
opens = {poker_opens}
deadline = {poker}
late_days = 0
settings = {{rule = "{rule}", bet_time = {bet_time}, games = 100, start_time = 60}}
"""
TASK = """# Keep the protocol

Begin with [the notes](handout/notes.txt). <script>alert(1)</script>

| Message | Answer |
|---|---|
| `{"cmd": "init", "K": 7, "id": 2}` | `{"status": "OK"}`, within the time for an acknowledgement |
"""
DROP = """([name, text]) => {
  const dataTransfer = new DataTransfer();
  dataTransfer.items.add(new File([text], name));
  dispatchEvent(new DragEvent("drop", { dataTransfer }));
}"""
NARROW = {"viewport": {"width": 390, "height": 800}}


def sign_in(page, server, token, title):
    page.goto(f"http://localhost:{server.port('course')}/sign-in/{token}")
    page.get_by_role("button", name="Sign in as").click()
    visit(page, title)


def visit(page, title):
    page.locator("nav").get_by_role("link", name=title).click()
    page.wait_for_load_state()


def press(page, name):
    page.get_by_role("button", name=name).click()


def follow(page, name, within="main"):
    page.locator(within).get_by_role("link", name=name).first.click()
    page.wait_for_load_state()


def shows(page, text, within="main"):
    expect(page.locator(within)).to_contain_text(re.compile(text, re.DOTALL))


def is_usable(page):
    page.wait_for_load_state()
    assert fits_the_screen(page) and serious_faults(page) == [], page.url


def download(page, role, name):
    with page.expect_download() as started:
        page.get_by_role(role, name=name, exact=True).click()
    return started.value.path()


def in_hours(hours):
    return (datetime.now(UTC) + timedelta(hours=hours)).isoformat(timespec="seconds")


def change(term, **settings):
    """The test cannot wait for a deadline, so staff move it into the past."""
    term.settings |= settings
    visit(term.staff, "Settings")
    term.staff.get_by_label("course.toml").fill(SETTINGS.format_map(term.settings))
    press(term.staff, "Save the settings")
    shows(term.staff, "These settings are in force")


def pair(term, assignment, **team_of):
    names = {"anna": "Anna Ács", "bela": "Béla", "cili": HOSTILE, "dani": "Dani"}
    rows = "".join(f"{names[each]},{each}@example.org,{team}\n" for each, team in team_of.items())
    enrol(term.folder, "name,email,team\n" + rows, "--assignment", assignment)


def grade_and_publish(staff):
    press(staff, "Grade the active versions")
    press(staff, "Publish the grades")
    return {row["name"]: row for row in read_csv(download(staff, "link", "grades.csv"))}


def set_up(term):
    staff = term.staff
    sign_in(staff, term.server, term.tokens["teacher"], "Settings")
    staff.get_by_label("course.toml").fill(SETTINGS.format_map(term.settings))
    staff.keyboard.press("Control+Enter")
    shows(staff, "Not saved.*task.md")
    is_usable(staff)
    write_files(term.folder, {"task.md": TASK, "handout/notes.txt": "Read me."})
    change(term)

    visit(staff, "People")
    is_usable(staff)
    staff.get_by_label("Name").fill("Dani")
    staff.keyboard.press("Tab")
    staff.keyboard.type("dani@example.org\n")
    term.tokens["dani"] = staff.locator("main code").inner_text().rpartition("/")[2]
    follow(staff, "Programming", "body")
    staff.get_by_label("A new announcement").fill("Welcome to the **course**.")
    press(staff, "Announce")
    shows(staff, "Welcome to the course", "#announcements")
    is_usable(staff)


def milestone_with_a_slip_day(term):
    anna, staff = term.student, term.staff
    sign_in(anna, term.server, term.tokens["anna"], "Milestone")
    expect(anna.locator("nav a")).to_have_text(["Milestone"])
    shows(anna, "Welcome to the course.*Keep the protocol.*<script>")
    assert download(anna, "link", "the notes").read_text() == "Read me."
    with zipfile.ZipFile(download(anna, "link", "Python")) as kit:
        assert "bot.py" in kit.namelist()
    anna.evaluate(DROP, ["bot.py", BROKEN])
    shows(anna, "my secret crash", ".findings")
    visit(staff, "Milestone")
    shows(staff, "Anna Ács", "#stuck")
    shows(staff, re.escape(HOSTILE), "#nothing")
    shows(staff, "starts", "#faults")

    change(term, milestone=in_hours(0))
    visit(anna, "Milestone")
    shows(anna, "2 of 2 slip days left.*1 day late, which costs 1 slip day.*The deadline was")
    is_usable(anna)
    anna.get_by_label("Choose a folder").set_input_files(term.work)
    shows(anna, "version 2.*passed active late", "main header")
    visit(anna, "Milestone")
    shows(anna, "1 of 2 slip days left")
    follow(anna, "1: bot.py")
    anna.get_by_label("I accept fewer points").check()
    press(anna, "Make this one active")
    press(anna, "End the choice")
    shows(anna, "Version 2 is the one that counts")
    visit(staff, "Milestone")
    grade = grade_and_publish(staff)["Anna Ács"]
    assert (grade["late"], float(grade["total"])) == ("yes", 10)


def isola_in_pairs_with_a_report(term):
    anna, staff = term.student, term.staff
    pair(term, "arena", anna="Red", bela="Red", cili="Blue", dani="Blue")
    change(term, isola_opens=in_hours(-2))
    follow(anna, "Programming", "body")
    visit(anna, "Isola")
    shows(anna, "Your team, Red.*rules and protocol")
    anna.get_by_label("Choose a folder").set_input_files(term.work)
    shows(anna, "passed active", "main header")

    # The other pair's work came by mail, before the deadline.
    change(term, isola=in_hours(0))
    visit(staff, "Isola")
    follow(staff, "Blue", "#nothing")
    mailed = {"name": "bot.zip", "mimeType": "", "buffer": zipped({"bot.py": bot("PICK = 1")})}
    staff.get_by_label("Her archive or files").set_input_files(mailed)
    staff.get_by_label("Time of arrival").fill(in_hours(-1)[:16])
    is_usable(staff)
    press(staff, "Upload it")
    shows(staff, r"passed active\s+Receipt.*Teacher, of the staff, uploaded it")
    Visitor(term.server, term.tokens["dani"]).post(
        staff.locator("h1 a").get_attribute("href").removeprefix("/staff/arena") + "/alias",
        alias=HOSTILE,
    )

    visit(anna, "Isola")
    shows(anna, r"so far: \d+ of 50.*Rating: ", "#progress")
    is_usable(anna)
    follow(anna, "Ladder and challenges")
    assert fits_the_screen(anna)
    anna.locator("tr", has_text=HOSTILE).get_by_role("button").click()
    anna.locator("#matches tr", has_text=HOSTILE).locator("a[href^='/matches/']").first.click()
    shows(anna, re.escape(HOSTILE), "#replay .sides")
    shows(anna, "hello", "pre")

    visit(staff, "Isola")
    follow(staff, "Mark by hand")
    for team, points in [("Blue", "5"), ("Red", "15")]:
        shows(staff, team, "h1")
        staff.get_by_label("Points for report").fill(points)
        press(staff, "Save and go to the next")
    visit(staff, "Isola")
    export = "Student,ID,Section,Isola (5)\nPoints Possible,,,90\nAnna Ács,1,A,\nBéla,2,A,\n"
    gradebook = {"name": "export.csv", "mimeType": "text/csv", "buffer": export.encode()}
    staff.get_by_label("Gradebook to fill").set_input_files(gradebook)
    grades = grade_and_publish(staff)
    assert [(row["late"], float(row["report"])) for row in grades.values()] == [
        ("no", 5),
        ("no", 15),
    ]
    total = float(grades["Red"]["total"])
    book = read_csv(download(staff, "link", "published-gradebook.csv"))[1:]
    assert [float(row["Isola (5)"]) for row in book] == [total] * 2
    with zipfile.ZipFile(download(staff, "button", "Download the versions that count")) as work:
        assert sorted(work.namelist()) == ["Blue/bot.py", "Red/mine/bot.py", "Red/mine/report.txt"]
    is_usable(staff)
    visit(anna, "Isola")
    follow(anna, "Read the feedback")
    expect(anna.locator("h1")).to_have_text(f"Anna Ács: {total:g} of 90")
    anna.go_back()


def poker_in_other_pairs_with_a_changed_rule(term):
    anna, staff = term.student, term.staff
    pair(term, "poker", anna="Green", cili="Green", bela="Gold", dani="Gold")
    change(term, poker_opens=in_hours(-2), poker=in_hours(0))
    follow(anna, "Programming", "body")
    visit(anna, "EASYPOKER")
    shows(anna, "Your team, Green.*It is closed")
    visit(staff, "EASYPOKER")
    follow(staff, "Green", "#nothing")
    staff.get_by_label("New deadline").fill("2999-01-01T12:00")
    press(staff, "Set the extension")
    shows(staff, "Deadline: 2999-01-01 12:00:00 CET")

    put_server(work := term.work.with_name("poker"), "threads", BET_TIME)
    anna.reload()
    anna.get_by_label("Choose a folder").set_input_files(work)
    shows(anna, r"passed active.*70 of 70.*\b0 of 30")

    change(term, rule="high-stakes")
    shows(staff, "EASYPOKER has 1 verdict from before")
    press(staff, "Start the new checks")
    shows(staff, "server: bet-limit", "#faults")
    visit(anna, "EASYPOKER")
    shows(anna, "rule was original, and is now high-stakes.*Version 1 has faults")
    grade = grade_and_publish(staff)["Green"]
    assert 0 < float(grade["total"]) < 70
    assert "Gold has handed in nothing" in download(staff, "link", "remarks.txt").read_text("utf-8")


def final(term):
    staff = term.staff
    visit(staff, "Isola")
    follow(staff, "Ladder")
    follow(staff, "For a projector")
    expect(staff.locator(".places > div")).to_have_count(3)  # The two pairs, and the level.
    staff.go_back()
    visit(staff, "Isola")
    press(staff, "Play the final")
    shows(staff, re.escape(HOSTILE), "#replay .sides")
    is_usable(staff)
    assert staff.locator("#replay").bounding_box()["width"] > 300
    staff.get_by_label("Speed").select_option("4")
    staff.wait_for_url("**/final?match=2")  # The page goes on by itself.
    staff.goto(staff.url.partition("?")[0])
    shows(staff, r"(bot \d+|>) wins", "#bracket")
    is_usable(staff)
    assert not re.search("Red|Blue|Anna", staff.locator("main").inner_text())


def next_year(term):
    folder = term.folder.with_name("next")
    assert run("gamehall", "init", folder, "--from", term.folder).returncode == 0
    tokens = enrol(folder, "name,email,role\nZed,zed@example.org,\nT,t@example.org,staff\n")
    with serving(folder) as server:
        zed, staff = term.student, term.staff
        sign_in(zed, server, tokens["zed"], "Milestone")
        shows(zed, "days left.*2 of 2 slip days left.*Keep the protocol")
        assert Visitor(server, term.tokens["anna"]).get("/").status == 401
        # His copy of last year's bot ends at once, which spares the test its check.
        zed.evaluate(DROP, ["bot.py", f"{BROKEN}\n{(term.work / 'bot.py').read_text()}"])
        shows(zed, "version 1", "main header")
        sign_in(staff, server, tokens["t"], "Milestone")
        press(staff, "Compare the sources")
        pairs = read_csv(download(staff, "link", "similarity.csv"))
        assert ("course-milestone-2 (earlier)", "Zed") in [(p["first"], p["second"]) for p in pairs]


@pytest.mark.timeout(600)
def test_a_semester_and_the_next_year(browser, tmp_path):
    folder = tmp_path / "course"
    assert run("gamehall", "init", folder).returncode == 0
    dates = ("milestone", "isola_opens", "isola", "poker_opens", "poker")
    term = SimpleNamespace(
        folder=folder,
        tokens=enrol(folder, CLASS),
        work=write_files(tmp_path / "mine", {"bot.py": bot("print('hello')"), "report.txt": "x"}),
        settings={name: in_hours(hours) for hours, name in enumerate(dates, start=1)}
        | {"rule": "original", "bet_time": BET_TIME},
    )
    with open_page(browser, **NARROW) as term.student, open_page(browser, **NARROW) as term.staff:
        with serving(folder) as term.server:
            set_up(term)
            milestone_with_a_slip_day(term)
            isola_in_pairs_with_a_report(term)
            poker_in_other_pairs_with_a_changed_rule(term)
            final(term)
        next_year(term)
