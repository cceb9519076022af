import re
import urllib.parse

import pytest
from playwright.sync_api import expect

from poker.rules.cards import COLOURS
from poker.rules.hands import rank_hand
from tests.support.browser import HOSTILE, Seated, address, begin_game, fits_the_screen
from tests.support.commands import start


@pytest.fixture(scope="module")
def server():
    flags = ["--port", 0, "--web", 0, "--db", ":memory:", "--seed", 1, "--pause", 0]
    env = {"POKER_REFEREE_TOKEN": "sesame"}
    with start("poker", "serve", *flags, "--bet-time", 900, env=env) as server:
        yield server


def room_address(server, room):
    return address(server, f"poker/room/{urllib.parse.quote(room, safe='')}")


def next_hands(players):
    return [each.hear("GAME STARTED", "\n").split()[-6:] for each in players]


def labels(locator):
    return sorted(locator.evaluate_all("(cards) => cards.map((card) => card.ariaLabel)"))


def label(card, mark=""):
    return f"{card[:-1]} {COLOURS[card[-1]]}{mark}"


def test_a_room_with_a_hostile_name_shows_betting_a_held_showdown_and_its_replay(
    page, server, stack
):
    players = begin_game(stack, server, HOSTILE)
    hands = next_hands(players)
    best = max(map(rank_hand, hands))
    winning = [
        card
        for hand in hands
        for card in hand
        if rank_hand(hand) == best and card[:-1] == str(best.number)
    ]
    assert winning, "the seed must deal a pair"
    page.clock.install(time=0)
    page.goto(address(server))
    page.locator(".room-tile", has_text=HOSTILE).click()
    expect(page.locator("h1")).to_have_text(HOSTILE)
    expect(page.locator(".card.back")).to_have_count(12)
    expect(page.get_by_role("timer")).to_have_text(re.compile(r"[89]\d\d s"))
    players[0].do(f"BET {HOSTILE} 4321")
    expect(page.locator(".seat.ready h2")).to_contain_text("<b>ann</b>")
    page.get_by_text("Raw messages").click()
    assert not re.search("4,?321", page.locator("main").inner_text())

    page.clock.pause_at(300)
    players[1].do(f"BET {HOSTILE} 5")
    expect(page.locator(".pot strong")).to_have_text("4,326")
    assert labels(page.locator(".card.winning")) == sorted(label(c, ", winning") for c in winning)
    page.clock.run_for(4000)  # The next game has long been dealt.
    expect(page.locator(".headline")).to_contain_text(str(best))
    expect(page.locator(".messages")).to_contain_text(f"BET {HOSTILE} 4321")
    page.clock.run_for(1500)
    expect(page.locator(".card.back")).to_have_count(12)

    page.clock.resume()
    page.locator("aside td a").click()
    expect(page.locator(".moments")).to_contain_text("bets 4,321")
    page.keyboard.press("Home")
    page.keyboard.press("ArrowRight")
    expect(page.locator(".seat.ready .status")).to_have_text("✓ bets 4,321")
    page.keyboard.press("Space")
    expect(page.locator(".card.winning")).to_have_count(len(winning))
    expect(page.locator("main img, main b")).to_have_count(0)
    page.set_viewport_size({"width": 340, "height": 700})
    assert fits_the_screen(page)


def test_the_referee_sees_the_hands_after_giving_the_right_token(page, server, stack):
    hands = next_hands(begin_game(stack, server, ".."))
    page.goto(room_address(server, ".."))
    page.get_by_text("Referee", exact=True).click()
    for token, remark in [("wrong", "not the referee's token"), ("sesame", "Keep this screen")]:
        page.get_by_label("Referee's token").fill(token)
        page.keyboard.press("Enter")
        expect(page.locator(".referee")).to_contain_text(remark)
    expect(page.locator(".card .number")).to_have_count(12)
    assert labels(page.locator(".card")) == sorted(label(card) for hand in hands for card in hand)
    assert "sesame" not in page.url
    page.get_by_role("button", name="Hide the hands").click()
    expect(page.locator(".card.back")).to_have_count(12)


def test_the_front_page_shows_a_few_of_many_rooms_and_pages_through_the_rest(page, server, stack):
    Seated(stack, server.port("poker")).do(*(f"CREATE_ROOM z{n:02} 5" for n in range(60)))
    page.goto(address(server))
    expect(page.locator(".room-tile")).to_have_count(12)
    page.get_by_role("link", name=re.compile(r"All 6\d rooms")).click()
    expect(page.locator("tbody tr")).to_have_count(50)
    page.get_by_role("button", name="next page").click()
    page.get_by_role("link", name="z59").click()
    expect(page.locator(".headline")).to_have_text("Waiting for players")
