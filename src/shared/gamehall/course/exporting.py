"""Taking versions out of a course, as the folders that `grade` and `tournament` read."""

import contextlib
import re
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath
from sqlite3 import Connection
from typing import NamedTuple

from gamehall.course.queries import teams, versions
from gamehall.course.queries.versions import Version
from gamehall.course.settings import MEGABYTE, Assignment
from gamehall.course.store import CourseStore
from gamehall.course.stored_files import stored_parts
from gamehall.errors import GamehallError, os_reason
from gamehall.outputs import making_folder
from gamehall.submissions.classes import is_part_of_a_project
from gamehall.submissions.contents import open_files
from gamehall.submissions.files import File, Unusable, made_file

_MOST_UNPACKED = 100 * MEGABYTE  # A small archive can hold a gigabyte.
_LONGEST_NAME = 50  # Characters. Of four bytes each, they fit any file system with a number added.
_RESERVED_ON_WINDOWS = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)


class Exported(NamedTuple):
    folder: PurePosixPath
    version: Version


def to_export(db: Connection, assignment: Assignment, *, every_version: bool) -> list[Exported]:
    """Of the students' teams. No two folders have the same name on any file system."""
    chosen = []
    taken = set[str]()
    for team in teams.of_students(db, assignment.name):
        for version in reversed(versions.of_team(db, assignment, team.id)):
            if version.active or (every_version and version.digest):
                name = _folder_name(team.name)
                if every_version:
                    name += f" v{version.number}"
                while name.casefold() in taken:
                    name += f" ({version.id})"
                taken.add(name.casefold())
                chosen.append(Exported(PurePosixPath(name), version))
    return chosen


def _folder_name(team: str) -> str:
    name = re.sub(r'[<>:"/\\|?*]', "_", team)[:_LONGEST_NAME].strip(". ")
    if not name or _RESERVED_ON_WINDOWS.match(name) or is_part_of_a_project(name):
        return f"Team {name}".strip()
    return name


def files_of(store: CourseStore, version: int) -> Iterator[File]:
    """Read each file before asking for the next.

    An upload that is damaged, very large or has links is given as the one file that arrived.
    """
    with contextlib.ExitStack() as stack:
        try:
            parts = stack.enter_context(stored_parts(store, version))
            files = stack.enter_context(open_files(parts))
            is_plain = _are_plain(files)
        except Unusable:
            is_plain = False
        if is_plain:
            yield from files
        else:
            yield made_file(*store.read_apart(versions.file_of, version))


def _are_plain(files: Sequence[File]) -> bool:
    """Raises `Unusable` if one cannot be read to its end."""
    folders = {parent for file in files for parent in file.path.parents}
    if not files or sum(file.size for file in files) > _MOST_UNPACKED:
        return False
    for file in files:
        is_too_long = any(len(part.encode(errors="replace")) > 255 for part in file.path.parts)
        if file.link is not None or file.path in folders or is_too_long:
            return False
    return all(sum(map(len, file.chunks())) == file.size for file in files)


def write_folders(store: CourseStore, chosen: Sequence[Exported], out: Path) -> None:
    """`out` appears whole or not at all."""
    try:
        with making_folder(out) as whole:
            whole.mkdir(0o700)
            for each in chosen:
                for file in files_of(store, each.version.id):
                    write_file(file, whole / each.folder)
    except OSError as error:
        raise GamehallError(f"Cannot write {out}: {os_reason(error)}.") from None


def write_file(file: File, folder: Path) -> None:
    target = folder / file.path
    target.parent.mkdir(parents=True, exist_ok=True)
    with target.open("wb") as copy:
        copy.writelines(file.chunks())
    if file.executable:
        target.chmod(0o755)
