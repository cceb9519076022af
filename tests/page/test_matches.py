import contextlib
import json
import re
import signal
import sqlite3

import pytest
from playwright.sync_api import expect

from arena.spectate.section import STATIC
from gamehall.web import files
from tests.support.browser import HOSTILE, address, begin_match, fits_the_screen, play_match
from tests.support.commands import start


def serve(*more, web=0, db=":memory:"):
    patient = ["--bank", 600, "--ack-time", 600, "--error-gap", 0, "--drain-time", 0]
    return start("arena", "serve", "--port", 0, "--web", web, "--db", db, *patient, *more)


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    """A server on which match 1 is over."""
    db = tmp_path_factory.mktemp("records") / "arena.db"
    with serve("--size", 4, db=db) as server:
        play_match(server, HOSTILE)
        server.db = db
        yield server


def stored(page, server):
    api = f"http://localhost:{server.port('web')}/api/arena/matches/1"
    return page.request.get(api).json(), page.request.get(f"{api}/rounds").json()["rounds"]


def expect_turn(page, number):
    expect(page.locator(".match .cell.excluded")).to_have_count(number)
    expect(page.get_by_role("slider")).to_have_value(str(number))


def test_a_live_match_shows_its_turns_clock_fault_and_result(page, stack):
    with serve() as server:
        page.goto(address(server))
        expect(page.get_by_text("No match is being played")).to_be_visible()
        one, two = begin_match(stack, server, (HOSTILE, "Béla"))
        page.get_by_role("link", name=HOSTILE).click()
        expect(page.locator(".side.p1.to-move")).to_contain_text(re.compile("thinking.*bank 59"))
        one.answer("move", move=[1, 3], exclude=[4, 4])
        expect_turn(page, 1)
        expect(page.locator(".board")).to_have_attribute("aria-label", re.compile("1 on 1, 3;"))
        expect(page.locator(".turns tbody tr")).to_contain_text(["[1, 3][4, 4]"])

        page.get_by_text("Raw messages").click()
        expect(page.locator(".messages code").first).to_have_text(
            '{"move": [1, 3], "exclude": [4, 4]}'
        )
        two.answer("move", move=[0, 0], exclude=[1, 1])
        expect(page.locator(".verdict")).to_contain_text("[0, 0] is not next to [6, 3]")
        expect(page.locator(".mark.fault")).to_have_count(2)
        expect(page.locator(".score")).to_have_text(["1", "0"])

        page.get_by_label("Speed").select_option("4")
        one.answer("start"), two.answer("start"), two.hear('"move"'), two.close()
        expect(page.locator(".verdict")).to_contain_text(re.compile("disconnected.*wins the match"))
        expect(page.locator(".score")).to_have_text(["2", "0"])
        expect(page.locator("main img")).to_have_count(0)


def test_a_match_of_milliseconds_replays_at_a_human_pace_and_by_keyboard(page, archive):
    _, rounds = stored(page, archive)
    page.clock.install(time=0)
    page.goto(address(archive))
    link = page.get_by_role("link", name="Match 1")
    link.focus()
    page.clock.pause_at(3600)
    page.keyboard.press("Enter")
    expect(page.get_by_role("button", name="Pause")).to_be_visible()
    page.clock.run_for(1000)
    expect_turn(page, 1)

    page.keyboard.press("Space")
    page.clock.run_for(5000)
    expect_turn(page, 1)
    for key, turn in [("ArrowRight", 2), ("ArrowLeft", 1), ("End", len(rounds[0]["turns"]))]:
        page.keyboard.press(key)
        expect_turn(page, turn)
    expect(page.locator(".verdict")).to_contain_text("has no step")
    page.keyboard.press("ArrowRight")
    expect(page.get_by_role("spinbutton")).to_have_value("2")
    page.get_by_role("slider").fill("3")
    expect_turn(page, 3)

    page.clock.resume()
    expect(page).to_have_url(address(archive, "arena/1/2/3"))
    page.reload()
    expect_turn(page, 3)
    page.get_by_label("Speed").select_option("4")
    page.get_by_role("button", name="Play").click()
    expect_turn(page, len(rounds[1]["turns"]))
    expect(page.get_by_role("button", name="Play")).to_be_visible()


def test_stored_analysis_shows_as_a_graph_with_the_thrown_win(page, archive):
    page.goto(address(archive, "arena/1/1/0"))
    expect_turn(page, 0)
    expect(page.locator(".graph")).to_be_hidden()
    turns = [
        {
            "player": 2 - index % 2,
            "evaluation": 0.75,
            "best": {"move": [2, 2], "exclude": [0, 3]},
            "better": index == 1,
            "threw_win": index == 1,
        }
        for index in range(len(stored(page, archive)[1][1]["turns"]))
    ]
    with contextlib.closing(sqlite3.connect(archive.db)) as db, db:
        db.execute("INSERT INTO analyses VALUES (1, 2, ?)", [json.dumps({"turns": turns})])
    page.goto(address(archive, "arena/1/2/2"))
    expect(page.locator(".graph")).to_contain_text(re.compile(r"75%.*threw away.*step to \[2, 2\]"))
    expect(page.locator(".plot .slip")).to_have_count(1)
    expect(page.locator(".mark.better")).to_have_count(2)


