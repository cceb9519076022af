import json
import signal
import socket
from concurrent.futures import ThreadPoolExecutor

from tests.support.commands import run, start
from tests.support.isola import naive_bot
from tests.support.ports import dead_port


def relay_to(port, *flags):
    return start("arena", "connect", f"127.0.0.1:{port}", "--local-port", 0, *flags)


def test_unchanged_bots_play_under_their_names_at_their_table():
    with start("arena", "serve", "--port", 0, "--db", ":memory:", "--opponent", "random") as server:
        port = server.port("arena")
        with (
            relay_to(port, "--name", "Ann", "--table", "t") as ann,
            relay_to(port, "--name", "Béla", "--table", "t") as bela,
            ThreadPoolExecutor() as pool,
        ):
            for _ in range(2):
                games = pool.map(naive_bot, [ann.port("arena"), bela.port("arena")])
                assert [messages[-1]["cmd"] for messages in games] == ["over", "over"]
            assert ann.stop(signal.SIGINT) == 0
        started = server.wait_for_log("match started", match=2)
    assert {started["player1"], started["player2"]} == {"Ann", "Béla"}


def test_message_split_on_the_way_reaches_the_bot_whole_with_its_newline():
    with (
        socket.create_server(("127.0.0.1", 0)) as listener,
        relay_to(listener.getsockname()[1], "--name", "Ann") as relay,
        socket.create_connection(("localhost", relay.port("arena"))) as bot,
        listener.accept()[0] as server,
    ):
        server.sendall(b'{"cmd": "init", ')
        bot.sendall(b'{"status": "OK", "name": "x"}')
        assert json.loads(server.recv(512)) == {"status": "OK", "name": "Ann"}
        server.sendall(b'"K": 7, "id": 1}\n')
        assert bot.recv(512) == b'{"cmd": "init", "K": 7, "id": 1}\n'


def test_absent_server_gets_one_clear_message():
    with dead_port() as port, relay_to(port, "--name", "Ann") as relay:
        assert naive_bot(relay.port("arena")) == []
        assert relay.wait() == 1
    assert "no server listens there" in relay.stderr[-1]


def test_relay_refuses_to_connect_to_itself():
    result = run("arena", "connect", "localhost", "--name", "Ann")
    assert result.returncode == 2 and "itself" in result.stderr
