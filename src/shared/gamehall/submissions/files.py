"""The files of a submission, whether they lie in a folder or in a zip file.

A submission is only ever read. Every path that leaves this module is relative and free of `..`.
"""

import contextlib
import hashlib
import io
import os
import stat
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, NamedTuple

from gamehall.errors import os_reason
from gamehall.text import printable

MAX_FILES = 50_000  # A node_modules folder has tens of thousands.
MAX_BYTES = 1024**3
_CHUNK = 1024**2
_LITTER = {".git", ".hg", ".svn", "__MACOSX", "__pycache__", ".DS_Store", "Thumbs.db"}
_UTF8_NAMES, _ENCRYPTED = 0x800, 0x1  # Flags of a zip entry.

Part = tuple[str, str]  # A folder, zip or file, and its place in the copy ("" for the top).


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
        with _blamed(self.path), self.open() as source:
            while chunk := source.read(_CHUNK):
                yield chunk

    def head(self) -> bytes:
        """Enough of the file to recognise it by."""
        with _blamed(self.path), self.open() as source:
            return source.read(_CHUNK + 1)


def made_file(path: PurePosixPath | str, content: bytes) -> File:
    return File(PurePosixPath(path), len(content), lambda: io.BytesIO(content))


@contextlib.contextmanager
def open_files(parts: Iterable[Part]) -> Iterator[list[File]]:
    """All files of `parts`, in order of path."""
    with contextlib.ExitStack() as stack:
        files: dict[PurePosixPath, File] = {}
        size = 0
        for source, place in parts:
            with _blamed(Path(source).name):
                for file in _files_of(Path(source), PurePosixPath(place), stack):
                    files[file.path] = file
                    size += file.size
                    _require_within_limits(len(files), size)
        yield sorted(files.values(), key=lambda file: file.path.parts)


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
            raise Unusable(f"{_shown(file.path)} is there both as a file and a folder.") from None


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


def _files_of(source: Path, place: PurePosixPath, stack: contextlib.ExitStack) -> Iterator[File]:
    if source.is_dir():
        yield from _walk(source, place)
    elif place.parts:
        yield _plain_file(source, place)
    else:
        yield from _zip_entries(stack.enter_context(zipfile.ZipFile(source)))


def _walk(top: Path, place: PurePosixPath) -> Iterator[File]:
    pending = [(top, place)]
    while pending:
        folder, inside = pending.pop()
        for path in folder.iterdir():
            if path.name in _LITTER:
                continue
            if path.is_symlink():
                yield File(inside / path.name, 0, _no_content, link=str(path.readlink()))
            elif path.is_dir():
                pending.append((path, inside / path.name))
            elif path.is_file():
                yield _plain_file(path, inside / path.name)


def _no_content() -> IO[bytes]:
    return Path(os.devnull).open("rb")


def _plain_file(path: Path, place: PurePosixPath) -> File:
    status = path.stat()
    return File(place, status.st_size, lambda: path.open("rb"), bool(status.st_mode & stat.S_IXUSR))


def _zip_entries(archive: zipfile.ZipFile) -> Iterator[File]:
    for entry in archive.infolist():
        name = _entry_name(entry)
        path, mode = PurePosixPath(name), entry.external_attr >> 16
        if path.is_absolute() or any(part == ".." or part[1:2] == ":" for part in path.parts):
            raise Unusable(f"The zip entry {_shown(name)} points outside its folder.")
        if name.endswith("/") or not path.parts or stat.S_ISLNK(mode) or _LITTER & {*path.parts}:
            continue
        if len(os.fsencode(name)) > 1000 or max(map(len, map(os.fsencode, path.parts))) > 255:
            raise Unusable(f"The zip entry {_shown(name)} has too long a name.")
        if entry.flag_bits & _ENCRYPTED:
            raise Unusable("The zip file has a password. Pack it without one.")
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


def _require_within_limits(count: int, size: int) -> None:
    if count > MAX_FILES:
        raise Unusable(f"It has more than {MAX_FILES:,} files.")
    if size > MAX_BYTES:
        raise Unusable(f"Its files take more than {MAX_BYTES // 1024**2:,} MB.")


@contextlib.contextmanager
def _blamed(name: object) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise Unusable(f"{_shown(name)} cannot be read: {os_reason(error)}.") from None
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError) as error:
        raise Unusable(
            f"The zip file is damaged or no zip file ({_shown(name)}: {_shown(error)})."
        ) from None


def _shown(name: object) -> str:
    return printable(str(name), 120)
