"""Ports for tests. Everything that can use port 0 does."""

import contextlib
import socket
import tempfile
import time
from pathlib import Path

from gamehall.system import exclusive_lock


@contextlib.contextmanager
def standard_port_lock():
    """Tests run in several processes, and only one at a time can have port 10000 or 3000."""
    path = Path(tempfile.gettempdir()) / "gamehall-tests-standard-ports.lock"
    with contextlib.ExitStack() as stack:
        while True:  # The test's own timeout bounds this.
            with contextlib.suppress(BlockingIOError):
                stack.enter_context(exclusive_lock(path))
                break
            time.sleep(0.05)
        yield


@contextlib.contextmanager
def dead_port():
    """A loopback port that is ours, and on which nothing listens."""
    with socket.socket() as sock:
        sock.bind(("127.0.0.1", 0))
        yield sock.getsockname()[1]


@contextlib.contextmanager
def reserved_port():
    """For a server whose address must be known before it starts. Linux lets it bind beside us."""
    with socket.socket() as sock:
        sock.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        sock.bind(("127.0.0.1", 0))
        yield sock.getsockname()[1]
