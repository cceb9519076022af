"""HTTP/1.1 requests and responses over one connection. Only GET and HEAD, so never a body."""

import urllib.parse
from collections.abc import Mapping
from dataclasses import dataclass, field
from http import HTTPStatus

import h11
import msgspec
import trio

from gamehall.net.connection import Connection
from gamehall.text import printable

MAX_HEAD = 32 * 1024  # Cookies that other programs set for localhost come along too.
MAX_NUMBER = 2**63 - 1  # What SQLite can hold.
PAGE_SIZE = 50
MAX_PAGE_SIZE = 200
_CHUNK = 64 * 1024

POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'"
)
_ALWAYS = {
    "Content-Security-Policy": POLICY,
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


@dataclass(frozen=True, slots=True)
class Response:
    body: bytes
    content_type: str = "application/json"
    status: int = 200
    headers: Mapping[str, str] = field(default_factory=dict)


def json_response(value: object, status: int = 200) -> Response:
    return Response(msgspec.json.encode(value), status=status)


class HttpError(Exception):
    """Refuses a request. The reason reaches the client."""

    def __init__(self, status: int, reason: str, headers: Mapping[str, str] = {}) -> None:
        super().__init__(reason)
        body = msgspec.json.encode({"error": printable(reason, 300)})
        self.response = Response(body, status=status, headers=headers)


@dataclass(frozen=True, slots=True)
class Request:
    method: str
    segments: tuple[str, ...]  # Of the path, each decoded: one may hold a slash.
    query: Mapping[str, str]
    headers: Mapping[str, str]  # With names in lower case.
    address: str = ""

    def number(self, name: str, default: int, *, most: int = MAX_NUMBER) -> int:
        if name not in self.query:
            return default
        number = whole_number(self.query[name])
        if number is None or number > most:
            raise HttpError(400, f"{name} must be a whole number from 1 to {most}")
        return number

    @property
    def limit(self) -> int:
        return self.number("limit", PAGE_SIZE, most=MAX_PAGE_SIZE)


def whole_number(text: str) -> int | None:
    """`text` as an id or a count, if it is one."""
    if text.isascii() and text.isdigit() and len(text) < 20 and 0 < int(text) <= MAX_NUMBER:
        return int(text)
    return None


class HttpPeer:
    """The client at the other end, one request after another."""

    def __init__(self, connection: Connection, timeout: float) -> None:
        self.connection = connection
        self._timeout = timeout
        self._state = h11.Connection(h11.SERVER, max_incomplete_event_size=MAX_HEAD)
        self._head_only = False

    @property
    def unread(self) -> bytes:
        return self._state.trailing_data[0]

    async def next_request(self) -> Request | None:
        """`None` when the client has closed, or stays silent. Raises `HttpError`."""
        self._head_only = False
        with trio.move_on_after(self._timeout):
            try:
                return await self._read_request()
            except h11.RemoteProtocolError as error:
                if error.error_status_hint == 431:
                    raise HttpError(431, f"a request may have {MAX_HEAD} bytes") from None
                raise HttpError(
                    400, "this is not an HTTP request; games have another port"
                ) from None
        if self.unread:
            raise HttpError(408, f"the request did not arrive within {self._timeout:g} s")
        return None

    async def _read_request(self) -> Request | None:
        await trio.lowlevel.checkpoint()  # Pipelined requests never wait for the socket.
        received = len(self.unread)
        while (head := self._state.next_event()) is h11.NEED_DATA:
            self._state.receive_data(data := await self.connection.read())
            received += len(data)
        if received - len(self.unread) > MAX_HEAD:  # h11 limits only what is incomplete.
            raise h11.RemoteProtocolError("too long", error_status_hint=431)
        if not isinstance(head, h11.Request):
            return None
        self._head_only = head.method == b"HEAD"
        request = _parse(head, self.connection.address)
        self._state.next_event()  # Its end, since it has no body.
        return request

    async def respond(self, response: Response, headers: Mapping[str, str] = {}) -> bool:
        """False if the connection cannot take another request."""
        fields = {**_ALWAYS, "Content-Type": response.content_type, **response.headers, **headers}
        fields["Content-Length"] = str(len(response.body))
        if self._state.their_state is not h11.DONE:
            fields["Connection"] = "close"
        reason = HTTPStatus(response.status).phrase
        head = h11.Response(status_code=response.status, reason=reason, headers=[*fields.items()])
        data = self._state.send(head)
        if not self._head_only and response.status != 304:
            data += self._state.send(h11.Data(data=response.body))
        self._state.send(h11.EndOfMessage())
        await self._send(data)
        if self.connection.closed or set(self._state.states.values()) != {h11.DONE}:
            return False
        self._state.start_next_cycle()
        return True

    async def _send(self, data: bytes) -> None:
        for start in range(0, len(data), _CHUNK):
            self.connection.send(data[start : start + _CHUNK])
            with trio.move_on_after(self._timeout):
                await self.connection.flushed()
            if self.connection.backlog:
                self.connection.close(dropped_for="not reading")
                return


def refusal(reason: str) -> bytes:
    """The answer to a connection for which there is no room."""
    body = msgspec.json.encode({"error": reason})
    return (
        b"HTTP/1.1 503 Service Unavailable\r\nContent-Type: application/json\r\n"
        b"Connection: close\r\nContent-Length: %d\r\n\r\n%b" % (len(body), body)
    )


def _parse(head: h11.Request, address: str) -> Request:
    headers = {name.decode(): value.decode("latin-1") for name, value in head.headers}
    if head.method not in (b"GET", b"HEAD"):
        raise HttpError(405, "spectators can only read: use GET", {"Allow": "GET, HEAD"})
    if "transfer-encoding" in headers or int(headers.get("content-length", 0)):
        raise HttpError(413, "a request may not have a body")
    try:
        target = head.target.decode()
        if not target.startswith("/"):  # The absolute form, as a proxy may send it.
            target = urllib.parse.urlsplit(target)._replace(scheme="", netloc="").geturl()
        path, _, query = target.partition("?")
        segments = [urllib.parse.unquote(part, errors="strict") for part in path.split("/")[1:]]
        pairs = urllib.parse.parse_qsl(
            query, keep_blank_values=True, errors="strict", max_num_fields=32
        )
    except ValueError:
        raise HttpError(400, "the address is not percent-encoded UTF-8, or is too long") from None
    # A blank value counts as none, but a blank search still asks for the order of a search.
    values = {name: value for name, value in pairs if value or name == "search"}
    return Request(head.method.decode(), tuple(segments), values, headers, address)
