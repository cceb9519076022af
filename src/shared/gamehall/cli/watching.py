"""Following a feed from the command line: what `arena watch` and `poker watch` share."""

import json
import ssl
import sys
import time
import urllib.parse
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import click
import trio

from gamehall.cli.options import Handler, json_option
from gamehall.cli.output import print_json_lines
from gamehall.errors import GamehallError, leaves
from gamehall.lifecycle import until_signal
from gamehall.net.addresses import host_and_port
from gamehall.net.dial import dial
from gamehall.text import printable
from gamehall.web.settings import USUAL_PORT

Event = dict[str, Any]
Narrator = Callable[[Event], Iterable[str]]  # The lines for an event, safe for a terminal.

HANDSHAKE_TIME = 10.0
_PORTS = click.IntRange(1, 65535)
_MAX_FRAME = 16 * 1024 * 1024
_FAREWELLS = (1000, 1001)  # The topic has ended, or the server is stopping.
_SCHEMES = {"http": False, "ws": False, "https": True, "wss": True}


class Address(NamedTuple):
    host: str
    port: int
    secure: bool
    resource: str


def watch_options(handler: Handler) -> Handler:
    """Adds the arguments `address`, `web`, `messages` and `as_json`."""
    about = f"The server's --web port, unless ADDRESS has one; {USUAL_PORT} by default."
    for option in (
        json_option,
        click.option("--messages", is_flag=True, help="Also show every protocol message."),
        click.option("--web", type=_PORTS, default=USUAL_PORT, metavar="N", help=about),
        click.argument("address", default="localhost"),
    ):
        handler = option(handler)
    return handler


def feed_address(text: str, usual_port: int, game: str, key: str | None) -> Address:
    """`text` is a host, a port, `host:port`, the page's address or a feed's."""
    if text.isascii() and text.isdigit():
        text = f"localhost:{text}"
    elif text.count(":") > 1 and not set(text) & set("[/"):
        text = f"[{text}]"
    try:
        url = urllib.parse.urlsplit(text if "://" in text else f"//{text}")
        secure = _SCHEMES[url.scheme or "http"]
        port = url.port or (usual_port if not url.scheme else 443 if secure else 80)
        if not url.hostname:
            raise ValueError
    except (ValueError, KeyError):
        raise click.UsageError(
            f"'{printable(text)}' is not an address. Write it like localhost:{USUAL_PORT}."
        ) from None
    path = url.path.rstrip("/")
    if f"/ws/{game}/" not in f"{path}/":
        path += f"/ws/{game}"
    resource = urllib.parse.quote(path, safe="/%", errors="replace")
    if key is not None:
        resource += "/" + urllib.parse.quote(key, safe="", errors="replace")
    if url.query:
        resource += "?" + urllib.parse.quote(url.query, safe="=&%+", errors="replace")
    return Address(url.hostname, port, secure, resource)


def message_text(event: Event) -> str:
    return printable(f"{event['from']} -> {event['to']}: {event['text']}")


def watch(address: Address, game: str, narrate: Narrator | None, token: str | None = None) -> None:
    """Print events until the feed ends or a signal comes: as JSON lines without `narrate`."""

    def show(events: list[Event]) -> None:
        if narrate is None:
            print_json_lines(events)
        else:
            for event in events:
                clock = time.strftime("%H:%M:%S", time.localtime(event["time"]))
                for text in narrate(event):
                    click.echo(f"{click.style(clock, dim=True)} {text}")
        sys.stdout.flush()

    if token:
        query = urllib.parse.urlencode({"token": token}, errors="surrogateescape")
        joint = "&" if "?" in address.resource else "?"
        address = address._replace(resource=f"{address.resource}{joint}{query}")
    if farewell := trio.run(until_signal, lambda: _follow(address, game, show)):
        click.echo(f"The feed has ended: {printable(farewell)}.", err=True)


async def _follow(address: Address, game: str, show: Callable[[list[Event]], None]) -> str:
    from trio_websocket import ConnectionClosed, ConnectionRejected

    where = host_and_port(address.host, address.port)
    try:
        await _read(address, game, show)
    except Exception as error:
        match cause := next(leaves(error)):
            case ConnectionClosed(reason=closed):
                reason = (closed and closed.reason) or "connection lost"
                if closed and closed.code in _FAREWELLS:
                    return reason
                why = f"The feed from {where} broke off: {reason}."
            case ConnectionRejected():
                why = f"{where} refused: {_reason_in(cause.body) or f'status {cause.status_code}'}."
            case trio.TooSlowError() | json.JSONDecodeError():
                why = f"{where} is not a feed. Give the server's --web port, not its game port."
            case trio.BrokenResourceError():
                why = f"No secure connection to {where}: {cause.__cause__ or cause}."
            case _:
                raise
        raise GamehallError(printable(why)) from None
    raise AssertionError("a feed ends by closing")


async def _read(address: Address, game: str, show: Callable[[list[Event]], None]) -> None:
    from trio_websocket import wrap_client_stream

    host, port = address.host, address.port
    stream: trio.SocketStream | trio.SSLStream[trio.SocketStream]
    stream = plain = await dial(host, port, start_with=f"{game} serve --web {port}")
    async with plain, trio.open_nursery() as nursery:
        with trio.fail_after(HANDSHAKE_TIME):
            if address.secure:
                context = ssl.create_default_context()
                stream = trio.SSLStream(plain, context, server_hostname=host, https_compatible=True)
                await stream.do_handshake()
            socket = await wrap_client_stream(
                nursery,
                stream,
                host_and_port(host, port),
                address.resource,
                max_message_size=_MAX_FRAME,
            )
        while True:
            show(json.loads(await socket.get_message()))


def _reason_in(body: bytes | None) -> str | None:
    try:
        return str(json.loads(body or b"")["error"])
    except (ValueError, KeyError, TypeError):
        return None
