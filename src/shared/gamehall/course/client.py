"""A student's side of the API. It needs nothing of the `course` extra."""

import http.client
import io
import json
import re
import secrets
import urllib.error
import urllib.request
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import quote

from gamehall.errors import GamehallError, os_reason
from gamehall.submissions.files import LITTER
from gamehall.text import printable

MAX_BYTES = 500 * 1024**2  # No course takes more.
_LEFT_OUT = {*LITTER, ".venv", "venv", ".idea", ".vs"}
_PATIENCE = 120


class NoAnswer(GamehallError):
    """The site is not there, which may only be a restart."""


class CourseClient:
    def __init__(self, link: str) -> None:
        if not (found := re.fullmatch(r"(https?://[^/\s]+)/sign-in/([0-9a-z]+)/?", link)):
            raise GamehallError("That is no personal link. It looks like https://HOST/sign-in/...")
        self.url, self._token = found.groups()

    def submit(self, assignment: str, name: str, content: bytes) -> Any:
        boundary, name = secrets.token_hex(16), re.sub(r'["\\\r\n]', "_", name)
        head = f'--{boundary}\r\nContent-Disposition: form-data; name="file"; filename="{name}"'
        body = b"\r\n".join(
            [head.encode(errors="replace"), b"", content, f"--{boundary}--\r\n".encode()]
        )
        kind = {"Content-Type": f"multipart/form-data; boundary={boundary}"}
        return self._ask(f"assignments/{quote(assignment, '')}/submissions", body, kind)

    def status(self, submission: int) -> Any:
        return self._ask(f"submissions/{submission}", None, {})

    def _ask(self, path: str, body: bytes | None, headers: dict[str, str]) -> Any:
        request = urllib.request.Request(f"{self.url}/api/{path}", body, headers)
        request.add_unredirected_header("Authorization", f"Bearer {self._token}")
        try:
            try:
                with urllib.request.urlopen(request, timeout=_PATIENCE) as answer:
                    return json.load(answer)
            except urllib.error.HTTPError as refusal:
                with refusal:
                    is_ours = refusal.headers.get_content_type() == "application/json"
                    text = json.load(refusal)["error"] if is_ours else f"{self.url}: {refusal}."
                if body is not None:
                    text = f"Not taken. {text}"
                # While the site is down, a proxy answers in its place.
                kind = GamehallError if is_ours else NoAnswer
                raise kind(printable(text)) from None
        except (OSError, ValueError, http.client.HTTPException) as error:
            reason = printable(str(getattr(error, "reason", error)))
            text = f"{self.url} does not answer as a course: {reason}."
            if body is not None:
                text += " Without a receipt, take it as not handed in."
            raise NoAnswer(text) from None


def packed(path: Path) -> tuple[str, bytes]:
    """A file as it is, and a folder as a zip file."""
    try:
        files = list(_files_in(path)) if path.is_dir() else [path]
        if sum(file.stat().st_size for file in files) > MAX_BYTES:
            raise GamehallError(f"{path} has more than 500 MB. Is it the right folder?")
        if not files:
            raise GamehallError(f"{path} has no files.")
        if not path.is_dir():
            return path.name, path.read_bytes()
        content = io.BytesIO()
        with zipfile.ZipFile(
            content, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False
        ) as archive:
            for file in files:
                archive.write(file, file.relative_to(path))
    except OSError as error:
        raise GamehallError(f"Cannot read {error.filename}: {os_reason(error)}.") from None
    except UnicodeError:
        raise GamehallError(f"A name in {path} is not UTF-8. Rename that file.") from None
    return f"{path.resolve().name}.zip", content.getvalue()


def _files_in(folder: Path) -> Iterator[Path]:
    for path in sorted(each for each in folder.iterdir() if each.name not in _LEFT_OUT):
        if path.is_file():
            yield path
        elif path.is_dir() and not path.is_symlink():
            yield from _files_in(path)
