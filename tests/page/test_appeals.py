"""Staff mark a class and answer two appeals, from the pages alone and on a narrow screen."""

import re
from datetime import UTC, datetime, timedelta

from playwright.sync_api import expect

from tests.page.test_course import press, sign_in, visit
from tests.support.browser import fits_the_screen, open_page
from tests.support.course import BROKEN, Visitor, begin_course, bot, serving
from tests.support.tournament import zipped

SETTINGS = """[assignments.arena]
title = "Isola"
deadline = {}
late_days = 1
points = {{protocol = 40, random = 10}}
by_hand = {{report = 20}}
settings = {{size = 4, move_time = 0.2, bank = 0, start_time = 60, error_gap = 0.05}}
"""
SLOW_AFTER_ITS_FIRST_TURN = """
    import time

    def on_message(message):
        if message["cmd"] == "move" and excluded:
            time.sleep(0.3)
"""


def follow(page, name):
    page.locator("main").get_by_role("link", name=name).first.click()
    page.wait_for_load_state()
    assert fits_the_screen(page), page.url


def mark_by_keyboard(page, team, points, comment):
    expect(page.locator("h1")).to_contain_text(team)
    expect(page.get_by_label("Points for report")).to_be_focused()
    page.wait_for_load_state()
    page.keyboard.type(str(points))
    page.keyboard.press("Tab")
    page.keyboard.type(comment)
    page.keyboard.press("Control+Enter")


def test_marks_and_two_appeals(browser, tmp_path):
    tokens = begin_course(folder := tmp_path / "course")
    (folder / "course.toml").write_text(
        SETTINGS.format((datetime.now(UTC) - timedelta(hours=1)).isoformat())
    )
    narrow = {"viewport": {"width": 390, "height": 800}}
    with (
        open_page(browser, **narrow) as staff,
        open_page(browser, **narrow) as anna,
        serving(folder) as server,
    ):
        files = {"bot.py": bot(SLOW_AFTER_ITS_FIRST_TURN), "report.pdf": b"%PDF-1.4\0"}
        slow = Visitor(server, tokens["anna"]).hand_in(zipped(files), name="bot.zip")
        Visitor(server, tokens["anna"]).hand_in(BROKEN)
        Visitor(server, tokens["bela"]).hand_in(BROKEN)
        sign_in(staff, server, tokens["teacher"], "Isola")
        press(staff, "Grade the active versions")
        expect(staff.locator("#jobs")).to_contain_text(re.compile("done.*3 not final", re.S))
        assert fits_the_screen(staff)

        follow(staff, "Mark by hand")
        expect(staff.locator(".highlight")).to_contain_text("time.sleep(0.3)")
        with staff.expect_download() as download:
            follow(staff, "Download report.pdf")
        assert download.value.path().read_bytes() == files["report.pdf"]
        staff.reload()
        mark_by_keyboard(staff, "Anna Ács", 15, "A clear report")
        mark_by_keyboard(staff, "Pair", 10, "Short")
        press(staff, "Publish 3 grades")

        # "The wrong version was graded."
        visit(staff, "Isola")
        follow(staff, "All grades")
        follow(staff, "Anna Ács")
        published = staff.locator("#grade td:nth-of-type(1)")
        expect(published.nth(0)).to_have_text("Version 1, late")
        expect(published.nth(1)).to_contain_text(slow["digest"][:8])
        expect(staff.locator("#history")).to_contain_text("Handed in version 2")
        follow(staff, "Handed in version 2")
        expect(staff.locator("main")).to_contain_text("Version 1 is the one that counts.")
        expect(staff.locator("main")).to_contain_text(re.compile(r"Choosing it costs .*\d points"))

        # "My bot was not too slow." She and staff can open the same match.
        sign_in(anna, server, tokens["anna"], "Isola")
        follow(anna, "Read the feedback")
        expect(anna.locator("body")).to_contain_text(re.compile(r"Rounds lost by faults: [1-9]"))
        staff.go_back()
        follow(staff, "Published feedback")
        for page in (anna, staff):
            page.get_by_role("link", name="Replay match").first.click()
            expect(page.locator("#times")).to_contain_text(re.compile(r"time limit exceeded.*0\.2"))
            expect(page.locator("#replay .sides")).to_contain_text("random")
            assert fits_the_screen(page)
        follow(staff, "All its graded matches")
        expect(staff.locator("tr.changed").first).to_be_visible()

        # Staff grant her an extension all the same, and publish her grade alone.
        visit(staff, "Isola")
        follow(staff, "Anna Ács")
        staff.get_by_label("New deadline").fill("2999-01-01T12:00")
        staff.keyboard.press("Enter")
        expect(staff.locator("#members")).to_contain_text("out of date")
        follow(staff, "Anna Ács")
        expect(staff.locator("#grade")).to_contain_text("The version now counts as punctual.")
        total = staff.locator("#grade tr", has_text="Total").locator("td").last.inner_text()
        press(staff, "Publish this grade alone")
        expect(staff.locator("#grade h2")).to_contain_text("published")
        visit(anna, "Isola")
        expect(anna.locator("#progress")).to_contain_text(f"The grade is {total} of 70.")
        follow(anna, "History")
        expect(anna.locator("main")).to_contain_text("A clear report")
