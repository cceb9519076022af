"""A submission's source files, read far enough to tell what they are."""

import contextlib
import os
import re
from collections.abc import Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

from gamehall.documents import decode
from gamehall.submissions.files import File
from gamehall.submissions.notebooks import code_of

NOT_A_BOT = re.compile(r"tests?(_.*)?|.*(_test|\.test|Tests?)|setup|conftest|__init__|.*\.config")
_NOT_OWN_CODE = re.compile(
    r"\..+|node_modules|site-packages|venv|env|tests?|docs?|CMakeFiles|cmake-build-.*"
)
_DOCUMENT = re.compile(
    r".*\.(pdf|docx?|odt|rtf|pptx?|odp|md)|(readme|report).*\.txt", re.IGNORECASE
)
_COMMENTS = re.compile(r'("(?:\\.|[^"\\\n])*")|//[^\n]*|/\*.*?(?:\*/|\Z)', re.DOTALL)
_PACKAGE = re.compile(r"^[ \t]*package\s+([\w.]+)\s*;", re.MULTILINE)


class Source(NamedTuple):
    path: PurePosixPath
    language: str
    text: str

    @property
    def package(self) -> list[str]:
        found = _PACKAGE.search(self.text) if self.language == "Java" else None
        return found[1].split(".") if found else []

    @property
    def depth(self) -> int:
        return max(1, len(self.path.parts) - len(self.package))


def is_own(path: PurePosixPath) -> bool:
    """As opposed to a library, a test or an editor's file."""
    folders = path.parts[:-1]
    return not (path.name.startswith(".") or any(map(_NOT_OWN_CODE.fullmatch, folders)))


def without_documents(files: Sequence[File]) -> list[File]:
    """A report is no part of the program, unless one of the program's own files names it."""
    documents = [each for each in files if _is_document(each)]
    for file in files:
        if documents and file.link is None and is_own(file.path) and not _is_document(file):
            content = file.head()
            documents = [each for each in documents if os.fsencode(each.path.name) not in content]
    left_out = {each.path for each in documents}
    return [each for each in files if each.path not in left_out]


def _is_document(file: File) -> bool:
    return _DOCUMENT.fullmatch(file.path.name) is not None and "node_modules" not in file.path.parts


def text_of(file: File) -> str:
    """Its beginning, or a notebook's code. Empty if it is no text."""
    if file.path.suffix == ".ipynb":
        return code_of(file)
    with contextlib.suppress(ValueError):
        return decode(file.head())[0]
    return ""


def without_comments(text: str) -> str:
    """For the languages that write them as C does."""
    return _COMMENTS.sub(lambda found: found[1] or " ", text)
