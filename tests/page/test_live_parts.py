"""A course's page that keeps itself up to date."""

from playwright.sync_api import expect

from tests.support.browser import open_page
from tests.support.commands import wait_until
from tests.support.course import Visitor, begin_course, serving


def pass_time_until(page, condition):
    wait_until(lambda: condition() or page.clock.run_for(1000))


def test_a_refresh_keeps_the_focus_and_tells_of_signing_out_elsewhere(browser, tmp_path):
    tokens = begin_course(folder := tmp_path / "course")
    with open_page(browser) as page, serving(folder) as server:
        site = f"http://localhost:{server.port('course')}"
        page.clock.install()
        page.goto(f"{site}/sign-in/{tokens['teacher']}")
        page.get_by_role("button", name="Sign in as").click()
        page.goto(f"{site}/staff/arena")
        link = page.locator("#nothing").get_by_role("link", name="Pair")
        link.focus()
        Visitor(server, tokens["anna"]).hand_in("An essay", name="essay.pdf")
        pass_time_until(page, lambda: "Anna" not in page.locator("#nothing").text_content())
        expect(link).to_be_focused()

        other_tab = page.context.new_page()
        other_tab.goto(site)
        other_tab.get_by_role("button", name="Sign out").click()
        expect(other_tab.locator("main")).to_contain_text("To sign in")
        pass_time_until(page, page.locator("#offline").is_visible)
        expect(page.locator("#offline")).to_contain_text("You are signed out")
