"""Browsers, and players who use a real server's game port from the test's own thread."""

import contextlib
import json
import socket
from concurrent.futures import ThreadPoolExecutor

from playwright.sync_api import expect, sync_playwright

from tests.support.commands import PATIENCE, require, start, wait_until
from tests.support.isola import naive_bot

HOSTILE = "<img/src=x/onerror=alert(1)>"
PHONE = {"viewport": {"width": 360, "height": 740}, "has_touch": True}
_QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]

expect.set_options(timeout=PATIENCE * 1000)


@contextlib.contextmanager
def open_browser(name="chromium", flags=()):
    path = require(name)
    with sync_playwright() as driver:
        if name == "chromium":
            yield driver.chromium.launch(executable_path=path, args=[*_QUIET, *flags])
        else:
            # This channel drives an unpatched Firefox, such as Debian's, by WebDriver BiDi.
            yield driver.firefox.launch(
                channel="moz-firefox",
                executable_path=path,
                firefox_user_prefs={"network.dns.disabled": True},  # It still knows localhost.
            )


@contextlib.contextmanager
def open_page(browser, **options):
    """A script error, a dialog, a broken policy or a foreign request fails the test."""
    troubles = []

    def on_console(message):
        if "Content Security Policy" in message.text or "TrustedHTML" in message.text:
            troubles.append(message.text)

    def on_request(request):
        if not request.url.startswith(("http://localhost:", "http://127.0.0.1:", "file:")):
            troubles.append(request.url)

    def supervise(page):
        page.set_default_timeout(PATIENCE * 1000)
        page.on("pageerror", lambda error: troubles.append(error.stack))
        page.on("dialog", lambda dialog: (troubles.append(dialog.message), dialog.dismiss()))
        page.on("console", on_console)
        page.on("request", on_request)

    if browser.browser_type.name == "chromium":  # Firefox cannot be told this.
        options["reduced_motion"] = "reduce"
    with browser.new_context(**options) as context:
        context.on("page", supervise)  # Also the further tabs that a test opens.
        yield context.new_page()
    assert troubles == []


def address(server, place=""):
    return f"http://localhost:{server.port('web')}/#/{place}"


def serve_for_play(game, *flags):
    return start(game, "serve", "--port", 0, "--web", 0, "--play", "--db", ":memory:", *flags)


def enter(page, url, name, password=None):
    page.goto(url)
    page.get_by_label("Nickname").fill(name)
    if password:
        page.get_by_label("Password").fill(password)
    page.keyboard.press("Enter")


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def play_out(*pages, by_keyboard=None):
    """Take the first step and exclusion that are offered, until the match is over."""

    def step():
        for page in pages:
            if page.locator(".target").count():
                for _ in ("step", "exclusion"):
                    if page is by_keyboard:
                        expect(page.locator(".target:focus")).to_have_count(1)
                        page.keyboard.press("ArrowRight"), page.keyboard.press("Enter")
                    else:
                        page.locator(".target").first.tap()
        return all(page.get_by_role("button", name="Play again").is_visible() for page in pages)

    wait_until(step, "the end of the match")


def serious_faults(page):
    """What axe finds serious or critical in the page as it is now."""
    from axe_playwright_python.sync_playwright import Axe

    # To preload the styles axe would insert them inline, which the page's policy forbids.
    results = Axe().run(page, options={"resultTypes": ["violations"], "preload": False})
    return [
        (rule["id"], node["html"], node["failureSummary"])
        for rule in results.response["violations"]
        if rule["impact"] in ("serious", "critical")
        for node in rule["nodes"]
    ]


def fits_the_screen(page):
    return page.evaluate("() => document.documentElement.scrollWidth <= innerWidth")


def play_match(server, name="bot"):
    """Two instant bots play a whole match."""

    def answer(message):
        return message["cmd"] == "init" and json.dumps({"status": "OK", "name": name}).encode()

    with ThreadPoolExecutor() as pool:
        bots = [pool.submit(naive_bot, server.port("arena"), answer) for _ in range(2)]
        return [bot.result() for bot in bots]


class Seated:
    """A client of either game."""

    def __init__(self, stack, port):
        self._socket = stack.enter_context(socket.create_connection(("localhost", port), PATIENCE))
        self._heard = b""

    def hear(self, *endings):
        """Read until the first of `endings` has come, then the next, and so on."""
        for ending in map(str.encode, endings):
            while ending not in self._heard:
                data = self._socket.recv(4096)
                assert data, f"closed before {ending}"
                self._heard += data
            before, _, self._heard = self._heard.partition(ending)
        return before.decode()

    def answer(self, command, **fields):
        self.hear(f'"cmd": "{command}"', "}")
        self._socket.sendall(json.dumps(fields or {"status": "OK"}).encode())

    def do(self, *lines):
        for line in lines:
            self._socket.sendall(line.encode() + b"\n")
            self.hear("OK")

    def close(self):
        self._socket.close()


def begin_match(stack, server, names=("Anna", "Béla")):
    """Two bots, of which the first is about to be asked for its first turn."""
    bots = []
    for name in names:
        bots.append(Seated(stack, server.port("arena")))
        bots[-1].answer("init", status="OK", name=name)
    for bot in bots:
        bot.answer("start")
    return bots


def begin_game(stack, server, room):
    one = Seated(stack, server.port("poker"))
    one.do("HELLO <b>ann</b>", f"CREATE_ROOM {room} 5", f"JOIN_ROOM {room}")
    two = Seated(stack, server.port("poker"))  # Only now, so that it is the later guest.
    two.do(f"JOIN_ROOM {room}")
    return one, two
