"""`[lti]` in `course.toml`: how a learning platform has registered the site."""

from collections.abc import Mapping
from typing import NamedTuple
from urllib.parse import urlsplit

from gamehall.documents import require_known
from gamehall.net.addresses import is_loopback
from gamehall.text import printable

_IDS = ("issuer", "client_id", "deployment_id")
_ADDRESSES = ("auth_url", "token_url", "jwks_url")


class Registration(NamedTuple):
    issuer: str
    client_id: str
    deployment_id: str
    auth_url: str
    token_url: str
    jwks_url: str
    hosts: tuple[str, ...]  # Further addresses at which the platform has its services.

    @property
    def addresses(self) -> tuple[str, ...]:
        """The site calls no host but those of these."""
        return (self.auth_url, self.token_url, self.jwks_url, *self.hosts)


def registration_of(table: Mapping[str, object]) -> Registration:
    """Raises ValueError."""
    try:
        require_known(dict(table), Registration._fields)
        issuer, client_id, deployment_id = (_text(key, table.get(key)) for key in _IDS)
        auth_url, token_url, jwks_url = (
            _address(key, _text(key, table.get(key))) for key in _ADDRESSES
        )
        hosts = _hosts(table.get("hosts", []))
    except ValueError as error:
        raise ValueError(f"[lti]: {error}") from None
    return Registration(issuer, client_id, deployment_id, auth_url, token_url, jwks_url, hosts)


def _text(key: str, value: object) -> str:
    """Moodle's deployment and Canvas's client id are numbers, which people type without quotes."""
    if value is not None and type(value) not in (str, int):
        raise ValueError(f"'{key}' must be text in quotes.")
    text = "" if value is None else str(value).strip()
    if not text:
        raise ValueError(f"'{key}' is missing. The site's page /lti says where to find it.")
    if not text.isprintable():
        raise ValueError(f"'{key}' has an invisible character: {printable(text)}")
    return text


def _hosts(written: object) -> tuple[str, ...]:
    names = [_text("hosts", each) for each in (written if isinstance(written, list) else [written])]
    return tuple(_address("hosts", name if "://" in name else f"https://{name}") for name in names)


def _address(key: str, text: str) -> str:
    problem = f"'{key}' must be an address that begins with https://, and not '{text}'."
    try:
        parts = urlsplit(text)
        has_host = parts.hostname is not None and parts.port != 0 and " " not in text
    except ValueError:
        raise ValueError(problem) from None
    # Without TLS, whoever is on the way could hand us keys of her own and sign in as anybody.
    is_local = parts.scheme == "http" and is_loopback(parts.hostname or "")
    if not has_host or not (parts.scheme == "https" or is_local):
        raise ValueError(problem)
    return text
