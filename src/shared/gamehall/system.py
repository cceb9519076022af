"""Everything that differs between Linux, macOS and Windows."""

import contextlib
import os
import select
import signal
import socket
import struct
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Protocol

WINDOWS = sys.platform == "win32"
# There, a server on one address may bind beside one on all of them, and take its clients.
PORTS_OVERLAP = sys.platform != "linux"
PYTHON = "python" if WINDOWS else "python3"  # What its users type.

if sys.platform == "win32":
    import msvcrt

    STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGBREAK)

    def raise_descriptor_limit(wanted: int) -> int:
        return wanted

    def claim_port(listener: socket.socket) -> None:
        """The default is right. SO_REUSEADDR would bind beside a running server, and
        SO_EXCLUSIVEADDRUSE would fail for as long as an earlier connection lingers.
        """

    def _lock(descriptor: int) -> None:
        try:
            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        except PermissionError as error:
            raise BlockingIOError from error

else:
    import fcntl
    import resource

    STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)

    def raise_descriptor_limit(wanted: int) -> int:
        """Allow `wanted` open files if the system permits, and return how many it allows."""
        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        if soft == resource.RLIM_INFINITY:
            return wanted
        target = wanted if hard == resource.RLIM_INFINITY else min(wanted, hard)
        # macOS refuses values above a kernel limit that getrlimit does not report.
        while target > soft:
            try:
                resource.setrlimit(resource.RLIMIT_NOFILE, (target, hard))
            except (ValueError, OSError):
                target = target * 3 // 4
            else:
                return target
        return soft

    def claim_port(listener: socket.socket) -> None:
        """Let a restarted server bind at once, but never beside a running one."""
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)

    def _lock(descriptor: int) -> None:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)


READABLE = 0x001  # EPOLLIN


class Readiness(Protocol):
    """A set of descriptors that reports the readable ones, and is itself readable meanwhile."""

    def fileno(self) -> int: ...
    def register(self, descriptor: int, events: int, /) -> None: ...
    def unregister(self, descriptor: int, /) -> None: ...
    def poll(self, timeout: float, most: int, /) -> list[tuple[int, int]]: ...
    def close(self) -> None: ...


def open_readiness() -> Readiness | None:
    if sys.platform == "linux":
        return select.epoll()
    return None


if sys.platform == "linux":
    _SO_TIMESTAMPNS = 35  # From asm-generic/socket.h; the socket module does not export it.
    _TIMESPEC = struct.Struct("ll")
    _STAMP_SPACE = socket.CMSG_SPACE(_TIMESPEC.size)
    _DATA_SEGS_IN = struct.Struct("152xI")  # In `struct tcp_info` of linux/tcp.h, since Linux 4.6.

    def stamp_arrivals(sock: socket.socket) -> None:
        """Have the kernel note when data reaches `sock`."""
        with contextlib.suppress(OSError):
            sock.setsockopt(socket.SOL_SOCKET, _SO_TIMESTAMPNS, 1)

    def receive_stamped(sock: socket.socket, size: int) -> tuple[bytes, float]:
        """Waiting bytes, and the wall-clock time at which the last of them arrived."""
        data, stamps, _, _ = sock.recvmsg(size, _STAMP_SPACE)
        if not stamps:
            return data, time.time()
        seconds, nanoseconds = _TIMESPEC.unpack(stamps[0][2])
        return data, seconds + nanoseconds * 1e-9

    def segments_received(descriptor: int) -> int:
        """How many TCP segments have brought data, or 0 where the system does not count them."""
        with (
            contextlib.suppress(OSError, struct.error),
            socket.fromfd(descriptor, socket.AF_INET, socket.SOCK_STREAM) as twin,
        ):
            info = twin.getsockopt(socket.IPPROTO_TCP, socket.TCP_INFO, _DATA_SEGS_IN.size)
            return int(_DATA_SEGS_IN.unpack(info)[0])
        return 0

else:

    def stamp_arrivals(sock: socket.socket) -> None:
        """Only Linux stamps TCP segments."""

    def receive_stamped(sock: socket.socket, size: int) -> tuple[bytes, float]:
        return sock.recv(size), time.time()

    def segments_received(descriptor: int) -> int:
        return 0


def usable_cores() -> int:
    if sys.platform == "linux":
        return min(len(os.sched_getaffinity(0)), cpu_quota() or sys.maxsize)
    return os.cpu_count() or 1


def cpu_quota(root: Path = Path("/")) -> int | None:
    """The cores' worth of time that our control groups allow, as under `docker --cpus`."""
    quotas = []
    with contextlib.suppress(OSError):
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            _, controllers, name = line.split(":", 2)
            # Version 2 has both numbers in one file. A group is also bound by those above it.
            files = ["cpu.cfs_quota_us", "cpu.cfs_period_us"] if controllers else ["cpu.max"]
            for group in (Path(name), *Path(name).parents):
                folder = root / "sys/fs/cgroup" / controllers / group.relative_to("/")
                with contextlib.suppress(OSError, ValueError):  # Such as "max", for no limit.
                    quota, period = map(
                        int, " ".join((folder / f).read_text() for f in files).split()
                    )
                    quotas += [max(1, quota // period)] * (quota > 0)
    return min(quotas, default=None)


@contextlib.contextmanager
def exclusive_lock(path: Path) -> Iterator[None]:
    """Hold the lock file `path`, or raise BlockingIOError. The lock dies with the process."""
    with _open_locked(path):
        try:
            yield
        finally:
            with contextlib.suppress(OSError):  # Windows cannot remove an open file.
                path.unlink()


def is_locked(path: Path) -> bool:
    """Whether someone holds the lock file `path`. This creates nothing."""
    try:
        with path.open("rb") as file:
            _lock(file.fileno())
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False


@contextlib.contextmanager
def second_lock(database: Path) -> Iterator[None]:
    """A lock that outlasts the deletion of the lock file. Raises BlockingIOError.

    It is on a byte that SQLite never locks, and of the kind that SQLite's unlocking leaves alone.
    Only Linux has that kind. Windows deletes no open file.
    """
    with database.open("r+b") as file:
        if sys.platform == "linux":
            fcntl.fcntl(
                file, fcntl.F_OFD_SETLK, struct.pack("hhqqi4x", fcntl.F_WRLCK, 0, 2**40, 1, 0)
            )
        yield


def _open_locked(path: Path) -> contextlib.ExitStack:
    while True:
        with contextlib.ExitStack() as stack:
            descriptor = stack.enter_context(path.open("ab")).fileno()
            _lock(descriptor)
            # The last holder may have removed the file between our open and our lock.
            with contextlib.suppress(FileNotFoundError):
                if os.path.samestat(os.fstat(descriptor), path.stat()):
                    return stack.pop_all()
