"""`poker serve --trace`"""

import socket

from tests.support.commands import start


def test_a_shared_log_has_every_line_and_each_reason_but_no_secret():
    with start("poker", "serve", "--port", 0, "--db", ":memory:", "--trace") as server:
        address = ("localhost", server.port("poker"))
        with socket.create_connection(address) as anna, socket.create_connection(address) as bela:
            anna.sendall(b"LOGIN anna hunter22\nLOGN anna hunter22\nCREATE_ROOM r 5\nJOIN_ROOM r\n")
            server.wait_for_log("received", line="JOIN_ROOM r")
            bela.sendall(b"JOIN_ROOM r\nBET r 987654\nLEAVE_ROOM nowhere\n")
            server.wait_for_log("received", line="LEAVE_ROOM nowhere")
        server.stop()
    lines = [each["line"] for event in ("received", "sent") for each in server.logs(event)]
    assert {"LOGIN ***", "LOGN ***", "BET r ***", "GAME STARTED r 0 ***"} <= set(lines)
    assert any(line.startswith("ERROR no such room") for line in lines)
    assert not any("hunter22" in line or "987654" in line for line in lines)
