"""`arena serve` and its clients, as real processes."""

import json
import signal
import socket
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.commands import run, start
from tests.support.isola import naive_bot
from tests.support.ports import dead_port

SERVE = ("arena", "serve", "--port", 0, "--db", ":memory:")


def test_once_plays_one_match_between_real_clients_and_prints_it():
    with start(*SERVE, "--once", "--size", 4) as server:
        bot = ("arena", "bot", "--port", server.port("arena"), "--level")
        with start(*bot, "random") as one, start(*bot, "greedy") as two:
            assert (one.wait(), two.wait(), server.wait()) == (0, 0, 0)
    output = "".join(server.stdout)
    assert "Round 2 goes to" in output and "   0 1 2 3\n" in output and "Result: " in output
    assert all({"event", "level", "timestamp"} <= json.loads(line).keys() for line in server.stderr)


def test_bot_that_parses_each_recv_plays_on_after_an_error():
    def slip(message):
        return b"{}" if message == {"cmd": "move", "move": None, "exclude": None} else None

    # The gap is wide because a loaded test machine may hold a bot up for more than the usual one.
    with (
        start(*SERVE, "--rounds", 3, "--size", 4, "--error-gap", 1) as server,
        ThreadPoolExecutor() as pool,
    ):
        port = server.port("arena")
        games = [pool.submit(naive_bot, port, slip), pool.submit(naive_bot, port)]
        for game in games:
            commands = [message["cmd"] for message in game.result()]
            assert commands.count("start") == 3 and "error" in commands and commands[-1] == "over"


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux stamps arrivals")
def test_paused_server_gives_no_time_loss():
    paused = []

    def pause_the_server(message):
        if message["cmd"] == "move" and not paused:
            server.process.send_signal(signal.SIGSTOP)
            paused.append(pool.submit(resume))

    def resume():
        time.sleep(2.5)
        server.process.send_signal(signal.SIGCONT)

    flags = ("--move-time", 2, "--bank", 0, "--opponent", "random", "--size", 4)
    with start(*SERVE, *flags) as server, ThreadPoolExecutor() as pool:
        messages = naive_bot(server.port("arena"), pause_the_server)
    assert paused and "error" not in [message["cmd"] for message in messages]


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM])
def test_stop_lets_the_running_match_finish_and_takes_no_new_one(how):
    def stop_the_server(message):
        if message["cmd"] == "move" and not server.logs("stopping"):
            server.process.send_signal(how)
            server.wait_for_log("stopping")
            with pytest.raises(ConnectionRefusedError):
                socket.create_connection(("localhost", port)).close()

    with start(*SERVE, "--opponent", "random", "--drain-time", 60, "--no-clock") as server:
        port = server.port("arena")
        assert naive_bot(port, stop_the_server)[-1]["cmd"] == "over"
        assert server.wait() == 0


@pytest.mark.parametrize(("drain_time", "signals"), [(0.1, 1), (600, 2)])
def test_match_cut_short_is_stored_as_aborted(drain_time, signals, tmp_path):
    def stop_and_stall(message):
        if message["cmd"] == "move" and message["move"]:
            for _ in range(signals):
                server.process.terminate()
                server.wait_for_log("stopping")
            return b" "
        return None

    flags = ("--port", 0, "--opponent", "random", "--no-clock", "--drain-time", drain_time)
    with start("arena", "serve", *flags, cwd=tmp_path) as server:
        assert naive_bot(server.port("arena"), stop_and_stall)[-1]["cmd"] == "move"
        assert server.wait() == 0
    match = json.loads(run("arena", "export", cwd=tmp_path).stdout)
    assert (match["status"], match["winner"], match["score"]) == ("aborted", None, [0, 0])
    assert [(each["ending"], len(each["turns"])) for each in match["rounds"]] == [("aborted", 2)]


def test_demo_keeps_built_in_bots_playing_and_stops_cleanly():
    with start(*SERVE, "--demo", "--size", 3, "--drain-time", 0) as server:
        assert server.wait_for_log("round ended")["ending"] == "stuck"
        assert server.stop(signal.SIGINT) == 0


def test_debug_log_has_every_turn():
    with start(*SERVE, "--opponent", "random", "--size", 3, "--log-level", "debug") as server:
        heard = naive_bot(server.port("arena"))
        server.stop()
    assert len(server.logs("turn", player=1)) == [each["cmd"] for each in heard].count("move")


def test_port_in_use_gets_one_clear_message():
    with start(*SERVE) as server:
        result = run(*SERVE, "--port", server.port("arena"))
    assert result.returncode == 1 and result.stderr.count("\n") == 1
    assert "already in use" in result.stderr and "--port" in result.stderr


@pytest.mark.parametrize(
    "flags", ["--size 2", "--size 33", "--rounds 0", "--bank nan", "--openings x", "--once --demo"]
)
def test_bad_flag_is_wrong_usage(flags):
    result = run(*SERVE, *flags.split())
    assert result.returncode == 2 and flags.split()[0] in result.stderr


@pytest.mark.parametrize("command", ["bot", "play"])
def test_absent_server_gets_one_clear_message(command):
    with dead_port() as port:
        result = run("arena", command, "--host", "127.0.0.1", "--port", port)
    assert result.returncode == 1 and "arena serve" in result.stderr
