"""A private temporary folder for a process that may run for months, and may be killed.

The folder is locked for as long as its process lives. That serves two purposes. A folder of ours
that nobody has locked was left by a dead process, so the next process removes it. And the cleaning
of systemd-tmpfiles skips a locked folder with all that is in it. Other cleaners do not, so the
folder is made again when it has gone.
"""

import contextlib
import getpass
import hashlib
import itertools
import os
import secrets
import socket
import stat
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from pathlib import Path

from gamehall.errors import GamehallError, os_reason
from gamehall.launch import processes
from gamehall.launch.startup import LaunchError
from gamehall.launch.trees import remove_tree

_PRIVATE = 0o700
# Another process holds the lock of an empty folder only for the moment in which it removes it.
_LOCK_TRIES = 50
_LOCK_PAUSE = 0.01

if sys.platform == "win32":
    from gamehall import system

    def _lock_folder(folder: Path) -> contextlib.AbstractContextManager[None]:
        """Windows cannot lock a folder. It deletes no open file, so a file inside does as well."""
        return system.exclusive_lock(folder / "lock")

    def _is_own_folder(path: Path) -> bool:
        """Every user of Windows has a temporary folder of their own."""
        return stat.S_ISDIR(path.lstat().st_mode)

else:
    import fcntl

    @contextlib.contextmanager
    def _lock_folder(folder: Path) -> Iterator[None]:
        """Raises `BlockingIOError` if it is locked, and `FileNotFoundError` if it has gone."""
        descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            # The last holder may have removed the folder between our open and our lock.
            if not os.path.samestat(os.fstat(descriptor), folder.lstat()):
                raise FileNotFoundError(folder)
            yield
        finally:
            os.close(descriptor)

    def _is_own_folder(path: Path) -> bool:
        status = path.lstat()
        return stat.S_ISDIR(status.st_mode) and status.st_uid == os.geteuid()


class Scratch:
    """Its `path` never changes. Any thread may use it."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._numbers = itertools.count()
        self._mutex = threading.Lock()
        self._folder_lock = contextlib.ExitStack()
        self._locked_folder: os.stat_result | None = None

    def new_folder(self) -> Path:
        """An empty folder inside `path`, under a name that was never used before."""
        with self._mutex:
            folder = self.path / str(next(self._numbers))
            try:
                if not self._is_in_place():
                    self._make_and_lock()
                folder.mkdir()
            except OSError as error:
                raise _cannot_make(folder, error) from None
            return folder

    def _is_in_place(self) -> bool:
        if self._locked_folder is None:
            return False
        try:
            return os.path.samestat(self._locked_folder, self.path.lstat())
        except FileNotFoundError:
            return False

    def _make_and_lock(self) -> None:
        """Until it is locked, another process may take the folder for abandoned and remove it."""
        self._folder_lock.close()
        self._locked_folder = None
        for _ in range(_LOCK_TRIES):
            try:
                self._make()
                self._lock()
                self._locked_folder = self.path.lstat()
            except (BlockingIOError, FileNotFoundError):
                time.sleep(_LOCK_PAUSE)
            else:
                return
        raise LaunchError(f"Another process keeps the temporary folder {self.path} locked.")

    def _make(self) -> None:
        try:
            self.path.mkdir(mode=_PRIVATE, parents=True)
        except FileExistsError:
            # A copy that was under way may have made it again. So may anybody who saw its name.
            if not _is_own_folder(self.path):
                raise GamehallError(
                    f"The temporary folder {self.path} was deleted, and something that is not "
                    "ours has taken its place. Start the command again."
                ) from None
            self.path.chmod(_PRIVATE)

    def _lock(self) -> None:
        try:
            self._folder_lock.enter_context(_lock_folder(self.path))
        except (BlockingIOError, FileNotFoundError):
            raise
        except OSError:
            # This file system has no locks. Then nobody can lock the folder to remove it either.
            pass

    def _remove(self) -> None:
        self._folder_lock.close()  # Windows could not remove the lock file otherwise.
        with contextlib.suppress(OSError):
            if self._is_in_place() or _is_own_folder(self.path):
                remove_tree(self.path)


@contextlib.contextmanager
def open_scratch() -> Iterator[Scratch]:
    """A scratch folder in which programs may run. It is removed at the end.

    Entering and leaving both remove trees of any size, so keep them off a busy event loop.
    """
    parent = _folder_for_programs()
    prefix = _name_prefix()
    for folder in parent.glob(f"{prefix}*"):
        _remove_if_abandoned(folder)
    scratch = Scratch(parent / f"{prefix}{secrets.token_hex(6)}")
    try:
        scratch._make_and_lock()
    except OSError as error:
        raise _cannot_make(scratch.path, error) from None
    try:
        yield scratch
    finally:
        scratch._remove()


def _cannot_make(folder: Path, error: OSError) -> LaunchError:
    return LaunchError(
        f"Cannot make the temporary folder {folder}: {os_reason(error)}. "
        "If that lasts, set TMPDIR to another folder."
    )


def _folder_for_programs() -> Path:
    """Hardened machines forbid running anything from /tmp."""
    usual = tempfile.gettempdir()
    for folder in (usual, "/var/tmp", str(Path.home())):
        if os.access(folder, os.W_OK) and processes.may_run_from(folder):
            return Path(folder)
    raise GamehallError(f"No program may run from {usual} (noexec). Set TMPDIR to another folder.")


def _name_prefix() -> str:
    """A cluster's hosts may share TMPDIR without seeing each other's locks, so it names the host.

    It is a digest, so that no host's prefix is the beginning of another's.
    """
    try:
        user = getpass.getuser()
    except (OSError, KeyError):  # A container may run under a user id that has no name.
        user = ""
    owner = hashlib.sha256(repr((user, socket.gethostname())).encode()).hexdigest()
    return f"gamehall-{owner[:8]}-"


def _remove_if_abandoned(folder: Path) -> None:
    with contextlib.suppress(OSError):
        if not _is_own_folder(folder):
            return
        with _lock_folder(folder):
            remove_tree(folder)
        if sys.platform == "win32":  # The lock file could not go while it was open.
            (folder / "lock").unlink()
            folder.rmdir()
