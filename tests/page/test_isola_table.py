"""Two people at a table of Isola, who leave, come back, reload and resign."""

import re
import shlex

import pytest
from playwright.sync_api import expect

from tests.support.browser import (
    Seated,
    address,
    enter,
    fits_the_screen,
    open_page,
    press,
    serious_faults,
    serve_for_play,
)
from tests.support.commands import start

in_both_browsers = pytest.mark.parametrize("browser", ["chromium", "firefox-esr"], indirect=True)
WAITING = re.compile(r"Béla. has left, waiting (17\d|180|1[2-6]\d)\ss")


@pytest.fixture(scope="module")
def server():
    with serve_for_play("arena", "--size", 4) as server:
        yield server


@pytest.fixture
def link(server, request):
    """A table that no other test uses."""
    return address(server, f"arena/play/table/t{id(request)}{len(server.logs('match started'))}")


def sit_down(link, anna, bela, name="Béla"):
    enter(anna, link, "Anna")
    expect(anna.get_by_role("img", name="QR code")).to_be_visible()
    enter(bela, link, name)
    for page in (anna, bela):
        expect(page.get_by_role("button", name="Resign")).to_be_enabled()
    expect(anna.locator(".target").first).to_be_visible()


def resign(page):
    press(page, "Resign")
    page.get_by_role("dialog").get_by_role("button", name="Resign").click()


@in_both_browsers
def test_whoever_waits_is_told_that_the_other_has_left_and_either_can_resign(
    page, phone, server, link
):
    sit_down(link, page, phone)
    phone.get_by_role("link", name="Gamehall").click()
    expect(page.locator(".stage")).to_contain_text(WAITING)
    press(page, "Resign")
    expect(page.get_by_role("dialog")).to_contain_text("stays away, you get the rounds left")
    press(page, "Play on")
    phone.get_by_role("link", name="return to your seat").click()
    expect(page.locator("main")).not_to_contain_text("has left")

    press(phone, "Resign")  # It is Anna's turn, and she does not move.
    expect(phone.get_by_role("dialog")).to_contain_text(
        "gets the 2 remaining rounds. You lose the match 0–2."
    )
    press(phone, "Play on")
    resign(phone)
    for each in (page, phone):
        expect(each.locator(".verdict")).to_contain_text(re.compile(r"Béla. resigned.*match 2"))
        expect(each.locator("main")).not_to_contain_text(re.compile("Fault|disconnected"))
    page.goto(address(server, "arena/bot/Béla"))
    expect(page.get_by_role("link", name="resigned").first).to_be_visible()


@in_both_browsers
def test_the_same_link_leads_to_ones_seat_and_then_to_the_result(page, phone, server, link):
    sit_down(link, page, phone)
    started = len(server.logs("match started"))
    tab = phone.context.new_page()
    phone.close()
    expect(page.locator(".stage")).to_contain_text(WAITING)
    tab.goto(link)
    expect(tab.locator(".prompt")).to_contain_text("Your opponent is thinking")
    expect(page.locator("main")).not_to_contain_text("has left")

    resign(page)
    expect(tab.locator(".verdict")).to_contain_text("resigned")
    tab.reload()
    expect(tab.locator(".verdict")).to_contain_text("resigned")
    page.get_by_role("link", name="Gamehall").click()
    page.go_back()
    expect(page.locator(".verdict")).to_contain_text("resigned")
    press(page, "Play again")
    expect(tab.locator("main")).to_contain_text(re.compile("Anna. is waiting to play again"))
    assert len(server.logs("match started")) == started
    press(page, "Stop waiting")
    expect(page.get_by_label("Nickname")).to_have_value("Anna")


