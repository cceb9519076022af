import re
import signal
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


def test_a_room_with_a_hostile_name_shows_betting_the_last_showdown_and_its_replay(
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
    page.goto(address(server))
    page.locator(".room-tile", has_text=HOSTILE).click()
    expect(page.locator("h1")).to_have_text(HOSTILE)
    expect(page.locator(".card.back")).to_have_count(12)
    expect(page.get_by_role("timer")).to_have_text(re.compile(r"[89]\d\d s"))
    players[0].do(f"BET {HOSTILE} 4321")
    expect(page.locator(".seat.ready h2")).to_contain_text("<b>ann</b>")
    page.get_by_text("Raw messages").click()
    assert not re.search("4,?321", page.locator("main").inner_text())

    players[1].do(f"BET {HOSTILE} 5")
    expect(page.locator(".last-game")).to_contain_text(re.compile(f"{best}.*4,326"))
    assert labels(page.locator(".card.winning")) == sorted(label(c, ", winning") for c in winning)
    expect(page.locator(".messages")).to_contain_text(f"BET {HOSTILE} 4321")
    expect(page.locator(".felt .card.back")).to_have_count(12)  # The next game is never hidden.

    page.get_by_role("link", name="Game 1").click()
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
    hands = next_hands(players := begin_game(stack, server, ".."))
    page.goto(room_address(server, ".."))
    page.get_by_text("Referee", exact=True).click()
    for token, remark in [("wrong", "not the referee's token"), ("sesame ", "Keep this screen")]:
        page.get_by_label("Referee's token").fill(token)
        page.keyboard.press("Enter")
        expect(page.locator(".referee")).to_contain_text(remark)
    expect(page.locator(".card .number")).to_have_count(12)
    assert labels(page.locator(".card")) == sorted(label(card) for hand in hands for card in hand)
    assert "sesame" not in page.url
    expect(page.get_by_text("Referee's view: hands are shown")).to_be_visible()
    players[0].do("BET .. 4321")
    page.get_by_text("Raw messages").click()
    expect(page.locator(".messages")).to_contain_text("4321")
    page.route_web_socket("**/ws/**", lambda socket: None)  # No feed answers from now on.
    page.get_by_role("button", name="Hide the hands").click()
    expect(page.locator(".card.back")).to_have_count(12)
    assert not re.search("4,?321", page.locator("main").inner_text())


def test_the_front_page_shows_a_few_of_many_rooms_and_pages_through_the_rest(page, server, stack):
    Seated(stack, server.port("poker")).do(*(f"CREATE_ROOM z{n:02} 5" for n in range(60)))
    page.goto(address(server))
    expect(page.locator(".room-tile")).to_have_count(12)
    page.get_by_role("link", name=re.compile(r"All 6\d rooms")).click()
    expect(page.locator("tbody tr")).to_have_count(50)
    page.get_by_role("button", name="next page").click()
    page.get_by_role("link", name="z59").click()
    expect(page.locator(".headline")).to_have_text("Waiting for players")
    page.go_back()
    expect(page.get_by_role("link", name="z59")).to_be_visible()
    Seated(stack, server.port("poker")).do("CREATE_ROOM Z0É 5", "CREATE_ROOM z0a 5")
    page.get_by_label("Find a room").fill("z0")
    expect(page.locator("tbody a")).to_have_text([*(f"z0{n}" for n in range(10)), "z0a", "Z0É"])
    page.reload()
    expect(page.get_by_label("Find a room")).to_have_value("z0")


def test_a_room_is_followed_from_before_it_is_made_and_six_seats_fit_a_projector(
    page, server, stack
):
    page.set_viewport_size({"width": 1024, "height": 768})
    page.goto(room_address(server, "later"))
    expect(page.locator("main")).to_contain_text("There is no room later")
    players = [*begin_game(stack, server, "later")]
    for number in range(4):
        players.append(Seated(stack, server.port("poker")))
        players[-1].do(f"HELLO Kovács_Annamária_{number}", "JOIN_ROOM later")
    for player in players[:2]:
        player.do("BET later 5")
    expect(page.locator(".felt .card.back")).to_have_count(36)
    for seat in page.locator(".seat").all():
        expect(seat).to_be_in_viewport(ratio=1)


def test_a_player_is_found_by_part_of_its_name_and_has_a_page(page, server, stack):
    one, two = Seated(stack, server.port("poker")), Seated(stack, server.port("poker"))
    one.do("LOGIN Érsek_Annamária pw", "CREATE_ROOM own 5 high-stakes", "JOIN_ROOM own")
    two.do("JOIN_ROOM own", "BET own 5")
    one.do("BET own 50")
    one.hear("GAME_WON own 55")
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto(address(server, "poker/players"))
    page.get_by_label("Find a player").fill("érs")
    expect(page.locator("tbody tr")).to_have_count(1)
    page.get_by_role("link", name="Érsek_Annamária").click()
    expect(page.locator("main")).to_contain_text("1 game, 1 win, net +5")
    expect(page.locator(".listing", has_text="Recent games").locator("tbody tr")).to_have_count(1)
    assert page.locator("td").evaluate_all(
        "(all) => all.every((c) => c.scrollWidth <= c.clientWidth)"
    )
    page.get_by_role("link", name=re.compile(r"^Game \d")).click()
    expect(page.locator(".facts")).to_contain_text("high stakes")
    page.keyboard.press("End")
    expect(page.locator(".headline")).to_contain_text("wins with the highest bet")


def test_a_server_that_hangs_is_noticed_and_its_clock_stops(page, stack):
    with start("poker", "serve", "--port", 0, "--web", 0, "--db", ":memory:") as own:
        begin_game(stack, own, "r")
        page.set_viewport_size({"width": 360, "height": 300})
        page.goto(room_address(own, "r"))
        expect(page.get_by_role("timer")).to_be_visible()
        page.get_by_text("Raw messages").click()
        own.process.send_signal(signal.SIGSTOP)
        expect(page.get_by_text("Offline")).to_be_in_viewport()
        page.wait_for_timeout(500)
        before = page.get_by_role("timer").inner_text()
        page.wait_for_timeout(1500)
        assert page.get_by_role("timer").inner_text() == before
