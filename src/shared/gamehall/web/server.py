"""The web port: who gets which answer, and the tasks behind it."""

import contextlib
import dataclasses
import functools
import socket
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Sequence

import structlog
import trio
from prometheus_client import Metric
from wsproto.frame_protocol import CloseReason

from gamehall.errors import GamehallError
from gamehall.lifecycle import contained
from gamehall.net.addresses import host_and_port, is_loopback, reachable_host
from gamehall.net.connection import LINGER, Connection
from gamehall.net.gate import Gate
from gamehall.net.listener import Listener
from gamehall.settings import ServerSettings
from gamehall.web.files import load_files
from gamehall.web.http import HttpError, HttpPeer, Request, Response, json_response, refusal
from gamehall.web.invitations import invitation
from gamehall.web.metrics import Metrics, counter, gate_metrics, gauge
from gamehall.web.origins import Origins
from gamehall.web.section import Section, Subscription
from gamehall.web.settings import VisitorSettings, WebSettings
from gamehall.web.spectator import Spectator, handshake
from gamehall.web.summaries import Summaries
from gamehall.web.visits import Visits, check_key

log = structlog.get_logger()

PLAIN_CONNECTIONS = 500  # Beside the spectators, so that a full house can still load the page.
_KERNEL_BUFFER = 256 * 1024  # Left alone, Linux would hold megabytes for each stalled reader.
_MAX_OUTBOX = 8 * 1024 * 1024  # It holds one frame at a time, and a few control frames.


