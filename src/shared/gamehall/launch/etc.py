"""The small /etc that a sandbox shows in place of the machine's."""

import contextlib
import os
import shutil
import stat
from pathlib import Path

# The rest of /etc is left out: it holds passwords and keys, which root's bots could read.
_COPIED_PATTERNS = """
    alternatives ld.so.* localtime os-release protocols services timezone crypto-policies
    java* maven gradle groovy mono R python3* perl php* fpc* clang* ghc lua* erlang dotnet
"""


class EtcCopy:
    def __init__(self, folder: Path) -> None:
        """Fill `folder`, which is empty."""
        self.path = folder
        for pattern in _COPIED_PATTERNS.split():
            for source in Path("/etc").glob(pattern):
                with contextlib.suppress(OSError):  # Such as a file that only root may read.
                    _copy(source, folder / source.name)
        owner = folder.stat()
        written = {
            "hosts": "127.0.0.1 localhost\n::1 localhost\n",
            "nsswitch.conf": "hosts: files\npasswd: files\ngroup: files\n",
            "passwd": f"bot:x:{owner.st_uid}:{owner.st_gid}::/tmp:/bin/sh\n",
            "group": f"bot:x:{owner.st_gid}:\n",
        }
        for name, text in written.items():
            (folder / name).write_text(text)
        self._entries = list(folder.rglob("*"))

    def seems_whole(self) -> bool:
        """A look at one file, which is cheap enough for every start of a bot."""
        return (self.path / "passwd").exists()

    def is_whole(self) -> bool:
        """A look at all of its files, of which there may be a thousand."""
        return self.seems_whole() and all(os.path.lexists(path) for path in self._entries)


def _copy(source: Path, target: Path) -> None:
    if source.is_dir():
        shutil.copytree(source, target, symlinks=True, ignore=_secret_names)
    else:
        shutil.copy(source, target)


def _secret_names(folder: str, names: list[str]) -> list[str]:
    """What not everybody on this machine may read, and where Maven keeps its passwords."""
    private = [name for name in names if not Path(folder, name).lstat().st_mode & stat.S_IROTH]
    return [*private, "settings.xml"]
