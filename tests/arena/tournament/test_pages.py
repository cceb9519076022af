"""The report from disk and the live page, in a browser."""

import shutil

import pytest
from playwright.sync_api import expect

from gamehall.outputs import page_names
from tests.support.browser import HOSTILE, address, fits_the_screen, open_browser, open_page
from tests.support.commands import run, start
from tests.support.tournament import QUICK, UNSANDBOXED, tournament, write_class, write_files


@pytest.fixture(scope="module")
def browser():
    with open_browser() as chromium:
        yield chromium


def hostile_class(folder, **hooks):
    write_class(folder, mallory="print('</script></pre><img src=x onerror=alert(1)>')", **hooks)
    return write_files(folder, {"mallory/bot.toml": f'run = "python3 bot.py"\nname = "{HOSTILE}"'})


def test_the_report_opens_from_disk_and_a_bots_page_stands_alone(tmp_path, browser):
    leaky = """
        print('printed secret')
        def turn():
            server.send(b'{"client_error": true, "msg": "source secret </script>"}')
            server.recv(512), server.recv(512)
            raise SystemExit
    """
    bots = hostile_class(tmp_path / "bots", ann="print('my own words')", leaky=leaky)
    tournament(bots, tmp_path / "out", *UNSANDBOXED)
    report = tmp_path / "out" / "report"
    alone = shutil.copy(report / "bots" / "ann.html", tmp_path / "handed.html")
    assert "secret" not in alone.read_text(encoding="utf-8")
    with open_page(browser, viewport={"width": 390, "height": 800}) as page:
        page.goto((report / "index.html").as_uri())
        expect(page.locator(".standings tbody th").last).to_have_text("leaky")
        expect(page.locator(".ratings circle")).to_have_count(3)
        expect(page.locator(".crosstable td a")).to_have_count(6)
        assert fits_the_screen(page)
        page.locator(".standings").get_by_role("link", name=HOSTILE).click()
        expect(page.locator("h1").first).to_have_text(HOSTILE)
        expect(page.locator("pre")).to_contain_text("</script></pre>")

        page.goto((report / "bots" / "leaky.html").as_uri())
        expect(page.locator(".finding").first).to_contain_text("source secret </script>")
        page.locator(".finding a").first.click()
        expect(page.locator("#replay .fault-report")).to_be_visible()
        expect(page.locator("#replay").get_by_role("button", name="Play")).to_be_visible()

        page.goto(alone.as_uri())
        expect(page.locator("pre")).to_have_text("my own words")
        expect(page.get_by_text("median")).to_be_visible()
        page.get_by_role("row").filter(has_text=HOSTILE).get_by_role("link").click()
        expect(page.locator("#replay .board")).to_be_visible()
        assert fits_the_screen(page)


def test_the_live_page_shows_matches_standings_and_the_crosstable(tmp_path, browser):
    waits = f"""
        import time
        def on_message(m):
            while m['cmd'] == 'move' and not os.path.exists('{tmp_path}/go'): time.sleep(0.05)
    """
    bots = hostile_class(tmp_path / "bots", ann="", slow=waits, quick="")
    flags = ("--out", tmp_path / "out", *QUICK, *UNSANDBOXED, "--web", 0, "--jobs", 6, "--no-clock")
    with start("arena", "tournament", bots, *flags) as runner, open_page(browser) as page:
        page.goto(address(runner))
        expect(page.locator(".tournament header")).to_contain_text("3 of 6 matches")
        expect(page.locator(".match-tile")).to_have_count(3)
        expect(page.locator(".standings")).to_contain_text(HOSTILE)
        page.get_by_role("link", name="Crosstable").click()
        expect(page.locator(".crosstable td a")).to_have_count(6)
        page.locator(".crosstable td a").first.click()
        expect(page.locator(".board")).to_be_visible()
        (tmp_path / "go").touch()
        assert runner.wait() == 0


def test_the_page_stays_up_with_a_column_for_each_opponent_of_a_gauntlet(tmp_path, browser):
    bots, out = hostile_class(tmp_path / "bots", ann=""), tmp_path / "out"
    panel = ("--format", "gauntlet", "--with", "random", "--with", "greedy")
    flags = ("--out", out, *QUICK, *UNSANDBOXED, *panel)
    with (
        start("arena", "tournament", bots, *flags, "--web", 0, "--stay") as runner,
        open_page(browser) as page,
    ):
        runner.wait_for_log("tournament over")
        assert (out / "standings.csv").exists()
        page.goto(address(runner, "tournament/crosstable"))
        expect(page.locator("thead th")).to_have_count(2)
        expect(page.locator(".crosstable td a")).to_have_count(4)
        assert runner.stop() == 0

        assert (
            run(
                "arena", "analyze", 1, "--nodes", 50, "--db", out / "arena.db", timeout=170
            ).returncode
            == 0
        )
        tournament(bots, out, *UNSANDBOXED, *panel)
        page.goto((out / "report/index.html").as_uri())
        page.locator(".crosstable a[href$='#match-1']").click()
        expect(page.locator(".graph")).to_be_visible()


def test_page_names_differ_on_any_file_system():
    pages = page_names(["Ann", "ann", "ann-2", "../ann", "李", "王", "CON"])
    assert len(set(pages.values())) == 7 and pages["CON"] == "bot-con.html"
    assert all(
        page.isascii() and page == page.lower() and "/" not in page for page in pages.values()
    )
