"""The files of a submission, wherever they lie.

A submission is only ever read. Every path that leaves this module is relative and free of `..`.
"""

import contextlib
import hashlib
import io
import lzma
import os
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path, PurePosixPath
from typing import IO, NamedTuple

from gamehall.errors import os_reason
from gamehall.lifecycle import stop_if_cancelled
from gamehall.text import printable

_CHUNK = 1024**2
_DAMAGE = (
    zipfile.BadZipFile,
    tarfile.TarError,
    zlib.error,
    lzma.LZMAError,
    EOFError,
    NotImplementedError,
    ValueError,
)
LITTER = {".git", ".hg", ".svn", "__MACOSX", "__pycache__", ".DS_Store", "Thumbs.db"}

# A folder, archive or file, and its place in the copy. An archive is unpacked if its place is ""
# or ends in a slash.
Part = tuple[str, str]


class Unusable(Exception):
    """The submission cannot become a bot. The text tells its author why."""


class File(NamedTuple):
    path: PurePosixPath
    size: int
    open: Callable[[], IO[bytes]]
    executable: bool = False
    link: str | None = None
    optional: bool = False  # A link of ours, left out where the file system has no room for it.

    def chunks(self) -> Iterator[bytes]:
        stop_if_cancelled()
        with blamed(self.path), self.open() as source:
            while chunk := source.read(_CHUNK):
                yield chunk
                stop_if_cancelled()

    def head(self) -> bytes:
        """Enough of the file to recognise it by."""
        with blamed(self.path), self.open() as source:
            return source.read(_CHUNK + 1)


def made_file(path: PurePosixPath | str, content: bytes) -> File:
    return File(PurePosixPath(path), len(content), lambda: io.BytesIO(content))


def digest(files: Iterable[File]) -> str:
    """Changes with the files' names and contents, but not with their dates or their container."""
    total = hashlib.sha256()
    for file in files:
        total.update(repr((str(file.path), file.link, file.size)).encode())
        for chunk in file.chunks() if file.link is None else ():
            total.update(chunk)
    return total.hexdigest()


def write_out(files: list[File], folder: Path) -> None:
    folder.mkdir()
    links: set[PurePosixPath] = set()
    # Links come last, and none goes below another, so that nothing is ever written through one.
    for file in sorted(files, key=lambda file: (file.link is not None, file.optional)):
        target = folder / file.path
        if any(parent in links for parent in file.path.parents):
            continue
        links |= {file.path} if file.link is not None else set()
        try:
            with contextlib.suppress(*[OSError] * file.optional):
                target.parent.mkdir(parents=True, exist_ok=True)
                _write(file, target)
        except (FileExistsError, NotADirectoryError, IsADirectoryError):
            raise Unusable(f"{shown(file.path)} is there both as a file and a folder.") from None


def _write(file: File, target: Path) -> None:
    if file.link is not None:
        target.symlink_to(file.link)
        return
    with target.open("wb") as copy:
        copy.writelines(_as_tools_read_it(file))
    with target.open("rb") as copy:  # Zip files made on Windows know no modes.
        if file.executable or copy.read(4).startswith((b"#!", b"\x7fELF")):
            target.chmod(0o755)


def _as_tools_read_it(file: File) -> Iterator[bytes]:
    """A script of any name may come from a Windows editor, which `#!` cannot bear."""
    chunks = file.chunks()
    head = next(chunks, b"")
    if head.startswith(b"#!") and head.partition(b"\n")[0].endswith(b"\r"):
        head = head.replace(b"\r\n", b"\n")
    yield head
    yield from chunks


def walk(top: Path, place: PurePosixPath) -> Iterator[File]:
    pending = [(top, place)]
    while pending:
        folder, inside = pending.pop()
        for path in folder.iterdir():
            if path.name in LITTER:
                continue
            if path.is_symlink():
                yield File(inside / path.name, 0, _no_content, link=str(path.readlink()))
            elif path.is_dir():
                pending.append((path, inside / path.name))
            elif path.is_file():
                yield plain_file(path, inside / path.name)


def _no_content() -> IO[bytes]:
    return Path(os.devnull).open("rb")


def plain_file(path: Path, place: PurePosixPath) -> File:
    status = path.stat()
    return File(place, status.st_size, lambda: path.open("rb"), bool(status.st_mode & stat.S_IXUSR))


@contextlib.contextmanager
def blamed(name: object) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise Unusable(f"{shown(name)} cannot be read: {os_reason(error)}.") from None
    except _DAMAGE as error:
        raise Unusable(
            f"The archive is damaged, or is none ({shown(name)}: {shown(error)})."
        ) from None


def shown(name: object) -> str:
    return printable(str(name), 120)
