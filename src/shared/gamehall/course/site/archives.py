"""Sending many files as one zip file, in memory that does not grow with them."""

import contextlib
import stat
import tempfile
import time
import zipfile
from collections.abc import Iterable, Iterator
from typing import IO

import trio
from starlette.responses import Response, StreamingResponse

from gamehall.course.refusal import Refusal
from gamehall.course.site.requests import SiteRequest, attachment
from gamehall.submissions.files import File, Unusable

_CHUNK = 256 * 1024


async def zip_attachment(request: SiteRequest, name: str, files: Iterable[File]) -> Response:
    """It is made whole before it is sent, so that a failure is a message and no broken file."""
    try:
        packed = await trio.to_thread.run_sync(
            _packed, files, limiter=request.site.opening_archives
        )
    except Unusable as error:
        raise Refusal(503, str(error)) from None
    headers = dict(attachment(name, b"").headers) | {"content-length": str(packed.tell())}
    return StreamingResponse(_chunks(packed), headers=headers)


def _packed(files: Iterable[File]) -> IO[bytes]:
    with contextlib.ExitStack() as stack:
        packed = stack.enter_context(tempfile.TemporaryFile(prefix="gamehall-"))
        with zipfile.ZipFile(packed, "w") as archive:
            for file in files:
                # A name on disk or in an upload may have bytes that are no text.
                name = str(file.path).encode(errors="replace").decode()
                entry = zipfile.ZipInfo(name, time.localtime()[:6])
                entry.compress_type, entry.file_size = zipfile.ZIP_DEFLATED, file.size
                entry.external_attr = (stat.S_IFREG | (0o755 if file.executable else 0o644)) << 16
                with archive.open(entry, "w") as member:
                    member.writelines(file.chunks())
        stack.pop_all()
    return packed


def _chunks(packed: IO[bytes]) -> Iterator[bytes]:
    with packed:
        packed.seek(0)
        while chunk := packed.read(_CHUNK):
            yield chunk
