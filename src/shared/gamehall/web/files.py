"""The page's files. They are read once at the start, so no request ever names a path on disk."""

import base64
import hashlib
import json
import string
from collections.abc import Iterable, Mapping
from pathlib import Path

from gamehall.web.http import POLICY, Response

STATIC = Path(__file__).parent / "static"
_TYPES = {
    ".html": "text/html; charset=utf-8",
    ".css": "text/css; charset=utf-8",
    ".js": "text/javascript; charset=utf-8",
    ".svg": "image/svg+xml",
}


def load_files(sections: Mapping[str, Path], *, play: bool) -> dict[tuple[str, ...], Response]:
    """By the segments of their address. `sections` gives each one's folder."""
    folders = {"shared": STATIC, **sections}
    files: dict[tuple[str, ...], Response] = {
        ("static", name, path.name): _response(path.read_bytes(), path.suffix)
        for name, folder in folders.items()
        for path in folder.iterdir()
        if path.suffix in _TYPES and path.suffix != ".html"
    }
    imports = json.dumps({"imports": {f"{name}/": f"./static/{name}/" for name in folders}})
    styles = "".join(f'<link rel="stylesheet" href="static/{name}/page.css">' for name in sections)
    template = string.Template((STATIC / "index.html").read_text(encoding="utf-8"))
    index = template.substitute(
        sections=" ".join(sections), styles=styles, imports=imports, play="on" * play
    )
    # Browsers take an import map only inline, so the policy names this one by its hash.
    digest = base64.b64encode(hashlib.sha256(imports.encode()).digest()).decode()
    policy = POLICY.replace("script-src", f"script-src 'sha256-{digest}'")
    files["",] = _response(index.encode(), ".html", {"Content-Security-Policy": policy})
    return files


def embedded_imports(sections: Mapping[str, Path], modules: Iterable[str]) -> dict[str, str]:
    """Entries for an import map that hold `modules` whole. A page on disk may not fetch any."""
    folders, imports = {"shared": STATIC, **sections}, {}
    for module in modules:
        section, name = module.split("/")
        source = base64.b64encode((folders[section] / name).read_bytes()).decode()
        imports[module] = f"data:text/javascript;base64,{source}"
    return imports


def _response(body: bytes, suffix: str, more: Mapping[str, str] = {}) -> Response:
    headers = {"ETag": f'"{hashlib.sha256(body).hexdigest()[:20]}"', "Cache-Control": "no-cache"}
    return Response(body, _TYPES[suffix], headers={**headers, **more})
