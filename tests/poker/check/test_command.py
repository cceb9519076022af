"""`poker check` as a command, against real servers."""

import json
import socket
import threading

from tests.support.commands import run, start
from tests.support.ports import dead_port

# Long enough for a bet to be in time on a busy machine.
BET_TIME = ("--bet-time", 5)


def test_our_own_server_passes():
    with start(
        "poker", "serve", "--port", 0, "--db", ":memory:", "--pause", 0, *BET_TIME
    ) as server:
        port = server.port("poker")
        result = run("poker", "check", "--port", port, "--json", "--games", 400, *BET_TIME)
    report = json.loads(result.stdout)
    statuses = {each["scenario"]: each["status"] for each in report["verdicts"]}
    assert set(statuses.values()) <= {"passed", "not observed"}, result.stdout
    for scenario in ("bet-refusals", "winners", "amounts", "carried-pot", "stays-up"):
        assert statuses[scenario] == "passed"
    assert report["readings"]["the total"] == "the pot carried into the game"
    assert result.returncode == 0


def test_a_failure_is_explained_in_full_and_the_servers_text_stays_inert():
    with socket.create_server(("127.0.0.1", 0)) as listener:

        def refuse_everything():
            connection, _ = listener.accept()
            with connection, connection.makefile("rb") as lines:
                for _ in lines:
                    connection.sendall(b"ERROR \x1b[2Jno\n")

        threading.Thread(target=refuse_everything, daemon=True).start()
        result = run("poker", "check", "--host", "127.0.0.1", "--port", listener.getsockname()[1])
    assert result.returncode == 1
    for part in ("FAILED: create-room", "Expected:", "Happened:", "Likely cause:", "A -> server"):
        assert part in result.stdout
    assert "ERROR \\x1b[2Jno" in result.stdout
    assert "\x1b" not in result.stdout


def test_without_a_server_it_says_how_to_start_one():
    with dead_port() as port:
        result = run("poker", "check", "--host", "127.0.0.1", "--port", port)
    assert result.returncode == 1
    assert "no server listens there" in result.stderr
    assert result.stdout == ""
