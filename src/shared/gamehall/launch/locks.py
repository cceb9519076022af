"""Locks among one user's runners, workers and checkers on one machine."""

import contextlib
import getpass
import socket
import tempfile
from collections.abc import Iterator
from pathlib import Path

from gamehall import system


@contextlib.contextmanager
def machine_lock(name: str) -> Iterator[None]:
    """Raises BlockingIOError if another process holds it."""
    with contextlib.ExitStack() as stack:
        try:
            # A cluster's machines may share their folder for temporary files.
            owner = f"{getpass.getuser()}-{socket.gethostname()}"
            path = Path(tempfile.gettempdir(), f"gamehall-{owner}-{name}.lock")
            stack.enter_context(system.exclusive_lock(path))
        except BlockingIOError:
            raise
        except (OSError, KeyError):
            pass  # There can be no lock file here, so we go on without the lock.
        yield
