"""Serving a course: the site on its port, and its worker beside it."""

import contextlib
import logging
import socket
import ssl
import subprocess
import sys
import time
from collections import Counter
from collections.abc import AsyncIterator
from typing import Any, cast

import msgspec
import structlog
import trio
from hypercorn import Config
from hypercorn.app_wrappers import ASGIWrapper
from hypercorn.trio.tcp_server import TCPServer
from hypercorn.trio.worker_context import WorkerContext
from msgspec.structs import replace
from starlette.types import Receive, Scope, Send

from gamehall import system
from gamehall.course import starting, store
from gamehall.course.reloading import Reloader, require_launchers
from gamehall.course.settings import Course
from gamehall.course.site.app import make_app
from gamehall.course.site.requests import Site
from gamehall.course.worker import Instructions
from gamehall.errors import GamehallError
from gamehall.lifecycle import contained
from gamehall.net.addresses import is_loopback
from gamehall.net.listener import Listener
from gamehall.storage.files import open_for_writing

log = structlog.get_logger()

MAX_CONNECTIONS = 8000
MAX_PER_ADDRESS = 2000  # A whole campus may have one address, and a browser makes six.
_CONNECTION_TIME = 3600.0
_FIRST_PAUSE = 1.0  # Before a worker that has ended is started again. It doubles each time.
_LONGEST_PAUSE = 30.0
_STOP_TIME = 10.0
_UNREAD_TIME = 60  # For a client to take any of what is sent to it.


class Server:
    """Hypercorn speaks HTTP on each connection. Accepting is ours, for its bounds and boundary."""

    def __init__(self, site: Site, listener: Listener, tls: ssl.SSLContext | None) -> None:
        self.site, self.listener, self._tls = site, listener, tls
        self.routes = make_app(site)  # Made anew when the settings change.
        self._app, self._context = ASGIWrapper(cast(Any, self._answer)), WorkerContext(None)
        self._config = Config()
        self._config.include_server_header = False
        self._config.errorlog = logging.getLogger("hypercorn")
        self._open = Counter[str]()
        self._most = system.raise_descriptor_limit(2 * MAX_CONNECTIONS) // 2

    async def _answer(self, scope: Scope, receive: Receive, send: Send) -> None:
        await self.routes(scope, receive, send)

    async def run(self) -> None:
        def take(sock: socket.socket, address: str) -> None:
            crowded = self._open[address] >= MAX_PER_ADDRESS and not is_loopback(address)
            if crowded or self._open.total() >= self._most:
                sock.close()
                return
            self._open[address] += 1
            nursery.start_soon(self._serve, sock, address)

        async with trio.open_nursery() as nursery:
            await self.listener.accept_all(take)

    async def drain(self) -> None:
        self.listener.close()
        await self._context.terminated.set()
        while self._open:  # noqa: ASYNC110 - only once, at the end.
            await trio.sleep(0.05)

    async def _serve(self, sock: socket.socket, address: str) -> None:
        with (
            contained("connection", address=address),
            contextlib.suppress(OSError, trio.BrokenResourceError),
            trio.socket.from_stdlib_socket(sock) as own,
            trio.move_on_after(_CONNECTION_TIME),
        ):
            stream: Any = trio.SocketStream(own)
            if sys.platform == "linux":  # Hypercorn's sending cannot be cancelled.
                own.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, _UNREAD_TIME * 1000)
            if self._tls is not None:
                stream = trio.SSLStream(stream, self._tls, server_side=True, https_compatible=True)
            state: Any = {}
            await TCPServer(self._app, self._config, self._context, state, stream).run()
        self._open[address] -= 1
        if not self._open[address]:
            del self._open[address]


