"""One websocket: a spectator's, or that of a player in a browser.

trio-websocket does the handshake, the pings and the closing. Events bypass it: their frames are
built once for everyone and go straight to the socket. The two cannot interleave, because
`Connection.send` takes a whole frame at once.
"""

import contextlib
import re
from collections import deque
from collections.abc import Callable, Iterator

import trio
import trio_websocket
from wsproto.frame_protocol import CloseReason
from wsproto.utilities import ProtocolError

from gamehall.net.connection import Connection
from gamehall.web.http import HttpError, Request
from gamehall.web.section import Subscription
from gamehall.web.settings import WebSettings

MAX_MESSAGE = 4096  # What a spectator sends is thrown away.
INPUT_RATE = 16 * 1024  # Bytes a second, so that a flood of frames takes no time from games.
# A phone that sleeps or loses its network closes nothing, so only its silence tells.
_PROBE_GAP, _PROBE_TIME = 2.0, 3.0
_KEY = re.compile(r"[A-Za-z0-9+/]{22}==")


def handshake(request: Request) -> bytes:
    """`request` cut down to what trio-websocket needs. It hangs or raises on bad headers."""
    headers = request.headers
    if request.method != "GET" or headers.get("upgrade", "").lower() != "websocket":
        raise HttpError(426, "this address is a websocket", {"Upgrade": "websocket"})
    if headers.get("sec-websocket-version") != "13":
        raise HttpError(426, "the websocket version must be 13", {"Sec-WebSocket-Version": "13"})
    if not _KEY.fullmatch(key := headers.get("sec-websocket-key", "")):
        raise HttpError(400, "Sec-WebSocket-Key must be 16 bytes in base64")
    return (
        "GET / HTTP/1.1\r\nHost: localhost\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n"
        f"Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: {key}\r\n\r\n"
    ).encode()


class _Stream(trio.abc.Stream):
    """A `Connection` as trio-websocket wants it, beginning with bytes that were read before."""

    def __init__(self, connection: Connection, replay: bytes, on_close: Callable[[], None]) -> None:
        self._connection = connection
        self._replay = replay
        self._on_close = on_close
        self._next_read = 0.0

    async def send_all(self, data: bytes | bytearray | memoryview) -> None:
        self._connection.send(bytes(data))
        await trio.lowlevel.checkpoint()

    async def wait_send_all_might_not_block(self) -> None:
        await trio.lowlevel.checkpoint()

    async def receive_some(self, max_bytes: int | None = None) -> bytes:
        if self._replay:
            data, self._replay = self._replay, b""
            return data
        await trio.sleep_until(self._next_read)
        data = await self._connection.read()
        self._next_read = trio.current_time() + len(data) / INPUT_RATE
        return data

    async def aclose(self) -> None:
        self._on_close()
        await trio.lowlevel.checkpoint()


class Spectator:
    def __init__(
        self, connection: Connection, settings: WebSettings, on_drop: Callable[[str], None]
    ) -> None:
        self._connection = connection
        self._settings = settings
        self._on_drop = on_drop
        self._socket: trio_websocket.WebSocketConnection | None = None
        self._queue: deque[bytes] = deque()  # Shared with other spectators, not copied.
        self._queued = 0
        self._work = trio.Event()
        self._farewell: tuple[int, str] | None = None
        self._scope = trio.CancelScope()

    @property
    def close_code(self) -> int | None:
        closed = self._socket and self._socket.closed
        return closed.code if closed else None

    def deliver(self, frame: bytes) -> None:
        if self._farewell or self._socket is None or self._socket.closed:
            return
        if not self._queue and not self._connection.backlog:
            self._connection.send(frame)
        elif self._queued + len(frame) > self._settings.spectator_queue:
            self._drop("too slow", f"over {self._settings.spectator_queue} bytes behind")
        else:
            self._queue.append(frame)
            self._queued += len(frame)
            self._work.set()

    def dismiss(self, reason: str, code: int = CloseReason.NORMAL_CLOSURE) -> None:
        """Close after what is queued. The peer has the time of a ping to read up to that."""
        if self._farewell is None:
            self._farewell = code, reason
            self._scope.relative_deadline = self._settings.ping_time
            self._work.set()

    def _drop(self, reason: str, detail: str) -> None:
        if self._farewell is None:
            self._queue.clear()
            self._on_drop(reason)
            self.dismiss(f"{reason}: {detail}", CloseReason.POLICY_VIOLATION)

    async def follow(self, subscription: Subscription, opening: bytes) -> None:
        """Serve until either side closes. `opening` is the `handshake`."""

        @contextlib.contextmanager
        def watching() -> Iterator[None]:
            subscription.feed.join(subscription.key, self, subscription.snapshot())
            try:
                if (ending := subscription.ending()) is not None:
                    self.dismiss(ending)
                yield
            finally:
                subscription.feed.leave(subscription.key, self)

        await self.attend(opening, watching, lambda message: None, MAX_MESSAGE)

    async def attend(
        self,
        opening: bytes,
        while_open: Callable[[], contextlib.AbstractContextManager[None]],
        hear: Callable[[str | bytes], None],
        max_message: int,
        on_probe: Callable[[bool], None] | None = None,
    ) -> None:
        """`on_probe` is told every few seconds whether the peer has answered a ping."""
        stream = _Stream(self._connection, opening, self._scope.cancel)
        try:
            with self._scope:
                async with trio.open_nursery() as nursery:
                    request = await trio_websocket.wrap_server_stream(
                        nursery, stream, max_message_size=max_message
                    )
                    socket = self._socket = await request.accept()
                    with while_open():
                        nursery.start_soon(self._listen, socket, hear)
                        nursery.start_soon(self._ping, socket)
                        if on_probe is not None:
                            nursery.start_soon(self._probe, socket, on_probe)
                        await self._send_queued(socket)
                    self._scope.cancel()
        except* (trio_websocket.ConnectionClosed, ProtocolError):
            pass  # The second is how wsproto refuses to answer a ping that crossed our close.

    async def _send_queued(self, socket: trio_websocket.WebSocketConnection) -> None:
        while self._queue or self._farewell is None:
            if not self._queue:
                await self._work.wait()
                self._work = trio.Event()
            await self._connection.flushed()
            if self._queue and not socket.closed:
                self._queued -= len(self._queue[0])
                self._connection.send(self._queue.popleft())
            await trio.lowlevel.checkpoint()
        await socket.aclose(*self._farewell)

    async def _listen(
        self, socket: trio_websocket.WebSocketConnection, hear: Callable[[str | bytes], None]
    ) -> None:
        try:
            while True:
                hear(await socket.get_message())
        except trio_websocket.ConnectionClosed:
            if self._farewell is None:
                raise

    async def _probe(
        self, socket: trio_websocket.WebSocketConnection, on_probe: Callable[[bool], None]
    ) -> None:
        await trio.sleep(_PROBE_GAP)
        while self._farewell is None:
            with trio.move_on_after(_PROBE_TIME) as waiting:
                await socket.ping()
            on_probe(not waiting.cancelled_caught)
            await trio.sleep(_PROBE_GAP)

    async def _ping(self, socket: trio_websocket.WebSocketConnection) -> None:
        patience = self._settings.ping_time
        await trio.sleep(patience)
        while self._farewell is None:
            with trio.move_on_after(patience) as waiting:
                await socket.ping()
            if waiting.cancelled_caught:
                self._drop("silent", f"no answer to a ping in {patience:g} s")
            await trio.sleep_until(waiting.deadline)
