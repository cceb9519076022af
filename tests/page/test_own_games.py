"""The replay of a game of one's own, whose pictures and texts try to run a script."""

import pytest
from playwright.sync_api import expect

from tests.support.browser import HOSTILE, fits_the_screen
from tests.support.commands import run
from tests.support.own_games import ILLEGAL, PATIENT, PERFECT, bids
from tests.support.tournament import write_files

SVG = (
    '<svg viewBox="0 0 9 9" onload="alert(1)"><script>alert(2)</script>'
    '<image href="http://localhost:1/leak.png"/><rect width="9" height="9"/></svg>'
)


@pytest.mark.parametrize(("method", "picture"), [("svg", SVG), ("text", f"</script>{HOSTILE}")])
def test_a_replay_shows_the_round_and_runs_no_script(phone, tmp_path, method, picture):
    game = bids(f"def {method}(self, state): return {picture!r}")
    write_files(tmp_path, {"bids.py": game, "bots/a/bot.py": PERFECT, "bots/b/bot.py": ILLEGAL})
    arguments = ("tournament", "bots", "--game", "bids.py", "--out", "out", *PATIENT)
    assert run("gamehall", *arguments, cwd=tmp_path).returncode == 0
    requests = []
    phone.on("request", lambda request: requests.append(request.url))
    phone.goto(f"{(tmp_path / 'out/report/bots/b.html').as_uri()}#match-1-2")
    expect(phone.get_by_role("status")).to_contain_text("'9' is not one of the legal moves")
    if method == "svg":
        image = phone.locator(".picture img")
        assert image.evaluate("image => image.decode().then(() => image.naturalWidth)") > 0
    else:
        expect(phone.locator(".picture")).to_have_text(picture)
    phone.get_by_role("combobox", name="Round").select_option(index=0)
    expect(phone.get_by_role("slider")).to_have_attribute("aria-valuetext", "Round 1, after move 0")
    assert fits_the_screen(phone) and not any("leak" in url for url in requests)
