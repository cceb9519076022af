"""A real server with capped memory and descriptors, abused while a proper match goes on."""

import contextlib
import json
import resource
import socket
import sys

import pytest

from tests.support.commands import start
from tests.support.isola import naive_bot

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs prlimit")

MEMORY_CAP = 256 * 2**20


@contextlib.contextmanager
def capped_server(*flags, **options):
    serve = ("serve", "--port", 0, "--db", ":memory:", "--opponent", "random", "--size", 4)
    with start("arena", *serve, *flags, **options) as server:
        port = server.port("arena")
        resource.prlimit(server.process.pid, resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))
        yield server, port


def assert_proper_match_is_played(port, meanwhile=lambda: None):
    """`meanwhile` runs while the match waits for its first turn."""
    pending = [meanwhile]

    def interlude(message):
        if message["cmd"] == "move" and pending:
            pending.pop()()

    commands = [message["cmd"] for message in naive_bot(port, interlude)]
    assert commands[-1] == "over" and "error" not in commands


@pytest.mark.parametrize("unit", [b"\n", b'{"a": "xxxx', b'{"a":', b'{"status": "OK"}'])
def test_endless_input_is_shed(unit):
    def flood():
        with (
            socket.create_connection(("localhost", port), 60) as sock,
            pytest.raises(ConnectionError),
        ):
            for _ in range(100_000):  # Far more than the memory cap.
                sock.sendall(unit * (65536 // len(unit)))

    with capped_server() as (server, port):
        assert_proper_match_is_played(port, flood)
        server.wait_for_log("fault", kind="invalid input")


def test_trickle_does_not_extend_the_acknowledgement_time():
    with (
        capped_server("--ack-time", 1) as (_, port),
        socket.create_connection(("localhost", port)) as sock,
    ):
        sock.recv(512)
        sock.settimeout(0.2)
        for _ in range(300):
            sock.send(b" ")
            with contextlib.suppress(TimeoutError):
                error = json.loads(sock.recv(512))
                break
    assert error["msg"].startswith("initialization of the game not confirmed")


def test_low_descriptor_limit_lowers_the_connection_limit_and_refusals_say_so():
    def crowd():
        with contextlib.ExitStack() as stack:
            clients = [
                stack.enter_context(socket.create_connection(("localhost", port), 60))
                for _ in range(200)
            ]
            told = [json.loads(client.recv(512)) for client in clients]
        assert sum(message["cmd"] == "init" for message in told) == 100 - 32 - 1
        assert "server full" in told[-1]["msg"]

    def cap():
        resource.setrlimit(resource.RLIMIT_NOFILE, (50, 100))

    with capped_server(preexec_fn=cap) as (server, port):
        assert server.wait_for_log("connection limit lowered")["max_connections"] == 68
        assert_proper_match_is_played(port, crowd)


def test_running_out_of_descriptors_only_delays_new_clients():
    def crowd():
        resource.prlimit(server.process.pid, resource.RLIMIT_NOFILE, (30, 30))
        with contextlib.ExitStack() as stack:
            for _ in range(40):
                stack.enter_context(socket.create_connection(("localhost", port), 60))
            server.wait_for_log("cannot accept")

    with capped_server() as (server, port):
        assert_proper_match_is_played(port, crowd)
        assert_proper_match_is_played(port)
