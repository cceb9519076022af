"""The files of a stored version, for those who read them and do not run them."""

import contextlib
import tempfile
from collections.abc import Iterator
from pathlib import Path

from gamehall.course.queries import versions
from gamehall.course.store import CourseStore
from gamehall.submissions.entrants import parts_at
from gamehall.submissions.files import Part


@contextlib.contextmanager
def stored_parts(store: CourseStore, version: int) -> Iterator[tuple[Part, ...]]:
    """This writes a temporary file, so call it in a thread."""
    with upload_as_file(*store.read_apart(versions.file_of, version)) as file:
        yield parts_at(file)


@contextlib.contextmanager
def upload_as_file(name: str, content: bytes) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="gamehall-") as folder:
        path = Path(folder, name)
        path.write_bytes(content)
        yield path
