"""One call to the platform: only to a configured host, and bounded in time and size.

httpx is imported where it is used, so that a site without a platform never loads it.
"""

import contextlib
import functools
import ssl
from collections.abc import Mapping
from typing import TYPE_CHECKING, NamedTuple, TypeVar

import msgspec
import trio

from gamehall.course.lti_settings import Registration
from gamehall.course.refusal import Refusal
from gamehall.errors import leaves
from gamehall.text import printable

if TYPE_CHECKING:
    import httpx

T = TypeVar("T")

CALL_TIME = 20.0
MAX_ANSWER = 8 * 1024**2  # Bytes. Moodle lists a whole course at once, in some 400 for a member.
_BUSY = (429, 502, 503, 504)
_QUOTED = 200  # Characters of a refusal.


class PlatformFailure(Refusal):
    def __init__(self, text: str, *, answered: int | None = None) -> None:
        super().__init__(502, text)
        self.answered = answered  # The platform's status, if it has sent one.


class PlatformDown(PlatformFailure):
    """Any other call would most likely fail as well."""


class Answer(NamedTuple):
    body: bytes
    next_page: str | None

    def decoded(self, kind: type[T], what: str) -> T:
        try:
            # Without `strict`, a number may also come as text.
            return msgspec.json.decode(self.body, type=kind, strict=False)
        except (msgspec.DecodeError, UnicodeError) as error:
            raise PlatformFailure(f"The platform's answer is no {what}: {error}.") from None


async def call(
    registration: Registration, url: str, headers: Mapping[str, str], body: bytes | None = None
) -> Answer:
    """With a body it is a POST. A redirect is reported, and never followed."""
    transport = await trio.to_thread.run_sync(_new_transport)
    import httpx

    try:
        target = httpx.URL(url)
        require_configured(registration, url)
        host = target.netloc.decode()
        # An answer that is not compressed cannot grow beyond its bound when it is unpacked.
        headers = {"user-agent": "Gamehall", "accept-encoding": "identity", **headers}
        method = "GET" if body is None else "POST"
        with trio.fail_after(CALL_TIME):
            async with (
                httpx.AsyncClient(transport=transport, timeout=None) as client,
                client.stream(method, target, headers=headers, content=body) as response,
            ):
                content = await _read(response)
        _require_success(host, response, content)
        next_page = response.links.get("next", {}).get("url")
        return Answer(content, str(target.join(next_page)) if next_page else None)
    except trio.TooSlowError:
        raise PlatformDown(f"{host} has not answered within {CALL_TIME:g} s.") from None
    except httpx.HTTPError as error:
        reason = printable(_cause_of(error), _QUOTED).rstrip(".")
        raise PlatformDown(f"{host} cannot be reached: {reason}.") from None
    except (httpx.InvalidURL, UnicodeError) as error:
        raise _unusable(error) from None


def _cause_of(error: Exception) -> str:
    """httpx's own error often has no text. The system's lies some steps behind it."""
    cause: BaseException | None = error
    while cause is not None:
        cause = next(leaves(cause))
        if isinstance(cause, ssl.SSLCertVerificationError):
            return f"its certificate is not trusted ({cause.verify_message})"
        if isinstance(cause, OSError) and cause.strerror:
            return cause.strerror
        cause = cause.__cause__ or cause.__context__
    return str(error) or type(error).__name__


def _unusable(error: Exception) -> PlatformFailure:
    reason = printable(str(error), _QUOTED).rstrip(".")
    return PlatformFailure(f"An address of the platform cannot be used: {reason}.")


def _new_transport() -> "httpx.AsyncHTTPTransport":
    """The first one loads modules and certificates, which must not hold up the event loop."""
    import httpx

    return httpx.AsyncHTTPTransport(verify=_trusted_authorities())


@functools.cache
def _trusted_authorities() -> ssl.SSLContext:
    return ssl.create_default_context()


def require_configured(registration: Registration, url: str) -> None:
    """The parser that decides this is the one that makes the call, so the two cannot differ."""
    import httpx

    try:
        target = httpx.URL(url)
        configured = [httpx.URL(each) for each in registration.addresses]
    except (httpx.InvalidURL, UnicodeError) as error:
        raise _unusable(error) from None
    if (target.scheme, target.netloc) not in {(each.scheme, each.netloc) for each in configured}:
        origin = printable(f"{target.scheme}://{target.netloc.decode()}", _QUOTED)
        raise PlatformFailure(
            f"The platform names {origin}, which is not in course.toml, so it was not called. "
            f'If that is your platform, add hosts = ["{origin}"] under [lti].'
        )


async def _read(response: "httpx.Response") -> bytes:
    content = bytearray()
    async with contextlib.aclosing(response.aiter_raw()) as chunks:  # type: ignore[type-var]
        async for chunk in chunks:
            content += chunk
            if len(content) > MAX_ANSWER:
                raise PlatformFailure(f"The platform's answer has over {MAX_ANSWER:,} bytes.")
    return bytes(content)


def _require_success(host: str, response: "httpx.Response", content: bytes) -> None:
    if response.is_success:
        return
    # Moodle gives its reason in the status line, and Canvas and Open edX give theirs as JSON.
    text = f"{host} answered {response.status_code} {response.reason_phrase}".strip()
    if response.is_redirect:
        text += f", and points to {response.headers.get('location', 'nowhere')}"
    elif content.lstrip().startswith(b"{"):
        text += ": " + " ".join(content[: 2 * _QUOTED].decode(errors="replace").split())
    kind = PlatformDown if response.status_code in _BUSY else PlatformFailure
    raise kind(printable(text, 2 * _QUOTED).rstrip(".") + ".", answered=response.status_code)
