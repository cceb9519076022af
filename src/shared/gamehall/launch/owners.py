"""Finding out which process holds the other end of a connection over loopback."""

import contextlib
import socket
import struct
import sys
from collections.abc import Collection
from pathlib import Path
from typing import Any

import psutil

# From linux/sock_diag.h and linux/inet_diag.h.
_NETLINK_SOCK_DIAG = 4
_SOCK_DIAG_BY_FAMILY = 20
_REQUEST = 1
_ANY = 0xFFFFFFFF
_INODE_OFFSET = 84


def comes_from(connection: socket.socket, pids: Collection[int]) -> bool:
    """Whether one of `pids` holds the other end of `connection`."""
    theirs = connection.getpeername()[:2]
    ours = connection.getsockname()[:2]
    inode = _inode(connection.family, theirs, ours)
    if inode:
        return any(_has_open(pid, f"socket:[{inode}]") for pid in pids)
    if sys.platform == "win32":
        # Where the system names no owner, the bot gets the benefit of the doubt.
        for each in psutil.net_connections("tcp"):
            if each.pid and each.pid not in pids and _is_between(each, theirs[1], ours[1]):
                return False
        return True
    return any(_is_connected(pid, theirs[1], ours[1]) for pid in pids)


def _inode(family: int, source: tuple[str, int], target: tuple[str, int]) -> int | None:
    """Linux finds one socket at once, while listing them all takes longer than a match."""
    if sys.platform == "linux":
        source_address = socket.inet_pton(family, source[0])
        target_address = socket.inet_pton(family, target[0])
        question = (  # A `struct inet_diag_req_v2`.
            struct.pack("=BBHI", family, socket.IPPROTO_TCP, 0, _ANY)
            + struct.pack("!HH16s16s", source[1], target[1], source_address, target_address)
            + struct.pack("=III", 0, _ANY, _ANY)
        )
        header = struct.pack("=IHHII", 16 + len(question), _SOCK_DIAG_BY_FAMILY, _REQUEST, 0, 0)
        kind = socket.SOCK_RAW | socket.SOCK_NONBLOCK
        with (
            contextlib.suppress(OSError),
            socket.socket(socket.AF_NETLINK, kind, _NETLINK_SOCK_DIAG) as kernel,
        ):
            kernel.send(header + question)
            answer = kernel.recv(4096)
            if struct.unpack_from("=H", answer, 4)[0] == _SOCK_DIAG_BY_FAMILY:
                return int(struct.unpack_from("=I", answer, _INODE_OFFSET)[0])
    return None


def _has_open(pid: int, name: str) -> bool:
    with contextlib.suppress(OSError):
        for descriptor in Path(f"/proc/{pid}/fd").iterdir():
            with contextlib.suppress(OSError):
                if descriptor.readlink().name == name:
                    return True
    return False


def _is_connected(pid: int, from_port: int, to_port: int) -> bool:
    with contextlib.suppress(psutil.Error):
        for each in psutil.Process(pid).net_connections("tcp"):
            if _is_between(each, from_port, to_port):
                return True
    return False


def _is_between(connection: Any, from_port: int, to_port: int) -> bool:
    """`connection` is as psutil lists it. A socket that listens has no remote address."""
    if not connection.laddr or not connection.raddr:
        return False
    return bool(connection.laddr.port == from_port and connection.raddr.port == to_port)
