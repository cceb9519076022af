"""Whole games in the browser."""

import json
import re
from concurrent.futures import ThreadPoolExecutor

from playwright.sync_api import expect

from tests.support.browser import (
    Seated,
    address,
    enter,
    fits_the_screen,
    play_out,
    press,
    serious_faults,
    serve_for_play,
)
from tests.support.commands import PATIENCE, start, wait_until
from tests.support.isola import naive_bot
from tests.support.tournament import python_source

CRASHING_BOT = """
import os, socket
server = socket.create_connection(("localhost", int(os.environ["ARENA_PORT"])))
server.recv(512)
server.sendall(b'{"status": "OK"}')
server.recv(512)
raise SystemExit("lost my way")
"""


def record_frames(page):
    frames = []
    page.on(
        "websocket", lambda socket: socket.on("framereceived", lambda text: frames.append(text))
    )
    return frames


def hand_of(page, room):
    cards = page.get_by_role("region", name=f"Room {room}").locator(".felt .card")
    expect(cards).to_have_count(6)
    return cards.evaluate_all("(cards) => cards.map((card) => card.textContent)")


def test_two_browsers_and_a_tcp_client_play_poker_with_a_reload_and_no_secret_leaks(
    page, phone, stack
):
    with serve_for_play("poker", "--pause", 0, "--bet-time", 900) as server:
        frames = record_frames(page)
        enter(page, address(server, "poker/play"), "anna", "secret")
        page.get_by_label("New room").fill("a b")
        page.get_by_label("Minimum bet").fill("1111")
        page.get_by_label("Rule").select_option("high-stakes")
        page.get_by_role("button", name="Make it").press("Enter")
        page.get_by_role("button", name="Invite").click()
        expect(page.get_by_role("img", name="QR code")).to_be_visible()
        enter(phone, page.locator(".invitation a").inner_text(), "Kiss Béla")
        hand_of(phone, "a_b")
        terminal = Seated(stack, server.port("poker"))
        terminal.do("JOIN_ROOM a_b")
        page.get_by_role("button", name="Bet 1111", exact=True).press("Enter")
        expect(phone.locator(".chips .ready")).to_contain_text("anna")
        frames.clear()
        phone.get_by_role("button", name="Bet 2222").tap()
        expect(phone.locator(".last-game")).to_contain_text("wins with the highest bet")

        secrets = [*terminal.hear("GAME STARTED", "\n").split()[-6:], *hand_of(phone, "a_b")]
        phone.get_by_role("button", name="Bet 7777").tap()
        expect(phone.locator(".headline")).to_contain_text("You bet 7,777")
        phone.reload()
        assert hand_of(phone, "a_b") == secrets[6:] and fits_the_screen(phone)
        expect(phone.locator(".headline")).to_contain_text("You bet 7,777")
        terminal.do("BET a_b 5555")
        expect(page.locator(".chips .ready")).to_have_count(2)
        events = [e for text in frames for e in (json.loads(text) if text[0] == "[" else [text])]
        for is_line, result in ((True, "GAME_LOST"), (False, "'showdown'")):
            own = " ".join(str(each) for each in events if isinstance(each, str) == is_line)
            since = own.partition("GAME STARTED" if is_line else "'dealt'")[2]
            assert result in own and since
            assert not {*re.findall(r"[\w.]+", since)} & {*secrets, "7777", "5555"}
        page.get_by_role("button", name="Bet 1111", exact=True).click()
        assert terminal.hear("GAME_LOST", "\n") == " a_b 5555"
        expect(phone.locator("main")).to_contain_text("with a balance of 7,777")

        page.get_by_role("button", name="Add a bot").click()
        expect(phone.locator(".chips")).to_contain_text("bot-strong")
        terminal.do("CREATE_ROOM other 5", "JOIN_ROOM other")
        phone.get_by_role("link", name="other").tap()
        assert hand_of(phone, "other") and hand_of(phone, "a_b")
        phone.get_by_role("button", name="Leave").first.tap()
        press(phone, "Leave now")
        expect(page.locator(".chips")).to_contain_text("Béla · has left this hand")


