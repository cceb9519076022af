"""Which web pages may read from this server."""

from collections.abc import Iterable
from urllib.parse import urlsplit

from gamehall.errors import GamehallError
from gamehall.text import printable
from gamehall.web.http import HttpError, Request

_USUAL_PORTS = {"http": 80, "https": 443}
Origin = tuple[str, str, int]


class Origins:
    def __init__(self, allowed: Iterable[str]) -> None:
        self._anyone = "*" in allowed
        self._allowed = {_require_origin(text) for text in allowed if text != "*"}

    def admit(self, request: Request) -> dict[str, str]:
        """The headers with which the page that asks may read the answer. Raises `HttpError`."""
        if (text := request.headers.get("origin")) is None:
            return {}
        origin = _parse(text)
        if origin and origin == _parse(f"{origin[0]}://{request.headers.get('host', '')}"):
            return {}
        if self._anyone or origin in self._allowed:
            return {"Access-Control-Allow-Origin": "*" if self._anyone else text, "Vary": "Origin"}
        raise HttpError(403, "pages of this origin may not read here: see --allow-origin")


def _parse(text: str) -> Origin | None:
    try:
        url = urlsplit(text)
        if url.hostname and url.scheme in _USUAL_PORTS and url.username is None:
            return url.scheme, url.hostname, url.port or _USUAL_PORTS[url.scheme]
    except ValueError:
        pass
    return None


def _require_origin(text: str) -> Origin:
    if (origin := _parse(text)) is None:
        raise GamehallError(
            f"--allow-origin {printable(text)} is not an origin. "
            "Write it like https://example.org or http://localhost:5173."
        )
    return origin
