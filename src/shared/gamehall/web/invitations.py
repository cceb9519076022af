"""A link that works on other machines, with its QR code."""

from urllib.parse import urlsplit

import segno

from gamehall.net.addresses import is_loopback
from gamehall.web.http import HttpError

_MAX_LINK = 1200  # A room's name of 64 characters can take 768 once it is percent-encoded.


def invitation(link: str, own_url: str) -> dict[str, object]:
    """A lecturer's own page is at `localhost`, which means nothing to a phone."""
    try:
        parts = urlsplit(link)
    except ValueError:
        parts = urlsplit("")
    if not parts.hostname or len(link.encode()) > _MAX_LINK:
        raise HttpError(400, f"link must be an address of up to {_MAX_LINK} bytes")
    if is_loopback(parts.hostname):
        parts = parts._replace(netloc=urlsplit(own_url).netloc)
    rows = segno.make(parts.geturl(), micro=False, mask=0).matrix
    return {
        "link": parts.geturl(),
        "local": is_loopback(parts.hostname or ""),
        "code": ["".join(map(str, row)) for row in rows],
    }