@contextlib.asynccontextmanager
async def open_course(
    course: Course, instructions: Instructions, host: str, port: int, tls: ssl.SSLContext | None
) -> AsyncIterator[Server]:
    await require_launchers(course)
    if instructions.sandbox == "none":
        log.warning("no sandbox", hint="Students' programs can read and change the whole course.")
    if tls is None and not is_loopback(host):
        log.warning("no TLS", hint="Links and work cross the network unprotected. See --tls-cert.")
    with (
        open_for_writing(str(course.folder / store.FILE), store.SCHEMA),
        store.open_store(course.folder) as opened,
        Listener(host, port) as listener,
    ):
        site = Site(course, opened, await _prepare(opened, course))
        server = Server(site, listener, tls)
        worker = _WorkerKeeper(instructions, site)

        async def put_in_force(changed: Course) -> None:
            # No worker may store anything by the old settings once the store follows the new.
            async with worker.stopped():
                with trio.CancelScope(shield=True):  # The store and the pages change together.
                    site.warnings = await _prepare(opened, changed)
                    site.course = changed
                    server.routes = make_app(site)

        site.reloader = Reloader(course, instructions.sandbox, put_in_force)
        async with trio.open_nursery() as nursery:
            nursery.start_soon(server.run)
            nursery.start_soon(worker.run)
            nursery.start_soon(site.reloader.watch)
            nursery.start_soon(site.lti.keep_sending, lambda: site.course, opened)
            listener.announce("course")
            yield server
            nursery.cancel_scope.cancel()


async def _prepare(opened: store.CourseStore, course: Course) -> list[str]:
    warnings = await opened.write(starting.prepare, course, time.time())
    for warning in warnings:
        log.warning("course needs attention", hint=warning)
    return warnings


def tls_context(certificate: str, key: str | None) -> ssl.SSLContext:
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    try:
        context.load_cert_chain(certificate, key, password="")
    except OSError as error:
        raise GamehallError(
            f"Cannot use --tls-cert and --tls-key: {error.strerror}. They must be readable PEM "
            "files that belong together, and the key must have no password."
        ) from None
    return context


class _WorkerKeeper:
    """A worker has the settings with which it was started, so new settings need a new one."""

    def __init__(self, instructions: Instructions, site: Site) -> None:
        self._instructions = instructions
        self._site = site
        self._running = trio.Lock()  # It is fair, so whoever waits for it has it next.
        self._scope = trio.CancelScope()

    async def run(self) -> None:
        while True:
            async with self._running:
                course = self._site.course
                instructions = replace(
                    self._instructions, text=course.text, games=dict(course.games)
                )
                with self._scope:
                    await _keep_worker(instructions, self._site)
                self._scope = trio.CancelScope()

    @contextlib.asynccontextmanager
    async def stopped(self) -> AsyncIterator[None]:
        self._scope.cancel()
        async with self._running:
            yield


async def _keep_worker(instructions: Instructions, site: Site) -> None:
    """Whatever ends it, such as a full disk, the site goes on and the queue waits."""
    pause = _FIRST_PAUSE
    while True:
        began = trio.current_time()
        site.trouble = ""
        site.trouble = await _run_worker(instructions)
        lasted = trio.current_time() - began > 2 * _LONGEST_PAUSE
        pause = _FIRST_PAUSE if lasted else min(2 * pause, _LONGEST_PAUSE)
        log.warning("worker ended", again_in=pause, hint=site.trouble)
        await trio.sleep(pause)


async def _run_worker(instructions: Instructions) -> str:
    """Returns why it ended."""
    worker = await trio.lowlevel.open_process(
        [sys.executable, "-P", "-m", "gamehall.course.worker"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
    )
    assert worker.stdin is not None and worker.stdout is not None
    log.debug("worker started", pid=worker.pid)
    try:
        with contextlib.suppress(trio.BrokenResourceError):
            await worker.stdin.send_all(msgspec.json.encode(instructions) + b"\n")
        status, reason = await worker.wait(), await worker.stdout.receive_some()
        return reason.decode(errors="replace") or f"It ended with status {status}."
    finally:
        with trio.move_on_after(_STOP_TIME, shield=True):
            await worker.stdin.aclose()
            await worker.stdout.aclose()
            await worker.wait()
        worker.kill()
