"""`run_bot` against scripted servers."""

import json
import socket
from concurrent.futures import ThreadPoolExecutor

import numpy
import pytest

import arena
from tests.support.isola import FIRST_MOVE, OK, first_legal

pytestmark = pytest.mark.portable

INIT = {"cmd": "init", "K": 5, "id": 2}
START = {"cmd": "start", "coords": [4, 2], "op_coords": [0, 2]}
OVER = {"cmd": "over", "winner": 2}


def play_against(script, strategy=first_legal, **options):
    """Like the original server, it takes one `recv` for one answer. Returns result and answers."""
    answers = []

    def serve():
        with listener.accept()[0] as sock:
            for step in script:
                messages = step if isinstance(step, list) else [step]
                sock.sendall("".join(map(json.dumps, messages)).encode())
                if messages[-1]["cmd"] in ("init", "start", "move"):
                    answers.append(json.loads(sock.recv(512)))

    with socket.create_server(("127.0.0.1", 0)) as listener, ThreadPoolExecutor() as pool:
        served = pool.submit(serve)
        result = arena.run_bot(
            strategy, host="127.0.0.1", port=listener.getsockname()[1], **options
        )
        served.result()
    return result, answers


def test_strategy_sees_the_position_after_the_opponents_turn():
    seen = []

    def strategy(position):
        seen.append(position)
        return numpy.array([3, 2]), [0, 0]

    move = {"cmd": "move", "move": [1, 2], "exclude": [2, 2]}
    result, answers = play_against([INIT, START, move, OVER], strategy)
    assert seen == [arena.Position.of(5, me=(4, 2), opponent=(1, 2), excluded=[(2, 2)])]
    assert (result, answers) == ("win", [OK, OK, {"move": [3, 2], "exclude": [0, 0]}])


@pytest.mark.parametrize("strategy", [lambda _: {}["𝄞" * 5000], lambda _: None])
def test_failing_strategy_is_reported_briefly_and_play_goes_on(strategy, capsys):
    error = {"cmd": "error", "msg": "client error", "id": 2}
    script = [INIT, START, FIRST_MOVE, [error, START], {"cmd": "over", "winner": None}]
    result, answers = play_against(script, strategy)
    assert result == "draw" and answers[2]["client_error"] is True and answers[3] == OK
    assert "Traceback" in capsys.readouterr().err


def test_original_server_may_end_the_match_by_closing_after_an_error(capsys):
    result, _ = play_against([INIT, START, {"cmd": "error", "msg": "invalid move", "player": 2}])
    assert result is None and "This bot's fault: invalid move" in capsys.readouterr().err


def test_longest_name_and_table_fit_into_one_short_answer():
    _, answers = play_against([INIT, OVER], name="𝄞" * 99, table="𝄞" * 99)
    assert answers == [OK | {"name": "𝄞" * 40, "table": "𝄞" * 40}]


@pytest.mark.parametrize(
    ("script", "reason"),
    [([INIT], "closed the connection"), ([{"cmd": "error", "msg": "server full"}], "server full")],
)
def test_server_that_leaves_or_refuses_is_an_error(script, reason):
    with pytest.raises(arena.GamehallError, match=reason):
        play_against(script)


def test_a_server_that_writes_player_for_id_is_understood():
    result, answers = play_against([{"cmd": "init", "K": 5, "player": 2}, START, OVER])
    assert (result, answers) == ("win", [OK, OK])