def test_a_guest_who_was_away_too_long_is_offered_her_rooms_again(page, stack):
    with serve_for_play("poker", "--away-time", 0) as server:
        other = Seated(stack, server.port("poker"))
        other.do("HELLO", "CREATE_ROOM r 5", "JOIN_ROOM r")
        enter(page, address(server, "poker/play/r"), "anna")
        hand_of(page, "r")
        page.goto("about:blank")
        other.hear("LEFT r")
        page.go_back()
        expect(page.get_by_role("alert")).to_contain_text("Your connection has ended")
        expect(page.get_by_role("heading", name="Play in r")).to_be_visible()
        press(page, "Sit down")
        assert other.hear("SEATED r", "\n").endswith(":anna")


def test_friends_play_isola_by_touch_and_by_keyboard_with_an_undo_and_a_reload(page, phone):
    with serve_for_play("arena", "--size", 4) as server:
        page.goto(address(server, "arena/play"))
        enter(page, page.get_by_role("link", name="A friend").evaluate("(a) => a.href"), "Anna")
        enter(phone, page.locator(".invitation a").inner_text(), "Béla")
        expect(page.locator(".target")).to_have_count(5)
        page.get_by_role("button", name="Step to 1, 1").click()
        expect(page.get_by_role("button", name="Exclude 0, 2")).to_be_visible()
        expect(page.get_by_role("button", name="Undo the step")).to_contain_text("Esc")
        page.keyboard.press("Escape")
        page.get_by_role("button", name="Step to 1, 2").click()
        page.get_by_role("button", name="Exclude 2, 2").click()
        expect(phone.locator(".target")).to_have_count(4)
        phone.reload()
        expect(phone.locator(".target")).to_have_count(4)
        expect(phone.locator(".sides")).to_contain_text("bank 180")
        assert fits_the_screen(phone)
        play_out(page, phone, by_keyboard=page)
        assert not server.logs("fault") and server.wait_for_log("match ended")
        phone.get_by_role("button", name="Replay with analysis").tap()
        expect(phone.get_by_role("progressbar")).to_be_visible()
        expect(phone.locator(".graph")).to_be_visible(timeout=3000 * PATIENCE)
        assert serious_faults(phone) == []
        phone.go_back()
        expect(phone.get_by_role("button", name="Play again")).to_be_visible()
        assert len(server.logs("match started")) == 1


def test_a_person_plays_a_tcp_bot_and_a_level_and_a_stop_costs_nothing(phone):
    with (
        serve_for_play("arena", "--size", 3, "--rounds", 1, "--drain-time", 0) as server,
        ThreadPoolExecutor() as pool,
    ):
        enter(phone, address(server, "arena/play/anyone"), "Anna")
        bot = pool.submit(naive_bot, server.port("arena"))
        play_out(phone)
        bot.result(PATIENCE)
        phone.goto(address(server, "arena/play/level/greedy"))
        press(phone, "Play")
        expect(phone.locator(".sides")).to_contain_text("greedy")
        play_out(phone)
        phone.get_by_role("button", name="Play again").tap()
        expect(phone.locator(".target").first).to_be_visible()
        server.stop()
        assert not server.logs("fault") and server.logs("match aborted", match=3)


def test_ones_own_bot_is_built_for_each_match_and_the_page_has_its_output(phone, tmp_path):
    (folder := tmp_path / "mybot").mkdir()
    source = folder / "bot.py"
    source.write_text(python_source("import sys; sys.stderr.write('<b>first</b> draft')"))
    flags = ("--opponent", folder, "--size", 3, "--rounds", 1, "--web", 0)
    with start("arena", "play", *flags) as host:
        enter(phone, wait_until(lambda: host.stdout)[0].split()[-1], "Anna")
        expect(phone.locator(".sides")).to_contain_text("mybot")
        play_out(phone)
        expect(phone.locator(".printed")).to_contain_text("<b>first</b> draft")

        source.write_text(CRASHING_BOT)
        press(phone, "Play again")
        expect(phone.locator(".verdict")).to_contain_text("Fault of \u2068mybot")
        expect(phone.locator(".printed")).to_contain_text("lost my way")
        expect(phone.locator("main")).to_contain_text("mybot exited with status 1")

        source.write_text("raise SystemExit('no opening book')")
        press(phone, "Play again")
        expect(phone.locator("main")).to_contain_text("before it connected")
        expect(phone.locator(".printed")).to_contain_text("no opening book")
        assert host.stop() == 0
