"""Beginning a course from last year's. That one is only read."""

import math
import shutil
from collections.abc import MutableMapping
from datetime import date, datetime, timedelta
from pathlib import Path
from typing import Any

import tomlkit

from gamehall.course import exporting, settings, store
from gamehall.course.queries import versions
from gamehall.course.settings import EARLIER, TEMPLATE, Course
from gamehall.course.stored_files import upload_as_file
from gamehall.errors import GamehallError, os_reason
from gamehall.outputs import making_folder
from gamehall.storage.files import open_for_reading
from gamehall.submissions.contents import open_files
from gamehall.submissions.entrants import parts_at
from gamehall.submissions.files import Unusable
from gamehall.submissions.languages import BY_SUFFIX
from gamehall.submissions.portable import is_code
from gamehall.text import counted, printable

_YEAR = timedelta(weeks=52)  # So a deadline keeps its day of the week.


def begin_next_year(old: Course, folder: Path, now: float) -> list[str]:
    """`folder` appears whole or not at all. Returns what the instructor should know."""
    if folder.resolve().is_relative_to(old.folder):
        raise GamehallError("The new course must lie outside the old one's folder.")
    try:
        with making_folder(folder) as new:
            store.create(new)
            text, remarks = _next_settings(old, printable(folder.resolve().name), now)
            (new / settings.FILE).write_text(text, "utf-8")
            remarks += _copy_files(old, new)
            kept = counted(_keep_sources(old, new / EARLIER), "version")
            remarks.append(f"The sources of {kept} are in {folder / EARLIER}, to be compared.")
    except OSError as error:
        raise GamehallError(f"Cannot make {folder}: {os_reason(error)}.") from None
    return remarks


def _next_settings(old: Course, name: str, now: float) -> tuple[str, list[str]]:
    """The text of the new course.toml, with the old one's comments, and remarks."""
    document: Any = tomlkit.parse(old.text)
    first = min((each.deadline for each in old.assignments.values()), default=now)
    shift = _YEAR * max(1, math.ceil((now - first) / _YEAR.total_seconds()))
    for table in document["assignments"].values():
        for key in ("opens", "deadline"):
            _move(table, key, shift)
    if old.title == old.folder.name:
        document["title"] = name
    remarks = [f"Every date has moved by {shift.days // 7} weeks. Dates within the texts have not."]
    if old.lti is not None:
        remarks.append("[lti] is kept. Connect the platform's new course on the site's page /lti.")
    return tomlkit.dumps(document), remarks


def _move(table: MutableMapping[str, Any], key: str, shift: timedelta) -> None:
    if key in table:
        written = table[key].unwrap()
        moment: date = datetime.fromisoformat(written) if isinstance(written, str) else written
        table[key] = moment + shift


def _copy_files(old: Course, new: Path) -> list[str]:
    """The texts, the handouts, and the sources of the years before."""
    named = [path for each in old.assignments.values() for path in each.files]
    remarks = []
    for path in dict.fromkeys([*named, Path(TEMPLATE), Path(EARLIER)]):
        source, target = old.folder / path, new / path
        if source.is_dir():
            shutil.copytree(source, target, symlinks=True, dirs_exist_ok=True)
        elif source.is_file():
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(source, target)
        elif path in named:
            remarks.append(f"{settings.FILE} names {path}, which the old course does not have.")
    return remarks


def _keep_sources(old: Course, earlier: Path) -> int:
    """Those of each version that counted. Its folder has its number in place of its authors."""
    earlier.mkdir(0o700, exist_ok=True)
    kept = 0
    with open_for_reading(str(old.folder / store.FILE), store.SCHEMA) as db:
        for assignment in old.assignments.values():
            for _, version in exporting.to_export(db, assignment, every_version=False):
                target = earlier / f"{old.folder.name}-{assignment.name}-{version.id}"
                while target.exists():  # An earlier year's folder had the same name.
                    target = target.with_name(f"{target.name}+")
                _write_sources(*versions.file_of(db, version.id), target)
                kept += target.exists()
    return kept


def _write_sources(file_name: str, content: bytes, target: Path) -> None:
    """Reports and data are left out, since only sources are compared."""
    try:
        with upload_as_file(file_name, content) as upload, open_files(parts_at(upload)) as files:
            for file in files:
                if is_code(file) and file.path.suffix.lower() in (*BY_SUFFIX, ".h", ".hpp"):
                    exporting.write_file(file, target)
    except (Unusable, FileExistsError, NotADirectoryError, IsADirectoryError):
        pass  # The rest of a damaged upload could not be compared last year either.
