"""The baseline: a bare epoll loop that answers each message with a canned one."""

import json
import select
import socket
import sys

from gamehall.system import raise_descriptor_limit

ANSWER = b'{"cmd": "move", "move": [1, 3], "exclude": [4, 1]}'


def main() -> None:
    raise_descriptor_limit(20_000)
    listener = socket.create_server(("127.0.0.1", 0), backlog=4096)
    ready = {"event": "listening", "service": "floor", "port": listener.getsockname()[1]}
    print(json.dumps(ready), file=sys.stderr, flush=True)
    epoll = select.epoll()
    epoll.register(listener, select.EPOLLIN)
    clients: dict[int, socket.socket] = {}
    while True:
        for descriptor, _ in epoll.poll():
            if (sock := clients.get(descriptor)) is None:
                sock = listener.accept()[0]
                sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                clients[sock.fileno()] = sock
                epoll.register(sock, select.EPOLLIN)
            elif sock.recv(512):
                sock.send(ANSWER)
            else:
                clients.pop(descriptor).close()


if __name__ == "__main__":
    main()
