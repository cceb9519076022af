import json
import socket

from arena import Position
from arena.bots.levels import make_strategy
from tests.support.commands import run, start, wait_until
from tests.support.tournament import python_source


def test_mistyped_and_illegal_turns_are_asked_again():
    typed = "hello\n1 2 3\n3 1 1 1\n1 3\n1 3\n4 1\nquit\n"
    result = run("arena", "play", "--opponent", "random", "--seed", 1, input=typed)
    assert result.returncode == 0
    assert result.stdout.count("Type a row and a column") == 2
    assert "[3, 1] is not next to [0, 3] (with row and column swapped" in result.stdout
    assert "[1, 3] is where the player itself stands" in result.stdout
    assert result.stdout.count("The opponent steps to") == 1


def test_person_plays_a_whole_local_match():
    position, opponent, typed = Position.start(3), make_strategy("random", seed=1), []
    while position.outcome() is None:
        step, exclusion = next(position.legal_turns())
        typed.append(f"{list(step)}, {list(exclusion)}\n")
        position = position.play((step, exclusion))
        if position.outcome() is None:
            position = position.play(opponent(position))
    flags = ("--opponent", "random", "--seed", 1, "--size", 3, "--rounds", 1)
    output = run("arena", "play", *flags, input="".join(typed)).stdout
    assert "no step left" in output and "the match, " in output and "Illegal" not in output


def test_person_plays_on_a_server():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        flags = ("--host", "127.0.0.1", "--port", listener.getsockname()[1], "--name", "Éva")
        with start("arena", "play", *flags) as person, listener.accept()[0] as sock:

            def ask(**message):
                sock.sendall(json.dumps(message).encode())
                return json.loads(sock.recv(512))

            assert ask(cmd="init", K=3, id=2)["name"] == "Éva"
            ask(cmd="start", coords=[2, 1], op_coords=[0, 1])
            print("1 1 0 0\n2 0 2 1", file=person.process.stdin, flush=True)
            assert ask(cmd="move", move=[1, 1], exclude=[0, 0]) == {
                "move": [2, 0],
                "exclude": [2, 1],
            }
            sock.sendall(b'{"cmd": "over", "winner": 2}')
            wait_until(lambda: "You win the match.\n" in person.stdout)
            assert person.wait() == 0


def test_person_plays_their_own_bot_and_sees_what_it_printed(tmp_path):
    (tmp_path / "bot.py").write_text(python_source("import sys; sys.stderr.write('thinking hard')"))
    result = run("arena", "play", "--opponent", tmp_path, input="1 3\n4 1\n5 3\n3 1\nquit\n")
    assert result.returncode == 0
    assert "The opponent steps to" in result.stdout and "thinking hard" in result.stderr


def test_an_own_bot_that_does_not_start_is_explained(tmp_path):
    (tmp_path / "bot.py").write_text("raise SystemExit('no opening book')")
    result = run("arena", "play", "--opponent", tmp_path)
    assert result.returncode == 1
    assert "no opening book" in result.stderr and "before it connected" in result.stderr
