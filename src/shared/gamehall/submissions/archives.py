"""Archives as lists of files. Nothing is ever written under a name that an archive gives."""

import contextlib
import os
import re
import stat
import tarfile
import tempfile
import zipfile
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, Any

from gamehall.errors import GamehallError, os_reason
from gamehall.lifecycle import stop_if_cancelled
from gamehall.submissions.files import LITTER, File, Unusable, blamed, plain_file, shown

SUFFIX = re.compile(r"\.(zip|7z|rar|tar|tgz|tbz2?|txz|tar\.(gz|bz2|xz))$", re.IGNORECASE)
_UTF8_NAMES, _ENCRYPTED = 0x800, 0x1  # Flags of a zip entry.
_CURE = "Leave out what the program does not need."
_PASSWORD = "The archive has a password. Pack it without one."


class Allowance:
    """What is left for one submission, over all the archives within it."""

    def __init__(self, files: int, size: int) -> None:
        self._most_files, self._most_bytes = files, size
        self._files = self._bytes = 0

    def take(self, files: int, size: int) -> None:
        stop_if_cancelled()  # Whatever lists or unpacks files comes by here for each of them.
        self._files, self._bytes = self._files + files, self._bytes + size
        if self._files > self._most_files:
            raise Unusable(f"It has more than {self._most_files:,} files. {_CURE}")
        if self._bytes > self._most_bytes:
            megabytes = self._most_bytes // 1024**2
            raise Unusable(f"Its files take more than {megabytes:,} MB. {_CURE}")


def is_archive(name: str) -> bool:
    return bool(SUFFIX.search(name))


def members(archive: File, stack: contextlib.ExitStack, allowance: Allowance) -> Iterator[File]:
    """They can be read until `stack` closes. Links are dropped."""
    with blamed(archive.path.name):
        source = stack.enter_context(archive.open())
        # By its content, since students rename a .rar to .zip when a platform asks for one.
        magic = source.read(4)
        source.seek(0)
        if magic.startswith((b"Rar!", b"7z\xbc\xaf")):
            yield from _spooled(_libarchive_entries(source, archive.path.name), stack, allowance)
        elif magic.startswith(b"PK") or archive.path.suffix.lower() == ".zip":
            for file in _zip_entries(stack.enter_context(zipfile.ZipFile(source))):
                allowance.take(1, file.size)
                yield file
        else:
            yield from _spooled(_tar_entries(source), stack, allowance)


def _safe_path(name: str) -> PurePosixPath | None:
    path = PurePosixPath(name.replace("\\", "/"))
    if path.is_absolute() or any(part == ".." or part[1:2] == ":" for part in path.parts):
        raise Unusable(f"The archive's entry {shown(name)} points outside its folder.")
    if not path.parts or LITTER & {*path.parts}:
        return None
    if len(os.fsencode(name)) > 1000 or max(map(len, map(os.fsencode, path.parts))) > 255:
        raise Unusable(f"The archive's entry {shown(name)} has too long a name.")
    return path


def _zip_entries(archive: zipfile.ZipFile) -> Iterator[File]:
    for entry in archive.infolist():
        name, mode = _entry_name(entry), entry.external_attr >> 16
        if (path := _safe_path(name)) is None or name.endswith("/") or stat.S_ISLNK(mode):
            continue
        if entry.flag_bits & _ENCRYPTED:
            raise Unusable(_PASSWORD)
        # Only for these two methods does zipfile stop at the size that an entry declares.
        if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise Unusable("The zip file has an unusual compression. Pack it with Deflate.")
        yield File(path, entry.file_size, partial(archive.open, entry), bool(mode & stat.S_IXUSR))


def _entry_name(entry: zipfile.ZipInfo) -> str:
    name = entry.filename.replace("\\", "/")
    if not entry.flag_bits & _UTF8_NAMES:  # macOS writes UTF-8 without saying so.
        with contextlib.suppress(UnicodeError):
            return name.encode("cp437").decode()
    return name


_Entry = tuple[str | None, int, Iterable[bytes]]  # The name of a plain file, its mode and content.


def _tar_entries(source: IO[bytes]) -> Iterator[_Entry]:
    with tarfile.open(fileobj=source, mode="r|*") as archive:
        for entry in archive:
            content = archive.extractfile(entry) if entry.isfile() else None
            blocks = iter(partial(content.read, 1024**2), b"") if content else ()
            yield entry.name if content else None, entry.mode, blocks


def _libarchive_entries(source: IO[bytes], name: str) -> Iterator[_Entry]:
    try:
        import libarchive
    except (
        ImportError,
        OSError,
        AttributeError,
        TypeError,
    ):  # The last three: it lacks its library.
        raise GamehallError(
            f"{shown(name)} needs libarchive. Install Gamehall with its `course` extra, and the "
            "system's libarchive (`apt install libarchive-tools`)."
        ) from None

    def blocks(entry: Any) -> Iterator[bytes]:
        with _libarchive_errors(libarchive):
            yield from entry.get_blocks()

    is_empty = True
    with _libarchive_errors(libarchive), libarchive.stream_reader(source) as archive:
        for entry in archive:
            is_empty = False
            yield os.fsdecode(entry.pathname) if entry.isreg else None, entry.mode, blocks(entry)
    if is_empty:  # libarchive takes some damage for the archive's end.
        raise ValueError("no file in it can be read")


@contextlib.contextmanager
def _libarchive_errors(libarchive: Any) -> Iterator[None]:
    try:
        yield
    except libarchive.ArchiveError as error:
        if "ncrypt" in str(error):
            raise Unusable(_PASSWORD) from None
        raise ValueError(error.msg or "it cannot be read to its end") from None


def _spooled(
    entries: Iterator[_Entry], stack: contextlib.ExitStack, allowance: Allowance
) -> Iterator[File]:
    """These formats can only be read from front to back."""
    with _our_disk():
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="gamehall-")))
    for number, (name, mode, blocks) in enumerate(entries):
        allowance.take(1, 0)
        path = _safe_path(name) if name else None
        with _our_disk():
            copy = (folder / str(number)).open("wb")
        with copy:
            for block in blocks:
                allowance.take(0, len(block))
                with _our_disk():
                    copy.write(block)
                    copy.flush()
        if path is not None:
            yield plain_file(folder / str(number), path)._replace(
                executable=bool(mode & stat.S_IXUSR)
            )


@contextlib.contextmanager
def _our_disk() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise GamehallError(
            f"Cannot unpack: {os_reason(error)}. Set TMPDIR to another folder."
        ) from None
