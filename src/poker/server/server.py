"""An EASYPOKER server: the port, the records and the rooms, opened and closed together."""

import contextlib
import socket
from collections.abc import AsyncIterator, Callable

import trio

from gamehall.net.connection import LINGER, Connection
from gamehall.net.gate import Gate
from gamehall.net.listener import Listener
from gamehall.storage.database import Database, open_database
from poker.records.ledger import Ledger
from poker.records.schema import SCHEMA
from poker.server.accounts import Accounts
from poker.server.companions import Companions
from poker.server.lobby import Lobby
from poker.server.session import Session
from poker.settings import PokerSettings


class PokerServer:
    def __init__(
        self, settings: PokerSettings, listener: Listener, database: Database, nursery: trio.Nursery
    ) -> None:
        self.settings = settings
        self.port = listener.port
        self.address: str = listener.sockets[0].getsockname()[0]
        self.database = database
        self.gate = Gate(settings, lambda reason: f"ERROR {reason}\n".encode())
        self._listener, self.nursery = listener, nursery
        self._ledger = Ledger(database)
        self.lobby = Lobby(settings, self._ledger, nursery)
        self.accounts = Accounts(settings, self._ledger)

    async def drain(self) -> None:
        """Take no new clients and deal no more. Returns when the last result has gone out."""
        self._listener.close()
        await self.lobby.drain()
        with trio.move_on_after(LINGER):
            for connection in list(self.gate.connections):
                await connection.flushed()

    def admit(
        self, sock: socket.socket, address: str, on_session: Callable[[Session], None]
    ) -> None:
        """A client that has come by another way than the port."""

        async def serve(connection: Connection) -> None:
            session = Session(connection, self.lobby, self.accounts)
            on_session(session)
            await session.run()

        self.gate.take(sock, address, self.nursery, serve)

    def allow_companions(self) -> None:
        self.lobby.companions = Companions(
            self.address, self.port, self.settings.bet_time, self.nursery
        )

    async def serve_client(self, connection: Connection) -> None:
        await Session(connection, self.lobby, self.accounts).run()

    async def _start(self, nursery: trio.Nursery) -> None:
        rooms, accounts = await self._ledger.restore()
        for room in rooms:
            self.lobby.open(*room)
        for account in accounts:
            self.accounts.add(*account)
        nursery.start_soon(self.lobby.remove_empty_rooms)
        nursery.start_soon(self.gate.serve, self._listener, nursery, self.serve_client)
        self._listener.announce("poker")

    def _close(self) -> None:
        for connection in self.gate.connections:
            connection.read_now()  # Unread input would turn the close into a reset.
        self.gate.close_all()


@contextlib.asynccontextmanager
async def open_server(settings: PokerSettings) -> AsyncIterator[PokerServer]:
    """Serve inside the block. A game that is still open at its end is void."""
    with Listener(settings.host, settings.port) as listener, contextlib.ExitStack() as closing:
        async with open_database(settings.db, SCHEMA) as database, trio.open_nursery() as nursery:
            server = PokerServer(settings, listener, database, nursery)
            closing.callback(server._close)
            await server._start(nursery)
            yield server
            nursery.cancel_scope.cancel()