class WebServer:
    def __init__(self, settings: WebSettings, host: str, sections: Sequence[Section]) -> None:
        self.settings = settings
        self.port = 0
        self.spectators: set[Spectator] = set()
        limits = ServerSettings(
            max_connections=settings.max_spectators + PLAIN_CONNECTIONS,
            max_per_address=settings.max_web_per_address,
            max_outbox=_MAX_OUTBOX,
        )
        self.gate = Gate(limits, refusal)
        self._host = host
        self._visits: Visits | None = None
        if isinstance(settings, VisitorSettings) and settings.play:
            self._visits = Visits(settings.away_time, settings.ping_time)
        self._one_at_a_time = trio.Lock()
        self._sections = {section.name: section for section in sections}
        self._origins = Origins(settings.allow_origin)
        self._files = load_files(
            {each.name: each.static for each in sections}, play=bool(self._visits)
        )
        self._summaries = Summaries(sections)
        self._feeds = [self._summaries.feed, *(feed for each in sections for feed in each.feeds)]
        self._metrics = Metrics(self._gather_metrics)

    @property
    def url(self) -> str:
        return f"http://{host_and_port(reachable_host(self._host), self.port)}/"

    def start(self, listener: Listener, nursery: trio.Nursery) -> None:
        self.port = listener.port
        for sock in listener.sockets:  # Those that it accepts inherit this.
            sock.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, _KERNEL_BUFFER)
        for job in (self._summaries.run, self._metrics.measure_lag, *(f.run for f in self._feeds)):
            nursery.start_soon(job)
        nursery.start_soon(self.gate.serve, listener, nursery, self._converse)

    async def say_goodbye(self) -> None:
        with trio.move_on_after(LINGER):
            for feed in self._feeds:
                await feed.flush()
            for spectator in self.spectators:
                spectator.dismiss("the server is stopping", CloseReason.GOING_AWAY)
            while self.spectators:  # noqa: ASYNC110 - once, for at most a second.
                await trio.sleep(0.01)

    async def _converse(self, connection: Connection) -> None:
        peer = HttpPeer(connection, self.settings.web_timeout)
        while await self._serve_request(peer):
            pass
        await connection.finish()

    async def _serve_request(self, peer: HttpPeer) -> bool:
        """False when the connection has had its last."""
        headers: dict[str, str] = {}
        try:
            if (request := await peer.next_request()) is None:
                return False
            headers = self._origins.admit(request)
            if request.segments[:1] in (("ws",), ("api",), ("metrics",)):
                # These take up to milliseconds. A crowd goes in single file, so games run between.
                async with self._one_at_a_time:
                    pass
            if request.segments[:1] == ("play",):
                await self._play(peer, request, headers)
                return False
            if request.segments[:1] == ("ws",):
                subscription = await self._subscribe(request)
                await self._upgrade(peer, request, lambda own, at: own.follow(subscription, at))
                return False
            response = await self._answer(request)
        except HttpError as error:
            response = error.response
        except GamehallError as error:  # A damaged record.
            response = HttpError(500, str(error)).response
        return await peer.respond(response, headers)

    async def _answer(self, request: Request) -> Response:
        match request.segments:
            case ("healthz",):
                return json_response({"status": "ok"})
            case ("metrics",):
                return self._metrics.response()
            case ("api",) | ("api", ""):
                return json_response({"routes": self._route_list()})
            case ("api", "invitation") if self._visits is not None:
                return json_response(invitation(request.query.get("link", ""), self.url))
            case ("api", name, *path) if name in self._sections:
                return json_response(await _call_route(self._sections[name], request, path))
        if (file := self._files.get(request.segments)) is None:
            raise HttpError(404, "there is nothing at this address")
        if request.headers.get("if-none-match") == file.headers["ETag"]:
            return dataclasses.replace(file, status=304)
        return file

    def _route_list(self) -> list[str]:
        return [f"/api/{name}/{path}" for name, s in self._sections.items() for path in s.routes()]

    async def _subscribe(self, request: Request) -> Subscription:
        match request.segments[1:]:
            case ("lobby",):
                return self._summaries.subscribe()
            case (name,) if name in self._sections:
                # Browsers cannot put a room named ".." into a path.
                return await self._sections[name].subscribe(request, request.query.get("only"))
            case (name, key) if name in self._sections:
                return await self._sections[name].subscribe(request, key)
        feeds = ", ".join(f"/ws/{name}" for name in ("lobby", *self._sections))
        raise HttpError(404, f"there is no such feed; this server has {feeds}")

    async def _play(self, peer: HttpPeer, request: Request, headers: dict[str, str]) -> None:
        if (visits := self._visits) is None:
            raise HttpError(403, "this port is for watching; the server needs --play")
        if "*" in headers.values():
            raise HttpError(403, "pages of another origin may play only if --allow-origin names it")
        if (section := self._sections.get("/".join(request.segments[1:]))) is None:
            raise HttpError(404, "there is no such game")
        check_key(request)
        door = section.door(request)
        await self._upgrade(peer, request, lambda own, at: visits.serve(own, request, at, door))

    async def _upgrade(
        self, peer: HttpPeer, request: Request, serve: Callable[[Spectator, bytes], Awaitable[None]]
    ) -> None:
        opening = handshake(request)
        count_drop = functools.partial(self._count_drop, peer.connection.address)
        if len(self.spectators) >= self.settings.max_spectators:
            count_drop("too many spectators")
            reason = f"too many spectators: the limit is {self.settings.max_spectators}"
            raise HttpError(503, reason, {"Retry-After": "10"})
        if peer.unread:
            raise HttpError(400, "wait for the answer to the handshake before sending more")
        spectator = Spectator(peer.connection, self.settings, count_drop)
        self.spectators.add(spectator)
        try:
            with contained("spectator", address=peer.connection.address):
                await serve(spectator, opening)
        finally:
            self.spectators.remove(spectator)

    def _count_drop(self, address: str, reason: str) -> None:
        self.gate.dropped[reason] += 1
        log.warning("spectator dropped", address=address, reason=reason)

    def _gather_metrics(self) -> Iterator[Metric]:
        yield from gate_metrics("web", self.gate)
        yield gauge("web_spectators", "Open websockets.", len(self.spectators))
        delivered = sum(feed.delivered for feed in self._feeds)
        yield counter("web_events", "Events, counted once for each spectator.", delivered)
        for section in self._sections.values():
            yield from section.metrics()


async def _call_route(section: Section, request: Request, path: list[str]) -> object:
    for pattern, route in section.routes().items():
        parts = pattern.split("/")
        if len(parts) == len(path):
            pairs = list(zip(parts, path, strict=True))
            if all(part in ("*", given) for part, given in pairs):
                return await route(request, *(given for part, given in pairs if part == "*"))
    raise HttpError(404, "there is no such route; /api/ lists them")


@contextlib.asynccontextmanager
async def open_web(
    settings: WebSettings, host: str, sections: Sequence[Section]
) -> AsyncIterator[WebServer]:
    """Serve while inside. Leave before the sections' databases close."""
    assert settings.web is not None
    server = WebServer(settings, host, sections)
    with Listener(host, settings.web, port_flag="--web") as listener:
        async with trio.open_nursery() as nursery:
            server.start(listener, nursery)
            listener.announce("web")
            if not is_loopback(host):
                log.info("open to spectators", hint=f"others watch at {server.url}")
            try:
                yield server
                listener.close()
                await server.say_goodbye()
            finally:
                nursery.cancel_scope.cancel()
                listener.close()
                server.gate.close_all()
