"""Taking an upload, and saying what has become of it."""

import io
import re
import zipfile
from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from pathlib import PurePosixPath

import msgspec
import structlog
import trio
from starlette.datastructures import UploadFile
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import Message

from gamehall.course.settings import MEGABYTE, Homework
from gamehall.course.site.visits import Visit, json_answer
from gamehall.course.store import Refusal, Row
from gamehall.course.versions import WITH_DEADLINE, Upload, accept
from gamehall.grading.assignment import Assessment

log = structlog.get_logger()

MAX_FILES = 2000  # Of a folder that is sent file by file.
MAX_AT_ONCE = 4  # Uploads under way from one person.
_LONGEST_NAME = 60  # Characters. Of four bytes each, they fit any file system.

Named = tuple[str, bytes]


async def take(visit: Visit) -> Response:
    homework, person = visit.homework, visit.person["id"]
    if visit.site.sending[person] >= MAX_AT_ONCE:
        raise Refusal(429, f"{MAX_AT_ONCE} uploads of yours are still arriving. Wait for them.")
    visit.site.sending[person] += 1
    try:
        if not (files := (await files_in(visit)).get("file")):
            raise Refusal(400, "There is no file. Send it as the multipart field 'file'.")
        if not any(content for _, content in files):
            raise Refusal(400, "What you sent is empty. Has your editor saved it?")
        name, content = files[0] if len(files) == 1 else await trio.to_thread.run_sync(_zip, files)
        name += ".zip" * ("." not in name and content.startswith(b"PK\x03\x04"))
        upload = Upload(person, visit.team, visit.arrived, _file_name(name), content)
        version = await visit.store.write(lambda db: accept(db, visit.course, homework, upload))
    finally:
        visit.site.sending -= Counter([person])
    log.info("uploaded", assignment=homework.name, submission=version, size=len(content))
    row = visit.store.row(f"{WITH_DEADLINE} WHERE id = ?", homework.deadline, version)
    return json_answer(_receipt(visit, row, homework), 201)


async def status(visit: Visit) -> Response:
    version, homework = visit.version()
    build, found = report_on(visit, version)
    scores = found.scores if found else {}
    return json_answer(_receipt(visit, version, homework) | {"build": build, "parts": scores})


def report_on(visit: Visit, version: Row) -> tuple[str, Assessment | None]:
    query = "SELECT build, assessment FROM reports WHERE version = ?"
    build, found = visit.store.row(query, version["id"]) or ("", None)
    return build, found and msgspec.json.decode(found, type=Assessment)


async def files_in(visit: Visit) -> dict[str, list[Named]]:
    """By field."""
    most = visit.course.limits.upload_size
    too_large = Refusal(413, f"It is larger than {most} MB. Leave out built files and libraries.")
    room = (most + 1) * MEGABYTE  # Also for the headers of its parts.

    async def receive() -> Message:
        nonlocal room
        message = await visit.request.receive()
        if (room := room - len(message.get("body", b""))) < 0:
            raise too_large
        return message

    files: dict[str, list[Named]] = {}
    async with Request(visit.request.scope, receive).form(
        max_files=MAX_FILES, max_fields=10
    ) as form:
        for field, file in form.multi_items():
            if isinstance(file, UploadFile) and file.filename:
                files.setdefault(field, []).append((file.filename, await file.read()))
    if sum(len(content) for named in files.values() for _, content in named) > most * MEGABYTE:
        raise too_large
    return files


def _receipt(visit: Visit, version: Row, homework: Homework) -> dict[str, object]:
    arrived = datetime.fromtimestamp(version["arrived"], visit.course.zone)
    return {key: version[key] for key in ("id", "assignment", "status", "digest", "size")} | {
        "version": version["number"],
        "file": version["file_name"],
        "arrived": arrived.isoformat(timespec="milliseconds"),
        "late": bool(version["late"]),
        "active": bool(version["active"]),
        "delay": version["delay"],
        "points": version["points"],
        "full_marks": homework.own_rubric.full_marks,
    }


def _zip(files: Sequence[Named]) -> Named:
    """Its names are judged when it is read, as those of any archive."""
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in dict(files).items():
            archive.writestr(name, content)
    return "files.zip", packed.getvalue()


def _file_name(written: str) -> str:
    name = PurePosixPath(written.replace("\\", "/")).name
    name = "".join(each if each.isprintable() else "_" for each in name)
    return re.sub(r'[<>:"|?*]', "_", name)[-_LONGEST_NAME:].strip(". ") or "upload"
