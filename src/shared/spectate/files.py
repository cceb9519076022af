"""The page's files. They are read once at the start, so no request ever names a path on disk."""

import hashlib
import string
from collections.abc import Sequence
from pathlib import Path

from shared.spectate.http import Response
from shared.spectate.section import Section

STATIC = Path(__file__).parent / "static"
_TYPES = {
    ".html": "text/html; charset=utf-8",
    ".css": "text/css; charset=utf-8",
    ".js": "text/javascript; charset=utf-8",
    ".svg": "image/svg+xml",
}


def load_files(sections: Sequence[Section]) -> dict[tuple[str, ...], Response]:
    """By the segments of their address."""
    folders = {"shared": STATIC} | {section.name: section.static for section in sections}
    files: dict[tuple[str, ...], Response] = {
        ("static", name, path.name): _response(path.read_bytes(), path.suffix)
        for name, folder in folders.items()
        for path in folder.iterdir()
        if path.suffix in _TYPES and path.suffix != ".html"
    }
    files["",] = _response(_index([section.name for section in sections]), ".html")
    return files


def _index(names: list[str]) -> bytes:
    template = string.Template((STATIC / "index.html").read_text(encoding="utf-8"))
    styles = "".join(f'<link rel="stylesheet" href="static/{name}/page.css">' for name in names)
    return template.substitute(sections=" ".join(names), styles=styles).encode()


def _response(body: bytes, suffix: str) -> Response:
    tag = f'"{hashlib.sha256(body).hexdigest()[:20]}"'
    return Response(body, _TYPES[suffix], headers={"ETag": tag, "Cache-Control": "no-cache"})
