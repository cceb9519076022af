"""Taking an upload, and saying what has become of it."""

import io
import re
import zipfile
from collections.abc import Sequence
from datetime import datetime
from pathlib import PurePosixPath
from typing import NamedTuple

import structlog
import trio
from starlette.datastructures import UploadFile
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import Message

from gamehall.course.handing_in import Upload, accept
from gamehall.course.queries import versions
from gamehall.course.queries.versions import Version
from gamehall.course.refusal import Refusal
from gamehall.course.settings import MEGABYTE, Assignment
from gamehall.course.site.requests import SiteRequest, json_answer
from gamehall.course.waiting import Wait, wait_of

log = structlog.get_logger()

MAX_FILES = 2000  # Of a folder that is sent file by file.
MAX_AT_ONCE = 4  # Uploads under way from one person.
_LONGEST_NAME = 60  # Characters. Of four bytes each, they fit any file system.

NamedFile = tuple[str, bytes]  # A file's name and its content.


class Form(NamedTuple):
    fields: dict[str, str]
    files: dict[str, list[NamedFile]]  # By the name of their field.

    def content_of(self, field: str) -> bytes | None:
        return self.files[field][0][1] if field in self.files else None


async def take(request: SiteRequest) -> Response:
    assignment = request.assignment
    person = request.person.id
    sending = request.site.sending
    if sending[person] >= MAX_AT_ONCE:
        raise Refusal(429, f"{MAX_AT_ONCE} uploads of yours are still arriving. Wait for them.")
    sending[person] += 1
    try:
        name, content = await one_file(await form_with_files(request))
        upload = Upload(person, request.arrived, name, content)
        new_id = await request.store.write(accept, request.course, assignment, upload)
    finally:
        sending[person] -= 1
    log.info("uploaded", assignment=assignment.name, submission=new_id, size=len(content))
    version = request.store.read(versions.by_id, assignment, new_id)
    return json_answer(_receipt(request, version, assignment), 201)


async def status(request: SiteRequest) -> Response:
    version, assignment = request.version()
    findings = request.store.read(versions.findings, version.id)
    scores = findings.assessment.scores if findings.assessment else {}
    wait = request.store.read(wait_of, version)
    progress = {
        "build": findings.build_output,
        "parts": scores if wait is None else wait.scores(scores),
        "waiting": None if wait is None else _wait_data(wait),
    }
    return json_answer(_receipt(request, version, assignment) | progress)


def _wait_data(wait: Wait) -> dict[str, object]:
    return {
        "for": wait.kind,
        "place": wait.place,
        "seconds": None if wait.seconds is None else round(wait.seconds),
        "long_build": wait.long_build,
        "verdicts": wait.interim.verdicts,
        "playing": wait.interim.playing,
    }


async def one_file(form: Form) -> NamedFile:
    """What was sent. Several files become one zip file."""
    files = form.files.get("file")
    if not files:
        raise Refusal(400, "There is no file. Send it as the multipart field 'file'.")
    if not any(content for _, content in files):
        raise Refusal(400, "What you sent is empty. Has your editor saved it?")
    if len(files) > 1:
        return await trio.to_thread.run_sync(_zip, files)
    name, content = files[0]
    if "." not in name and content.startswith(b"PK\x03\x04"):
        name += ".zip"
    return _file_name(name), content


async def form_with_files(request: SiteRequest) -> Form:
    most = request.course.limits.upload_size
    too_large = Refusal(413, f"It is larger than {most} MB. Leave out built files and libraries.")
    room = (most + 1) * MEGABYTE  # Also for the headers of its parts.

    async def receive() -> Message:
        nonlocal room
        message = await request.http.receive()
        room -= len(message.get("body", b""))
        if room < 0:
            raise too_large
        return message

    fields: dict[str, str] = {}
    files: dict[str, list[NamedFile]] = {}
    async with Request(request.http.scope, receive).form(
        max_files=MAX_FILES, max_fields=10
    ) as form:
        for field, file in form.multi_items():
            if isinstance(file, UploadFile) and file.filename:
                files.setdefault(field, []).append((file.filename, await file.read()))
            elif isinstance(file, str):
                fields[field] = file.strip()
    if sum(len(content) for named in files.values() for _, content in named) > most * MEGABYTE:
        raise too_large
    return Form(fields, files)


def _receipt(request: SiteRequest, version: Version, assignment: Assignment) -> dict[str, object]:
    arrived = datetime.fromtimestamp(version.arrived, request.course.zone)
    points = version.points
    if points is not None:
        points = version.after_penalty(points)
    return {
        "id": version.id,
        "assignment": version.assignment,
        "status": version.status,
        "digest": version.digest,
        "size": version.size,
        "version": version.number,
        "file": version.file_name,
        "arrived": arrived.isoformat(timespec="milliseconds"),
        "late": version.late,
        "late_penalty": version.penalty,
        "slip_days": version.slip_days,
        "uploaded_by": version.entered_by_name,
        "active": version.active,
        "delay": version.delay,
        "points": points,
        "full_marks": assignment.own_rubric.full_marks,
    }


def _zip(files: Sequence[NamedFile]) -> NamedFile:
    """The names are not checked here. Unpacking refuses unsafe ones, as it does in any archive."""
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in dict(files).items():
            archive.writestr(name, content)
    return "files.zip", packed.getvalue()


def _file_name(written: str) -> str:
    name = PurePosixPath(written.replace("\\", "/")).name
    name = "".join(each if each.isprintable() else "_" for each in name)
    return re.sub(r'[<>:"|?*]', "_", name)[-_LONGEST_NAME:].strip(". ") or "upload"
