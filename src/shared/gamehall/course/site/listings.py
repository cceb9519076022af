"""The files within a version, for reading in a browser. Call these functions in a thread."""

from typing import NamedTuple

import pygments
from markupsafe import Markup
from pygments.formatters import HtmlFormatter
from pygments.lexer import Lexer
from pygments.lexers import TextLexer, get_lexer_for_filename
from pygments.util import ClassNotFound

from gamehall.course.refusal import Refusal
from gamehall.course.settings import MEGABYTE
from gamehall.course.store import CourseStore
from gamehall.course.stored_files import stored_parts
from gamehall.submissions.contents import open_files
from gamehall.submissions.files import File, Unusable
from gamehall.submissions.sources import is_own, text_of

_MOST_FILES = 300  # That are listed. The student's own come before those of libraries.
_MOST_TEXT = 500_000  # Bytes that one page shows.
_LARGEST_TEXT = 150_000  # Bytes in one file that is shown.
_LARGEST_DOWNLOAD = 100 * MEGABYTE
_DOCUMENTS = (".pdf", ".doc", ".docx", ".odt", ".rtf")


class ListedFile(NamedTuple):
    position: int  # Among all files of the version.
    path: str
    size: int
    html: Markup | None  # `None` for a file that can only be downloaded.


class VersionFiles(NamedTuple):
    files: list[ListedFile]
    left_out: int
    problem: str = ""


def list_files(store: CourseStore, version: int) -> VersionFiles:
    try:
        with stored_parts(store, version) as parts, open_files(parts) as files:
            readable = [
                (position, file) for position, file in enumerate(files) if file.link is None
            ]
            readable.sort(key=lambda each: (not _is_document(each[1]), not is_own(each[1].path)))
            listed = []
            room = _MOST_TEXT
            for position, file in readable[:_MOST_FILES]:
                html = None
                if file.size <= min(room, _LARGEST_TEXT) and not _is_document(file):
                    html = _highlighted(file)
                if html is not None:
                    room -= file.size
                listed.append(ListedFile(position, str(file.path), file.size, html))
    except Unusable as error:
        return VersionFiles([], 0, str(error))
    return VersionFiles(listed, len(readable) - len(listed))


def _is_document(file: File) -> bool:
    return file.path.suffix.lower() in _DOCUMENTS


def _highlighted(file: File) -> Markup | None:
    text = text_of(file)
    if not text:
        return None
    lexer: Lexer
    try:
        lexer = get_lexer_for_filename(file.path.name.lower(), stripnl=False)
    except ClassNotFound:
        lexer = TextLexer(stripnl=False)
    # Pygments escapes the text, and gives it classes that marks.css has the colours for.
    return Markup(pygments.highlight(text, lexer, HtmlFormatter(linenos="inline")))


def read_file(store: CourseStore, version: int, position: int) -> tuple[str, bytes]:
    """Its name and its content."""
    try:
        with stored_parts(store, version) as parts, open_files(parts) as files:
            if position >= len(files) or files[position].link is not None:
                raise Refusal(404, "This version has no such file.")
            file = files[position]
            if file.size > _LARGEST_DOWNLOAD:
                raise Refusal(413, "This file is too large by itself. Download the whole version.")
            return file.path.name, b"".join(file.chunks())
    except Unusable as error:
        raise Refusal(409, str(error)) from None
