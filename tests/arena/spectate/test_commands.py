import contextlib
import json
import signal

import psutil
import pytest

from tests.support.browser import begin_match, play_match
from tests.support.commands import run, start, wait_until
from tests.support.ports import dead_port

SERVE = ("arena", "serve", "--port", 0, "--db", ":memory:", "--bank", 600, "--ack-time", 600)


@contextlib.contextmanager
def watching(server, *flags):
    with start("arena", "watch", server.port("web"), *flags) as watcher:
        wait_until(lambda: watcher.stdout or watcher.process.poll() is not None)
        yield watcher


def test_without_web_only_the_game_port_listens():
    with start(*SERVE) as server:
        port = server.port("arena")
        sockets = psutil.Process(server.process.pid).net_connections()
        assert {each.laddr.port for each in sockets} == {port}


def test_a_web_port_that_is_taken_is_explained():
    with start(*SERVE) as server:
        result = run(*SERVE, "--web", server.port("arena"))
    assert (result.returncode, "choose another with --web" in result.stderr) == (1, True)


def test_watch_tells_of_all_matches_until_the_server_stops():
    with (
        start(*SERVE, "--web", 0, "--once") as server,
        watching(server) as words,
        watching(server, "--json") as events,
    ):
        play_match(server, "Példa")
        assert (words.wait(), events.wait(), server.wait()) == (0, 0, 0)
    told = "".join(words.stdout)
    assert "match 1: Példa (1) against Példa (2)" in told and "round 2 goes to Példa" in told
    assert "the server is stopping" in "".join(words.stderr)
    kinds = [json.loads(line)["type"] for line in events.stdout]
    assert (kinds[0], kinds[-1], kinds.count("round_ended")) == ("snapshot", "match_ended", 2)


def test_watch_draws_one_match_and_keeps_its_text_from_steering_the_terminal():
    with start(*SERVE, "--web", 0, "--size", 3) as server, contextlib.ExitStack() as stack:
        one, two = begin_match(stack, server)
        watcher = stack.enter_context(watching(server, "--match", 1, "--messages"))
        one.answer("move", move=[1, 1], exclude=[0, 0])
        two.answer("move", move="\x9b2J\x1b[2J")
        one.answer("start"), two.answer("start"), two.hear('"move"'), two.close()
        assert watcher.wait() == 0
        missing = run("arena", "watch", "--web", server.port("web"), "--match", 2)
    told = "".join(watcher.stdout)
    assert "Anna steps to [1, 1] and excludes [0, 0]" in told
    assert " 0 # . .\n 1 . 1 .\n 2 . 2 .\n" in told
    assert 'player 2 -> server: {"move"' in told and "fault of Béla: invalid input" in told
    assert "Anna, wins 2-0" in told and not set(told) & {"\x1b", "\x9b"}
    assert (missing.returncode, "there is no match 2" in missing.stderr) == (1, True)


@pytest.mark.parametrize(("victim", "status"), [("watcher", 0), ("server", 1)])
def test_watch_ends_quietly_on_ctrl_c_and_with_an_error_when_the_server_dies(victim, status):
    with start(*SERVE, "--web", 0) as server, watching(server) as watcher:
        watcher.stop(signal.SIGINT) if victim == "watcher" else server.process.kill()
        assert watcher.wait() == status
    assert ("broke off" in "".join(watcher.stderr)) == bool(status)


def test_watch_without_a_server_says_how_to_start_one():
    with dead_port() as port:
        result = run("arena", "watch", f"127.0.0.1:{port}")
    assert (result.returncode, f"`arena serve --web {port}`" in result.stderr) == (1, True)
