"""People at a poker table, who leave, come back, look for each other and want to know who won."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.browser import (
    Seated,
    address,
    enter,
    fits_the_screen,
    press,
    serious_faults,
    serve_for_play,
)


@pytest.fixture(scope="module")
def server():
    with serve_for_play("poker", "--pause", 0, "--bet-time", 900, "--seed", 1) as server:
        yield server


def sit_down(server, stack, room, anna, bela, terms="10", names=("Anna", "Béla")):
    host = Seated(stack, server.port("poker"))
    host.do(f"CREATE_ROOM {room} {terms}")
    link = address(server, f"poker/play/{room}")
    enter(anna, link, names[0])
    expect(anna.locator(".headline")).to_contain_text("Waiting for players")
    enter(bela, link, names[1])
    for page in (anna, bela):
        expect(page.locator(".felt .card")).to_have_count(6)
    return link, host


def cards_of(page):
    expect(page.locator(".felt .card")).to_have_count(6)
    return page.locator(".felt .cards").text_content()


@pytest.mark.parametrize("browser", ["chromium", "firefox-esr"], indirect=True)
def test_the_table_is_told_who_has_left_and_the_link_leads_back_to_the_hand(
    browser, page, phone, server, stack
):
    link, _ = sit_down(server, stack, f"away-{browser.browser_type.name}", page, phone)
    hand, tab = cards_of(phone), phone.context.new_page()
    phone.close()
    expect(page.locator(".chips")).to_contain_text(re.compile(r"Béla · has left, seat kept 1\d\d"))
    tab.goto(link)
    assert cards_of(tab) == hand
    expect(page.locator(".absence")).to_have_count(0)
    tab.get_by_role("link", name="Gamehall").click()
    expect(page.locator(".absence")).to_have_text(" · away")
    tab.get_by_role("link", name="your seat").click()
    assert cards_of(tab) == hand
    expect(page.locator(".absence")).to_have_count(0)


def test_leaving_names_its_cost_and_can_wait_for_the_end_of_the_hand(page, phone, server, stack):
    sit_down(server, stack, "leave", page, phone, terms="1000 high-stakes")
    press(phone, "Bet 10000")
    expect(phone.locator(".headline")).to_contain_text("You bet 10,000")
    assert phone.locator(".bets button").evaluate_all(
        """(all) => all.every((button) => {
            const text = new Range();
            text.selectNodeContents(button);
            return text.getClientRects().length === 1 && button.scrollWidth <= button.clientWidth;
        })"""
    )
    press(phone, "Invite")
    expect(phone.get_by_role("img", name="QR code")).to_be_in_viewport(ratio=0.99)
    assert fits_the_screen(phone) and serious_faults(phone) == []
    press(phone, "Leave")
    expect(phone.get_by_role("dialog")).to_contain_text("your stake of 10,000 stays in the pot")
    press(phone, "Leave after this hand")
    expect(phone.locator(".headline")).to_contain_text("You leave after this hand")
    press(page, "Bet 1000")
    expect(phone.locator(".news")).to_contain_text("you won 11,000, your stake included")
    expect(page.locator(".headline")).to_contain_text("Waiting for players")  # Nothing was dealt.
    page.reload()
    expect(page.locator(".last-game")).to_contain_text("wins with the highest bet")
    expect(page.locator(".last-game li", has_text="Anna")).to_contain_text("outbid")
    expect(page.locator(".card.winning")).to_have_count(0)
    phone.reload()
    expect(phone.get_by_role("button", name="Sit down in leave")).to_be_visible()
    expect(page.locator(".chips li")).to_have_count(1)

    expect(phone.locator(".identity")).to_contain_text("You are a guest called Béla")
    press(phone, "Sign out or change name")
    expect(phone.get_by_role("dialog")).to_contain_text("balance is not kept; yours is 1,000")
    press(phone, "Sign out")
    phone.get_by_label("Nickname").fill("Bea")
    assert serious_faults(phone) == []
    press(phone, "Sit down")
    expect(page.locator(".chips")).to_contain_text("Bea")


def test_the_outbid_are_marked_where_two_of_three_bet_the_most(page, phone, server, stack):
    _, third = sit_down(server, stack, "three", page, phone, terms="10 high-stakes")
    third.do("HELLO Cecil", "JOIN_ROOM three")
    for each in (page, phone):
        press(each, "Bet 10")
    third.hear("GAME STARTED")
    for each in (page, phone):
        expect(each.locator(".last-game")).to_be_visible()
        press(each, "Bet 50")
    third.do("BET three 40")
    expect(page.locator(".last-game li", has_text="Cecil")).to_contain_text("bet 40, outbid")
    expect(page.locator(".last-game p")).to_contain_text("among the 2 highest bets")
    assert serious_faults(page) == []
    phone.get_by_role("link", name="Last game").click()
    expect(phone.locator(".moments")).to_be_visible()
    phone.keyboard.press("End")
    expect(phone.locator(".seat", has_text="Cecil").locator(".status")).to_have_text("outbid")
    assert serious_faults(phone) == []


def test_who_leaves_in_mid_hand_stays_in_view_and_the_last_player_is_told(phone, server, stack):
    other = Seated(stack, server.port("poker"))
    other.do("HELLO Cecil", "CREATE_ROOM alone 10", "JOIN_ROOM alone")
    enter(phone, address(server, "poker/play/alone"), "Anna")
    expect(phone.locator(".headline")).to_contain_text("Your bet?")
    other.do("LEAVE_ROOM alone")
    expect(phone.locator(".chips")).to_contain_text("Cecil · has left this hand")
    expect(phone.get_by_text("Your bet ends the hand")).to_be_visible()
    press(phone, "Bet 10")
    expect(phone.locator(".last-game")).to_be_visible()
    expect(phone.locator(".chips li")).to_have_count(1)
    press(phone, "Leave")
    expect(phone.locator(".news")).to_contain_text("You have left")


def test_names_are_found_as_they_were_typed_and_a_players_page_leads_to_her_rooms(
    page, phone, server, stack
):
    names = ("alpha", "Kovács Ádám")
    _, other = sit_down(server, stack, "Friday_night", page, phone, names=names)
    other.do("LOGIN Zebra pw", "JOIN_ROOM Friday_night")
    Seated(stack, server.port("poker")).do("LOGIN alfa pw", "JOIN_ROOM Friday_night")
    guest = page.locator(".chips li", has_text="Kovács").locator(".guest").inner_text()
    page.goto(address(server, "poker/rooms"))
    page.get_by_label("Find a room").fill("friday night")
    expect(page.locator("tbody a")).to_have_text(["Friday_night"])
    page.goto(address(server, "poker/players"))
    for typed in ("Kovács Ádám", "kovacs", f"{guest.strip()} "):
        page.get_by_label("Find a player").fill("")
        expect(page.locator("tbody a").first).to_have_text("alfa")
        expect(page.locator("tbody a").last).to_have_text("Zebra")
        page.get_by_label("Find a player").fill(typed)
        expect(page.locator("tbody a").first).to_contain_text("Kovács_Ádám")
    page.locator("tbody a").first.click()
    page.get_by_role("link", name="Friday_night").click()
    expect(page.locator(".seat")).to_have_count(4)
    assert serious_faults(page) == []
    page.goto(address(server))
    expect(page.locator(".room-tile").first).to_be_visible()
    assert serious_faults(page) == []


def test_a_refusal_does_not_stay_for_ever(phone, server):
    phone.clock.install()
    enter(phone, address(server, "poker/play/nowhere"), "Anna")
    expect(phone.get_by_role("alert")).to_contain_text("no such room")
    phone.clock.fast_forward(9000)
    expect(phone.get_by_role("alert")).to_be_hidden(timeout=3000)
