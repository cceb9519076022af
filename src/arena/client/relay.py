"""Relaying a local bot to a remote server, with a name and table added to its greeting.

A network may split or join messages, so the relay hands them to the bot one to a write, with the
silence after `error` restored.
"""

import contextlib
import json
import socket

import structlog
import trio

from arena.settings import MatchSettings
from arena.wire.bot_side import labels
from arena.wire.framing import Framer, Unreadable
from arena.wire.protocol import parse_object
from gamehall.errors import GamehallError
from gamehall.lifecycle import contained
from gamehall.net.connection import Connection
from gamehall.net.dial import dial
from gamehall.net.listener import Listener

log = structlog.get_logger()

MAX_BOTS = 256


class Relay:
    def __init__(
        self, host: str, port: int, *, name: str, table: str | None, newline: bool
    ) -> None:
        self._host = host
        self._port = port
        self._labels = labels(name, table)
        self._newline = newline
        self._bots = 0

    async def serve(self, listener: Listener) -> None:
        async with trio.open_nursery() as nursery:

            def take(sock: socket.socket, _address: str) -> None:
                if self._bots < MAX_BOTS:
                    self._bots += 1
                    nursery.start_soon(self._carry, Connection(sock, nursery))
                else:
                    log.warning("client dropped", reason=f"more than {MAX_BOTS} bots at once")
                    sock.close()

            await listener.accept_all(take)

    async def _carry(self, bot: Connection) -> None:
        try:
            # Not sooner: the original server would take a trial connection for a player.
            async with await dial(self._host, self._port, start_with="arena serve") as server:
                log.info("bot connected")
                with contained("relay"):
                    async with trio.open_nursery() as nursery:
                        nursery.start_soon(self._to_server, bot, server)
                        await self._to_bot(server, bot)
                        nursery.cancel_scope.cancel()
            await bot.finish()
        except GamehallError as error:
            if self._bots == 1:
                raise
            log.error("cannot connect", reason=str(error))
        finally:
            self._bots -= 1
            bot.close()

    async def _to_server(self, bot: Connection, server: trio.SocketStream) -> None:
        with contextlib.suppress(trio.BrokenResourceError):
            await server.send_all(await self._greeting(bot))
            while data := await bot.read():
                await server.send_all(data)
            await server.send_eof()

    async def _greeting(self, bot: Connection) -> bytes:
        """The bot's first bytes. What is not a proper object is left for the server to judge."""
        framer, original = Framer(), b""
        with contextlib.suppress(Unreadable):
            while data := await bot.read():
                original += data
                framer.feed(data)
                if (frame := framer.take()) is not None:
                    return json.dumps(parse_object(frame) | self._labels).encode() + framer.buffer
        return original

    async def _to_bot(self, server: trio.SocketStream, bot: Connection) -> None:
        framer = Framer()
        try:
            async for data in server:
                if data.startswith(b"\n") and not framer.has_content() and not self._newline:
                    bot.send(b"\n")  # The end of the last message, held up on its way.
                framer.feed(data)
                while (frame := framer.take()) is not None:
                    newline = self._newline or framer.buffer.startswith(b"\n")
                    bot.send(frame + b"\n" * newline)
                    await _note(parse_object(frame))
        except trio.BrokenResourceError:
            log.warning("connection to the server lost")
        except Unreadable as error:
            log.error("not a Kutyaszorító server", reason=str(error), hint="check the port")


async def _note(message: dict[str, object]) -> None:
    if message.get("cmd") == "init":
        log.info("joined", id=message.get("id", message.get("player")))
    elif message.get("cmd") == "over":
        log.info("match ended", winner=message.get("winner"))
    elif message.get("cmd") == "error":
        log.warning("fault", id=message.get("id"), reason=message.get("msg"))
        await trio.sleep(MatchSettings().error_gap)
