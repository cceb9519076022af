import contextlib
import errno
import socket

import pytest
import trio
import trio.testing

from gamehall.errors import GamehallError
from gamehall.net.connection import Connection
from gamehall.net.dial import redialler
from gamehall.net.gate import Gate
from gamehall.net.listener import Listener
from gamehall.settings import ServerSettings
from tests.support.commands import start

pytestmark = pytest.mark.portable


def has_ipv6():
    with contextlib.suppress(OSError), socket.create_server(("::1", 0), family=socket.AF_INET6):
        return True
    return False


@pytest.mark.parametrize("address", ["127.0.0.1", "::1"])
def test_localhost_is_both_loopbacks_and_its_port_is_reusable_at_once(address):
    if ":" in address and not has_ipv6():
        pytest.skip("this machine has no IPv6")
    with Listener("localhost", 0) as first, socket.create_connection((address, first.port)):
        listening = next(sock for sock in first.sockets if sock.getsockname()[0] == address)
        listening.settimeout(10)
        listening.accept()[0].close()  # The side that closes first is left in TIME_WAIT.
    with Listener("localhost", first.port) as second:
        assert second.port == first.port


def test_a_port_is_free_again_while_a_client_that_came_through_it_plays_on():
    with contextlib.ExitStack() as stack:
        with Listener("localhost", 0) as first:
            stack.enter_context(socket.create_connection(("127.0.0.1", first.port)))
            first.sockets[0].settimeout(10)
            stack.enter_context(first.sockets[0].accept()[0])
        assert stack.enter_context(Listener("localhost", first.port)).port == first.port


async def test_only_the_first_of_many_connections_tries_the_other_addresses(monkeypatch):
    asked, open_stream = [], trio.open_tcp_stream
    monkeypatch.setattr(
        trio, "open_tcp_stream", lambda *to: asked.append(to[0]) or open_stream(*to)
    )
    with Listener("127.0.0.1", 0) as server:
        connect = redialler("localhost", server.port, start_with="")
        for _ in range(3):
            await (await connect()).aclose()
    assert asked == ["localhost", "127.0.0.1", "127.0.0.1"]


async def test_a_passing_lack_of_buffers_loses_nothing(nursery):
    class Short(socket.socket):
        refusals = 2

        def send(self, data):
            self.refusals -= 1
            if self.refusals >= 0:
                raise OSError(errno.ENOBUFS, "No buffer space available")
            return super().send(data)

    ours, theirs = socket.socketpair()
    connection = Connection(Short(fileno=ours.detach()), nursery)
    with theirs:
        connection.send(b"one ")
        connection.send(b"two")
        await connection.flushed()
        connection.close()
        assert theirs.recv(100) == b"one two"


def test_foreign_address_is_explained():
    with pytest.raises(GamehallError, match="not an address of this machine"):
        Listener("a..b", 0)


@pytest.mark.linux  # Elsewhere the system may buffer all of it.
async def test_what_does_not_fit_arrives_later_and_in_order(nursery):
    ours, theirs = socket.socketpair()
    connection = Connection(ours, nursery, max_outbox=10**7)
    pieces = [b"%07d" % number * 100 for number in range(2000)]
    for piece in pieces:
        connection.send(piece)
    assert connection.backlog
    nursery.start_soon(connection.finish)
    async with trio.SocketStream(trio.socket.from_stdlib_socket(theirs)) as stream:
        assert b"".join([data async for data in stream]) == b"".join(pieces)
    connection.close()


@pytest.mark.linux
async def test_client_that_never_reads_is_dropped_with_the_reason(nursery):
    ours, theirs = socket.socketpair()
    reasons = []
    connection = Connection(
        ours, nursery, max_outbox=1000, on_close=lambda _, why: reasons.append(why)
    )
    with theirs:
        for _ in range(10_000):
            connection.send(b"x" * 500)
            assert connection.backlog <= 1000
        assert reasons == ["not reading"] and await connection.read() == b""


class ArrivalsFrom:
    """A listener whose clients claim the given addresses."""

    def __init__(self, addresses):
        self.pairs = [(*socket.socketpair(), address) for address in addresses]

    async def accept_all(self, take):
        for ours, _, address in self.pairs:
            take(ours, address)


async def test_connections_are_capped_per_address_except_from_loopback(nursery):
    async def greet(connection):
        connection.send(b"welcome")

    gate = Gate(ServerSettings(max_per_address=2), str.encode)
    arrivals = ArrivalsFrom(["192.0.2.1"] * 3 + ["192.0.2.2"] + ["127.0.0.1"] * 3)
    async with trio.open_nursery() as handlers:
        await gate.serve(arrivals, handlers, greet)
        await trio.testing.wait_all_tasks_blocked()
        gate.close_all()
    heard = []
    for _, theirs, _ in arrivals.pairs:
        with theirs:
            heard.append(theirs.recv(100)[:8])
    assert heard == [b"welcome"] * 2 + [b"too many"] + [b"welcome"] * 4


def test_where_ports_overlap_a_second_server_is_still_refused(monkeypatch):
    monkeypatch.setattr("gamehall.system.PORTS_OVERLAP", True)
    with Listener("127.0.0.1", 0) as first, pytest.raises(GamehallError, match="already in use"):
        Listener("127.0.0.2", first.port)


@pytest.mark.linux
def test_two_ports_share_the_descriptors_and_a_newcomer_is_told_that_they_are_gone(tmp_path):
    import resource

    def few_files():
        resource.setrlimit(resource.RLIMIT_NOFILE, (128, 128))

    serve = ("poker", "serve", "--port", 0, "--web", 0, "--web-timeout", 600)
    with (
        start(*serve, cwd=tmp_path, preexec_fn=few_files) as server,
        contextlib.ExitStack() as held,
    ):

        def connect(service):
            address = ("127.0.0.1", server.port(service))
            return held.enter_context(socket.create_connection(address, 60))

        for service in ["web"] * 80 + ["poker"] * 60:
            connect(service)
        server.wait_for_log("client dropped", reason="server full")
        assert connect("poker").recv(100).startswith(b"ERROR server full")
        assert not server.logs("cannot accept")
