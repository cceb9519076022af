"""An EASYPOKER server that serves one client at a time, and only makes rooms."""

import os
import socket

rooms = {}  # The minimum bet of each, by its name.


def answer(words):
    if len(words) == 3 and words[0] == "CREATE_ROOM":
        rooms[words[1]] = words[2]
        return "OK"
    return "ERROR not written yet"


with socket.create_server(("localhost", int(os.environ.get("POKER_PORT", 3000)))) as listener:
    while True:
        client, _ = listener.accept()
        with client:
            for line in client.makefile(encoding="utf-8"):
                client.sendall(f"{answer(line.split())}\n".encode())
