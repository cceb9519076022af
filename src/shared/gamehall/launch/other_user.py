"""Running programs as another user, where there is no sandbox. Only for Linux, and for root.

In a container, root may not look into another user's processes. So a socket is known by the user
who owns it, and not by its process.
"""

import ipaddress
import os
import sys
from pathlib import Path
from typing import NamedTuple

from gamehall.errors import GamehallError
from gamehall.text import printable

Address = tuple[str, int]

_LISTEN = "0A"  # The state in /proc/net/tcp.
PASSABLE = 0o711  # Others may reach what is in such a folder, and cannot list it.


class User(NamedTuple):
    uid: int
    gid: int


class TcpSocket(NamedTuple):
    local: Address
    remote: Address
    listens: bool
    uid: int


def find_user(name: str) -> User:
    if sys.platform != "linux" or os.geteuid() != 0:
        raise GamehallError("--run-as needs Linux, and works only for root.")
    import pwd

    try:
        entry = pwd.getpwnam(name)
    except KeyError:
        raise GamehallError(f"--run-as: there is no user '{printable(name)}'.") from None
    if entry.pw_uid == 0:
        raise GamehallError("--run-as needs a user other than root.")
    return User(entry.pw_uid, entry.pw_gid)


def hand_over(folder: Path, user: User) -> None:
    """Give the user `folder` and all that is in it. No link is followed."""
    if sys.platform != "linux":
        raise NotImplementedError
    os.lchown(folder, user.uid, user.gid)
    for parent, folders, files in os.walk(folder):
        for name in folders + files:
            os.lchown(Path(parent, name), user.uid, user.gid)


def tcp_sockets(process: int | str = "self") -> list[TcpSocket]:
    """All sockets in the network of a process."""
    found = []
    for table in Path(f"/proc/{process}/net").glob("tcp*"):
        for line in table.read_text().splitlines()[1:]:
            _, local, remote, state, _, _, _, uid, *_ = line.split()
            found.append(TcpSocket(_address(local), _address(remote), state == _LISTEN, int(uid)))
    return found


def _address(text: str) -> Address:
    """Linux writes an address as 32-bit words in the machine's own order."""
    host, port = text.split(":")
    words = (int(host[i : i + 8], 16).to_bytes(4, sys.byteorder) for i in range(0, len(host), 8))
    return str(ipaddress.ip_address(b"".join(words))), int(port, 16)
