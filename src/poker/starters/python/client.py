"""An EASYPOKER client that sends a line, and reads one line back."""

import os
import socket
import sys

with socket.create_connection(("localhost", int(os.environ.get("POKER_PORT", 3000)))) as server:
    lines = server.makefile(encoding="utf-8")
    for typed in sys.stdin:
        server.sendall(typed.encode())
        print(lines.readline(), end="")
