"""Connects to a Kutyaszorító server, and prints what it sends. The protocol is yours to write."""

import os
import socket

host = os.environ.get("ARENA_HOST", "localhost")
port = int(os.environ.get("ARENA_PORT", "10000"))

with socket.create_connection((host, port)) as server:
    # One read may bring a part of a message, or several messages. Answer with server.sendall.
    while data := server.recv(4096):
        print(data.decode(errors="replace"), flush=True)