def test_the_player_works_inlined_in_a_file(page, archive, tmp_path):
    match, rounds = stored(page, archive)
    data = json.dumps([match, rounds, {"round": 2, "autoplay": False}]).replace("<", "\\u003c")
    folders = {"shared": files.STATIC, "arena": STATIC}
    modules = [f"{name}/{path.name}" for name, top in folders.items() for path in top.glob("*.js")]
    imports = files.embedded_imports(folders, modules)
    (file := tmp_path / "report.html").write_text(
        '<!doctype html><meta charset="utf-8"><body><script type="importmap">'
        f'{json.dumps({"imports": imports})}</script><script type="module">'
        'import { replayMatch } from "arena/player.js";'
        f"document.body.append(replayMatch(...{data}).element)</script>",
        encoding="utf-8",
    )
    page.goto(file.as_uri())
    page.keyboard.press("End")
    expect_turn(page, len(rounds[1]["turns"]))
    expect(page.locator(".score")).to_have_text([str(points) for points in match["score"]])


def test_every_view_fits_a_phone_and_the_theme_is_remembered(page, archive):
    page.set_viewport_size({"width": 340, "height": 700})
    for place, sign in [("arena/1/1/99", ".verdict p"), ("arena/live", ".empty"), ("", "td a")]:
        page.goto(address(archive, place))
        expect(page.locator(sign).first).to_be_visible()
        assert fits_the_screen(page), place
    light = page.evaluate("() => getComputedStyle(document.body).backgroundColor")
    page.get_by_role("button", name="light and dark").click()
    page.reload()
    expect(page.locator("body")).not_to_have_css("background-color", light)


def test_an_address_that_names_nothing_says_so(page, archive):
    for place, text in [("arena/99", "There is no match 99"), ("poker/rooms", "no such page")]:
        page.goto(address(archive, place))
        expect(page.locator("main")).to_contain_text(text)


def test_the_latest_view_moves_on_to_the_next_match(page, stack):
    with serve("--size", 3, "--rounds", 1) as server:
        play_match(server)
        page.clock.install()
        page.goto(address(server, "arena/latest"))
        expect(page.locator("#place")).to_have_text("Latest: match 1")
        expect(page.locator(".cell")).to_have_count(9)
        begin_match(stack, server)
        page.clock.run_for(20_000)
        expect(page.locator(".side h2")).to_have_text(["Anna", "Béla"])


def test_the_page_says_when_it_is_offline_and_comes_back_by_itself(page, stack, tmp_path):
    with serve(db=tmp_path / "arena.db") as server:
        one, _ = begin_match(stack, server)
        page.goto(address(server, "arena/1"))
        one.answer("move", move=[1, 3], exclude=[4, 4])
        expect_turn(page, 1)
        expect(page.locator("#link")).to_have_text("Connected")
        server.stop(signal.SIGTERM)
        expect(page.locator("#link")).to_contain_text("Offline")
    with serve(web=server.port("web"), db=tmp_path / "arena.db"):
        expect(page.locator(".verdict")).to_contain_text("The match was aborted")
        expect(page.locator("#link")).to_be_empty()
        expect(page.locator(".cell.excluded")).to_have_count(1)


def test_a_fault_is_marked_everywhere_and_the_address_follows_the_turn(page, stack):
    with serve() as server:
        one, two = begin_match(stack, server, ("twin", "twin"))
        one.answer("move", move=[1, 3], exclude=[4, 4])
        two.answer("move", move=[0, 0], exclude=[1, 1])
        one.answer("start"), two.answer("start"), two.hear('"move"'), two.close()
        one.hear('"over"'), one.close()
        page.goto(address(server, "arena/matches"))
        page.get_by_label("Find a player").fill("WI")
        page.locator(".listing").first.get_by_role("link", name="twin").click()
        expect(page.locator("main")).to_contain_text("1 match: 0 won, 1 drawn, 0 lost")
        page.get_by_role("link", name="fault").click()
        expect(page.locator(".verdict")).to_contain_text(
            re.compile(r"Fault of .twin. \(player 2\)")
        )
        expect(page.locator(".turns .faulty")).to_contain_text("2Fault: invalid move")
        expect(page).to_have_url(address(server, "arena/1/1/2"))
        page.get_by_role("button", name="Fault in round 2").click()
        expect(page).to_have_url(address(server, "arena/1/2/1"))

        page.goto(address(server, "arena/1/"))
        expect(page.locator(".summary")).to_contain_text("wins the match")
        page.goto(address(server, "arena/1/1/0"))
        page.get_by_label("Speed").focus()
        page.keyboard.press("ArrowRight")
        expect_turn(page, 1)
        expect(page.get_by_label("Speed")).to_have_value("1")
        page.get_by_role("button", name="!").click()
        expect(page.locator(".verdict")).to_contain_text("invalid move")


@pytest.mark.parametrize("db", ["arena.db", ":memory:"])
def test_a_match_whose_server_is_killed_stays_where_it_was(page, stack, tmp_path, db):
    db = db if db == ":memory:" else tmp_path / db
    with serve(db=db) as server:
        one, two = begin_match(stack, server)
        one.answer("move", move=[5, 5], exclude=[4, 4])
        one.answer("start"), two.answer("start")
        two.answer("move", move=[5, 3], exclude=[4, 4])
        one.hear('"move": [5, 3]')
        page.goto(address(server, "arena/1"))
        expect_turn(page, 1)
    with serve(web=server.port("web"), db=db):
        expect(page.locator(".verdict")).to_contain_text("The match was aborted")
        expect(page.get_by_role("spinbutton")).to_have_value("2")
        expect(page.locator(".cell.excluded")).to_have_count(1)
        expect(page.locator(".sides")).not_to_contain_text("thinking")
