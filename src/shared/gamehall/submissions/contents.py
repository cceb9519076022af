"""All files of one submission, with the archives opened in which its work is wrapped."""

import contextlib
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePosixPath

from gamehall.submissions import archives
from gamehall.submissions.archives import Allowance, is_archive
from gamehall.submissions.files import File, Part, Unusable, blamed, plain_file, walk
from gamehall.submissions.languages import BY_SUFFIX

MAX_FILES = 50_000  # A node_modules folder has tens of thousands.
MAX_BYTES = 1024**3
MAX_NESTING = 5
# A notebook beside an archive is more often a report than the program.
_WORK = {*BY_SUFFIX, ".jar", ".toml", ".sh"} - {".ipynb"}


@contextlib.contextmanager
def open_files(parts: Iterable[Part]) -> Iterator[list[File]]:
    """In order of path. An archive that lies beside a program is its data, and stays shut."""
    with contextlib.ExitStack() as stack:
        allowance = Allowance(MAX_FILES, MAX_BYTES)
        files = [file for part in parts for file in files_of(part, stack, allowance)]
        for depth in range(MAX_NESTING + 1):
            shut = [file for file in files if file.link is None and is_archive(file.path.name)]
            if not shut or any(map(_is_work, set(files) - set(shut))):
                break
            if depth == MAX_NESTING:
                raise Unusable(f"It has archives within archives, more than {MAX_NESTING} deep.")
            files = list(set(files) - set(shut))
            for file in shut:
                place = (
                    file.path.with_name(stem_of(file.path.name)) if shut[1:] else file.path.parent
                )
                files += _placed(archives.members(file, stack, allowance), place)
        yield sorted({file.path: file for file in files}.values(), key=lambda file: file.path.parts)


def stem_of(name: str) -> str:
    return archives.SUFFIX.sub("", name).strip(".") or name


def files_of(part: Part, stack: contextlib.ExitStack, allowance: Allowance) -> Iterator[File]:
    source, place = Path(part[0]), PurePosixPath(part[1])
    with blamed(source.name):
        if not source.is_dir() and part[1][-1:] in ("", "/"):
            archive = plain_file(source, PurePosixPath(source.name))
            yield from _placed(archives.members(archive, stack, allowance), place)
            return
        for file in walk(source, place) if source.is_dir() else [plain_file(source, place)]:
            allowance.take(1, file.size)
            yield file


def _is_work(file: File) -> bool:
    is_program = file.executable and not file.path.suffix
    return is_program or file.path.suffix.lower() in _WORK


def _placed(files: Iterable[File], place: PurePosixPath) -> Iterator[File]:
    return (file._replace(path=place / file.path) for file in files)