def test_a_third_person_watches_and_a_second_tab_takes_the_seat_over(browser, page, phone, link):
    sit_down(link, page, phone)
    assert serious_faults(page) == [] and serious_faults(phone) == [] and fits_the_screen(phone)
    with open_page(browser, color_scheme="dark") as third:
        third.goto(link)
        expect(third.locator("main")).to_contain_text("you are watching")
        expect(third.locator(".sides")).to_contain_text("Béla")
        tab = page.context.new_page()
        tab.goto(link)
        expect(page.locator(".prompt")).to_contain_text("another tab")
        for _ in ("step", "exclusion"):
            tab.locator(".target").first.click()
        expect(phone.locator(".target").first).to_be_visible()
        press(page, "Play here")
        expect(tab.locator(".prompt")).to_contain_text("another tab")
        phone.goto("about:blank")
        expect(third.locator(".sides")).to_contain_text("has left, waiting")
        assert serious_faults(third) == []
        press(page, "Resign")
        assert serious_faults(page) == []
        page.get_by_role("dialog").get_by_role("button", name="Resign").click()
        expect(third.get_by_role("button", name="Play at this table")).to_be_visible()


def test_a_player_who_goes_offline_is_not_offered_what_cannot_be_sent(page, phone, link):
    page.add_init_script(
        """const Real = WebSocket;
        window.sockets = [];
        window.WebSocket = class extends Real {
          constructor(url) {
            super(window.isCut ? new URL("/nowhere", url) : url);
            sockets.push(this);
          }
        };"""
    )
    sit_down(link, page, phone)
    press(page, "Resign")
    page.evaluate("isCut = true; sockets.forEach((socket) => socket.close(3000))")
    expect(page.get_by_role("dialog")).to_have_count(0)
    expect(page.get_by_role("button", name="Resign")).to_be_disabled()
    expect(page.locator(".target")).to_have_count(0)
    page.evaluate("isCut = false")
    expect(page.locator(".target").first).to_be_visible()


def test_whoever_stays_away_loses_with_that_reason_also_in_the_opponents_turn(page, phone):
    with serve_for_play("arena", "--away-time", 1) as server:
        link = address(server, "arena/play/table/t")
        sit_down(link, page, phone)
        phone.goto("about:blank")
        reason = re.compile(r"Béla. left, and did not come back in time")
        expect(page.locator(".verdict")).to_contain_text(reason)
        assert serious_faults(page) == []
        phone.go_back()
        expect(phone.locator(".verdict")).to_contain_text(reason)
        assert len(server.logs("match started")) == 1


def test_nobody_is_paired_with_one_who_is_away_and_the_shown_command_seats_a_bot(
    page, server, link, stack
):
    page.goto(link)
    page.get_by_label("Nickname").fill("   ")
    assert "spaces" in page.get_by_label("Nickname").evaluate("(input) => input.validationMessage")
    assert serious_faults(page) == []
    enter(page, link, "Anna")
    program, *words = shlex.split(page.locator("code", has_text="connect").inner_text())
    assert serious_faults(page) == []
    page.get_by_role("link", name="Gamehall").click()
    expect(page.get_by_role("link", name="Play Isola")).to_be_visible()
    started = len(server.logs("match started"))
    with start(program, *words, "--local-port", 0) as relay:
        bot = Seated(stack, relay.port("arena"))
        bot.answer("init")
        table = link.replace("#/arena/play/table", "api/arena/tables")
        page.wait_for_function(
            "(url) => window.seen || void fetch(url).then((answer) => answer.json())"
            ".then(({ waiting }) => (window.seen = waiting.join() === 'NAME'))",
            arg=table,
            polling=50,
        )
        assert len(server.logs("match started")) == started
        page.go_back()
        expect(page.locator(".sides")).to_contain_text("NAME")


def test_a_friend_is_found_by_her_name_without_its_accents(page, phone, server, link):
    sit_down(link, page, phone, name="Kovács Ádám")
    page.goto(address(server, "arena/matches"))
    page.get_by_label("Find a player").fill("kovacs a")
    found = page.locator(".listing").first.locator("tbody a")
    expect(found).to_have_text(["Kovács Ádám"])
    assert serious_faults(page) == []
    found.click()
    expect(page.locator(".listing", has_text="Live matches")).to_contain_text("Anna")
