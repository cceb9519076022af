"""A blocking TCP client, with which a bot is one function from position to turn."""

import contextlib
import os
import select
import socket
import sys
import traceback
from typing import Any, Self

from arena.rules.position import Position, Strategy
from arena.settings import STANDARD_PORT
from arena.wire.bot_side import BotSide, Confusing, Result, failure
from arena.wire.framing import Framer, Unreadable
from arena.wire.protocol import parse_object
from gamehall.errors import GamehallError
from gamehall.net.addresses import CONNECT_TIMEOUT, unreachable
from gamehall.system import WINDOWS
from gamehall.text import printable

_CTRL_C_POLL = 0.2  # On Windows, Ctrl-C interrupts no wait for a socket.
SERVER_LEFT = "The server closed the connection before the match was over."


class ServerLink:
    """Messages from a server. Waits have no bound, since an opponent may be a long time coming."""

    def __init__(self, host: str, port: int) -> None:
        try:
            self._socket = socket.create_connection((host, port), CONNECT_TIMEOUT)
        except (OSError, UnicodeError) as error:
            raise unreachable(host, port, error, "arena serve") from None
        self._socket.settimeout(None)
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
        self._framer = Framer()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._socket.close()

    def send(self, answer: bytes) -> None:
        with contextlib.suppress(OSError):  # The server's last words may still be there to read.
            self._socket.sendall(answer)

    def has_news(self) -> bool:
        return self._framer.has_content() or bool(select.select([self._socket], [], [], 0)[0])

    def receive(self) -> dict[str, Any] | None:
        """The next message, or `None` when the server has closed."""
        try:
            while (frame := self._framer.take()) is None:
                while WINDOWS and not select.select([self._socket], [], [], _CTRL_C_POLL)[0]:
                    pass
                if not (data := self._socket.recv(4096)):
                    return None
                self._framer.feed(data)
            return parse_object(frame)
        except OSError:
            return None
        except Unreadable as error:
            sample = printable(error.sample.decode(errors="replace"), 80)
            raise GamehallError(
                f"This is no Kutyaszorító server: it sent {sample}. Check the port."
            ) from None


def run_bot(
    strategy: Strategy,
    *,
    host: str | None = None,
    port: int | None = None,
    name: str | None = None,
    table: str | None = None,
) -> Result | None:
    """Play one match, and return "win", "loss" or "draw".

    `strategy` gets a `Position` and returns `(step, exclusion)`. If it raises, the traceback goes
    to stderr, the round is lost and the match goes on. The server is at `ARENA_HOST` and
    `ARENA_PORT` unless given, else at localhost:10000. The result is `None` if the server ends the
    match by closing after an `error`, as the original does. Raises `GamehallError` if the server
    is not there or goes away.
    """
    player = BotSide(name=name, table=table)
    after_error = False
    with ServerLink(host or os.environ.get("ARENA_HOST") or "localhost", port or _port()) as server:
        while player.result is None and (message := server.receive()) is not None:
            if after_error := message.get("cmd") == "error":
                _report(player, message)
            elif answer := _respond(player, strategy, message):
                server.send(answer)
    if player.result is None and not after_error:
        raise GamehallError(SERVER_LEFT)
    return player.result


def _port() -> int:
    text = os.environ.get("ARENA_PORT") or str(STANDARD_PORT)
    if not (text.isascii() and text.isdigit() and 0 < int(text) < 65536):
        raise GamehallError(f"ARENA_PORT must be a port number, not {text!r}.")
    return int(text)


def require_admission(player: BotSide, error_text: str) -> None:
    """An `error` in place of `init` turns the bot away."""
    if not player.id:
        raise GamehallError(f"The server refused the connection: {error_text}.")


def _report(player: BotSide, error: dict[str, Any]) -> None:
    text = printable(str(error.get("msg")))
    require_admission(player, text)
    whose = "This bot's" if player.is_blamed(error) else "The opponent's"
    print(f"{whose} fault: {text}", file=sys.stderr)


def _respond(player: BotSide, strategy: Strategy, message: dict[str, Any]) -> bytes | None:
    try:
        due = player.follow(message)
    except Confusing as error:
        print(printable(str(error)), file=sys.stderr)
        return failure(str(error))
    if not isinstance(due, Position):
        return due
    try:
        return player.answer(strategy(due))
    except Exception as error:
        traceback.print_exc()
        return failure(f"{type(error).__name__}: {error}")
