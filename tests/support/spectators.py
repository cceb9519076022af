"""Spectators for tests: plain HTTP, and a websocket client that reads only when it is told to."""

import contextlib
import json
import socket
from typing import NamedTuple

import h11
import trio
import trio.testing
import wsproto
from prometheus_client.parser import text_string_to_metric_families
from wsproto import events

from gamehall.web.server import open_web
from gamehall.web.settings import WebSettings

UPGRADE = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "AAAAAAAAAAAAAAAAAAAAAA==",
}


class Answer(NamedTuple):
    status: int
    headers: dict
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


class Viewer:
    """Holds the server to the feed's promises in everything that it reads."""

    def __init__(self, stream):
        self.stream = stream
        self.bytes = b""
        self.events = []
        self.frames = 0
        self.pings = 0
        self.answers_pings = True
        self.closure = None
        self._socket = wsproto.WSConnection(wsproto.ConnectionType.CLIENT)
        self._text = ""
        self._taken = 0

    async def send(self, event):
        await self.stream.send_all(self._socket.send(event))

    async def read(self):
        data = await self.stream.receive_some()
        self.bytes += data
        self._socket.receive_data(data or None)
        for event in self._socket.events():
            assert not isinstance(event, events.RejectConnection | events.BytesMessage), event
            if isinstance(event, events.TextMessage):
                self._text += event.data
                if event.message_finished:
                    self._take(json.loads(self._text))
            elif isinstance(event, events.Ping):
                self.pings += 1
                if self.answers_pings:
                    await self.send(event.response())
            elif isinstance(event, events.CloseConnection):
                self.closure = event.code, event.reason
                await self.stream.aclose()

    def _take(self, batch):
        assert batch and isinstance(batch, list)
        self.frames, self._text = self.frames + 1, ""
        for event in batch:
            assert {"seq", "time", "topic", "type"} <= event.keys()
            assert (event["type"] == "snapshot") == (not self.events)
            assert not self.events or event["seq"] == self.events[-1]["seq"] + 1
            self.events.append(event)

    async def next(self, kind, **fields):
        """The next event of this type, with these fields."""
        while True:
            while self._taken == len(self.events):
                assert self.closure is None, f"closed with {self.closure} before any {kind}"
                await self.read()
            event, self._taken = self.events[self._taken], self._taken + 1
            if (fields | {"type": kind}).items() <= event.items():
                return event

    async def until_closed(self):
        while self.closure is None:
            await self.read()
        return self.closure

    def of_type(self, kind):
        return [event for event in self.events if event["type"] == kind]

    def texts(self, **fields):
        return [each["text"] for each in self.of_type("message") if fields.items() <= each.items()]


class Gallery:
    def __init__(self, server, stack):
        self.server = server
        self._stack = stack

    async def connect(self, receive_buffer=None):
        sock = self._stack.enter_context(trio.socket.socket())
        if receive_buffer:
            sock.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, receive_buffer)
        await sock.connect(("127.0.0.1", self.server.port))
        return trio.SocketStream(sock)

    async def watch(self, path, headers=None, **options):
        """A viewer that has read its snapshot."""
        viewer = Viewer(await self.connect(**options))
        extra = [(name.encode(), value.encode()) for name, value in (headers or {}).items()]
        await viewer.send(events.Request(host="localhost", target=path, extra_headers=extra))
        viewer.snapshot = await viewer.next("snapshot")
        return viewer

    async def ask(self, data, method="GET"):
        """The answer to these bytes."""
        async with await self.connect() as stream:
            await stream.send_all(data)
            return await read_answer(stream, method)

    async def get(self, path, headers=None, method="GET"):
        return await self.ask(request(path, headers, method), method)

    async def api(self, path):
        answer = await self.get(f"/api/{path}")
        assert answer.status == 200, answer
        return answer.json

    async def metrics(self):
        """By name, followed by the values of any labels."""
        text = (await self.get("/metrics")).body.decode()
        return {
            " ".join([sample.name, *sample.labels.values()]): sample.value
            for family in text_string_to_metric_families(text)
            for sample in family.samples
        }


async def after(clock, seconds):
    """Move the virtual clock on, with the server at rest before and afterwards."""
    await trio.testing.wait_all_tasks_blocked(0.02)
    clock.jump(seconds + 0.001)
    await trio.testing.wait_all_tasks_blocked(0.02)


def request(path, headers=None, method="GET"):
    fields = {"Host": "localhost"} | (headers or {})
    lines = [f"{method} {path} HTTP/1.1", *(f"{name}: {value}" for name, value in fields.items())]
    return "\r\n".join([*lines, "", ""]).encode()


async def read_answer(stream, method="GET"):
    client, body = h11.Connection(h11.CLIENT), b""
    client.send(h11.Request(method=method, target="/", headers=[("Host", "x"), *UPGRADE.items()]))
    client.send(h11.EndOfMessage())
    while (event := client.next_event()) is not h11.PAUSED:
        if event is h11.NEED_DATA:
            client.receive_data(await stream.receive_some())
        elif isinstance(event, h11.Response | h11.InformationalResponse):
            head = event
        elif isinstance(event, h11.Data):
            body += event.data
        else:
            break
    return Answer(head.status_code, {k.decode(): v.decode() for k, v in head.headers}, body)


@contextlib.asynccontextmanager
async def open_gallery(*sections, **settings):
    with contextlib.ExitStack() as stack:
        async with open_web(WebSettings(web=0, **settings), "localhost", sections) as server:
            yield Gallery(server, stack)
            stack.close()  # Or the server would wait for their goodbyes.
