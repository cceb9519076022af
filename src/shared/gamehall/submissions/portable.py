"""Undoing what Windows, macOS and their editors do to names and sources.

This shapes the copy that is built and run. A submission's digest is that of its files as they came.
"""

import contextlib
import re
import unicodedata
from pathlib import PurePosixPath

from gamehall.documents import MAX_FILE_SIZE, decode
from gamehall.submissions.files import File, made_file
from gamehall.submissions.languages import BY_SUFFIX
from gamehall.submissions.sources import is_own, text_of, without_comments

_TEXTS = {*BY_SUFFIX, ".h", ".hpp", ".hh", ".sh", ".mk", ".toml"}
_SUFFIXES = {".pyw": ".py", ".C": ".cpp"}
_MAKEFILES = ("Makefile", "makefile", "GNUmakefile")
_ZIP_PAGES = ("cp852", "cp850", "cp1250")  # A zip file does not say in which its names are.
_DECLARES_ENCODING = re.compile(rb"\A(.*\n)?[ \t]*#.*coding[:=]")
_PUBLIC_CLASS = re.compile(r"^public\s+(?:\w+\s+)*?(?:class|interface|enum|record)\s+(\w+)", re.M)


def is_code(file: File) -> bool:
    named = file.path.suffix.lower() in _TEXTS or file.path.name in _MAKEFILES
    return named and file.link is None and file.size <= MAX_FILE_SIZE and is_own(file.path)


def made_portable(files: list[File]) -> list[File]:
    """With sources in plain UTF-8, and each name spelt as the sources spell it."""
    files = [_in_utf8(file) if is_code(file) else file for file in files]
    accented = any(not str(file.path).isascii() for file in files)
    mentions = "\n".join(text_of(file) for file in files if accented and is_code(file))
    taken, portable = {file.path for file in files}, []
    for file in files:
        path = _proper_path(file, mentions)
        portable.append(file if path in taken else file._replace(path=path))
        taken.add(path)
    return portable


def _in_utf8(file: File) -> File:
    """Compilers take no UTF-16, javac no byte order mark, and a shell no carriage return."""
    data = file.head()
    if not (file.path.suffix == ".py" and _DECLARES_ENCODING.match(data)):
        with contextlib.suppress(ValueError):
            data = decode(data)[0].encode()
    return made_file(file.path, data)._replace(executable=file.executable)


def _proper_path(file: File, mentions: str) -> PurePosixPath:
    path = PurePosixPath(*(_as_mentioned(part, mentions) for part in file.path.parts))
    if not is_code(file) or path.name in _MAKEFILES:
        return path
    path = path.with_suffix(_SUFFIXES.get(path.suffix, path.suffix.lower()))
    # A browser saves a second Bot.java as "Bot (1).java", which javac refuses.
    if path.suffix == ".java" and (public := _PUBLIC_CLASS.search(without_comments(text_of(file)))):
        return path.with_stem(public[1])
    return path


def _as_mentioned(name: str, mentions: str) -> str:
    if name.isascii():
        return name
    spellings = [name, unicodedata.normalize("NFC", name)]  # macOS stores accents apart.
    for encoding in ("cp437", "utf-8"):  # As a zip file was read, and as a folder was.
        with contextlib.suppress(UnicodeError):
            raw = name.encode(encoding, errors="surrogateescape")
            spellings += [raw.decode(page, errors="replace") for page in _ZIP_PAGES]
    return next((each for each in spellings if PurePosixPath(each).stem in mentions), name)
