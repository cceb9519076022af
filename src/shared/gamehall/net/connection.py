"""One client's socket.

Sending never waits and never raises: bytes go straight to the socket, what does not fit goes to
a bounded outbox, and a client that lets the outbox overflow is dropped. Every way of losing the
peer reads as the end of input. One task at a time may wait to read.
"""

import contextlib
import errno
import socket
from collections.abc import Callable

import trio
from trio.lowlevel import notify_closing, wait_readable, wait_writable

from gamehall import system
from gamehall.net.poller import Poller, poller_of

READ_SIZE = 4096
MAX_OUTBOX = 256 * 1024
LINGER = 1.0  # Seconds that a parting client gets to read our last words.
_RESET_WAITS = (0, 0.002, 0.02, 0.2)  # A round trip, on one machine or across the world.


def _may_pass(error: OSError) -> bool:
    """macOS also refuses a write while the whole machine is short of buffers."""
    return isinstance(error, BlockingIOError) or error.errno == errno.ENOBUFS


def _stop() -> None:
    """A step that ends its loop."""


class Connection:
    __slots__ = (
        "_flushed",
        "_max_outbox",
        "_nursery",
        "_on_close",
        "_outbox",
        "_socket",
        "_writable",
        "address",
        "arrival",
        "closed",
        "descriptor",
        "on_send",
        "poller",
    )

    def __init__(
        self,
        sock: socket.socket,
        nursery: trio.Nursery,
        *,
        address: str = "",
        max_outbox: int = MAX_OUTBOX,
        poller: Poller | None = None,
        on_close: "Callable[[Connection, str | None], None] | None" = None,
    ) -> None:
        """Take over `sock`. `nursery` hosts the task that empties the outbox, if one is needed."""
        sock.setblocking(False)
        with contextlib.suppress(OSError):  # Not TCP, or reset already.
            sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            sock.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
        self._socket = sock
        self._nursery = nursery
        self._max_outbox = max_outbox
        self._on_close = on_close
        self._outbox: bytearray | None = None
        self._flushed: trio.Event | None = None
        self._writable = True
        self.poller = poller
        self.descriptor = sock.fileno()
        self.address = address
        self.arrival = 0.0  # Wall-clock time of the bytes that `read_stamped` last returned.
        self.closed = False
        self.on_send: Callable[[bytes], None] | None = None

    @property
    def backlog(self) -> int:
        """Bytes that the socket has not taken yet."""
        return len(self._outbox or b"")

    def send(self, data: bytes) -> None:
        if self.on_send is not None:
            self.on_send(data)
        if self._outbox is not None:
            self._queue(data)
        elif self._writable:
            try:
                sent = self._socket.send(data)
            except OSError as error:
                if not _may_pass(error):
                    # What the peer wrote before it went can still be read.
                    self._writable = False
                    return
                sent = 0
            if sent < len(data):
                self._queue(data[sent:])

    def _queue(self, data: bytes) -> None:
        if self.backlog + len(data) > self._max_outbox:
            self.close(dropped_for="not reading")
        elif self._outbox is None:
            self._outbox, self._flushed = bytearray(data), trio.Event()
            self._nursery.start_soon(self._flush, self._outbox, self._flushed)
        else:
            self._outbox += data

    async def _flush(self, outbox: bytearray, flushed: trio.Event) -> None:
        try:
            while outbox and self._writable:
                await wait_writable(self._socket)
                try:
                    del outbox[: self._socket.send(outbox)]
                except OSError as error:
                    self._writable &= _may_pass(error)
        except (OSError, trio.ClosedResourceError):
            self._writable = False
        finally:
            self._outbox = self._flushed = None
            flushed.set()

    async def flushed(self) -> None:
        """Wait until the outbox is empty or the peer is lost. The caller bounds the wait."""
        if self._flushed is not None:
            await self._flushed.wait()

    async def readable(self) -> None:
        """Wait until a read is worth trying."""
        if (poller := poller_of(self)) is not None:
            await poller.run_steps(self, _stop)
        elif self.closed:
            await trio.lowlevel.checkpoint()
        else:
            with contextlib.suppress(trio.ClosedResourceError):
                await wait_readable(self._socket)

    def read_now(self) -> bytes | None:
        """What has arrived: `None` for nothing yet, `b""` at the end of input."""
        try:
            return self._socket.recv(READ_SIZE)
        except BlockingIOError:
            return None
        except OSError:
            return b""

    def segments_received(self) -> int:
        return 0 if self.closed else system.segments_received(self.descriptor)

    def stamp_arrivals(self) -> None:
        system.stamp_arrivals(self._socket)

    def read_stamped(self) -> bytes | None:
        """Like `read_now`, and set `arrival`."""
        try:
            data, self.arrival = system.receive_stamped(self._socket, READ_SIZE)
        except BlockingIOError:
            return None
        except OSError:
            return b""
        return data

    async def read(self) -> bytes:
        """The next bytes, or `b""` at the end of input."""
        while True:
            await self.readable()
            if (data := self.read_now()) is not None:
                return data

    async def has_gone(self) -> bool:
        """Whether nobody is left to read an answer.

        The end of input does not tell, since a client may close only its sending half. Data makes
        a closed peer reset the connection, and urgent data is not seen by one that still reads.
        """
        try:
            if self._socket.recv(1, socket.MSG_PEEK):
                return False
            self._socket.send(b"\n", socket.MSG_OOB)
        except OSError as error:
            return not isinstance(error, BlockingIOError)
        with contextlib.suppress(OSError):
            for pause in _RESET_WAITS:
                await trio.sleep(pause)
                if self._socket.getsockopt(socket.SOL_SOCKET, socket.SO_ERROR):
                    return True
        return self.closed

    async def finish(self) -> None:
        """Close without a reset, which could destroy what the peer has not read yet."""
        try:
            with trio.move_on_after(LINGER):
                await self.flushed()
                self.stop_writing()
                while await self.read():
                    pass
        finally:
            self.close()

    def stop_writing(self) -> None:
        """Let the peer read to the end of its input. The outbox must be empty."""
        self._writable = False
        with contextlib.suppress(OSError):
            self._socket.shutdown(socket.SHUT_WR)

    def close(self, *, dropped_for: str | None = None) -> None:
        """Close at once. A reason is logged and counted, so it must come from a fixed set."""
        if self.closed:
            return
        self.closed, self._writable = True, False
        if self.poller is not None:
            self.poller.forget(self.descriptor)
        if poller_of(self) is None or self._outbox is not None:
            notify_closing(self._socket)
        self.poller = None
        self._socket.close()
        if self._on_close is not None:
            self._on_close(self, dropped_for)
