"""The Kutyaszorító server: a task for each arrival until it is paired, then one for each match."""

import contextlib
import itertools
import socket
from collections import Counter
from collections.abc import AsyncIterator, Callable
from typing import NamedTuple

import structlog
import trio

from arena.bots.levels import SEARCHING_LEVELS, Level, fallback_notice, require_level
from arena.match.local import Chooser, local_seat
from arena.match.match import Match
from arena.match.observer import Observer
from arena.match.results import Fault, FaultKind, MatchRecord, RoundRecord, other
from arena.match.seat import Seat
from arena.records import matches as records
from arena.server.built_in import BuiltInBots
from arena.server.lobby import Matchmaker, Ticket
from arena.server.reporting import log_fault, log_round
from arena.settings import ArenaSettings, MatchSettings
from arena.wire import protocol
from gamehall import system
from gamehall.contest.records import last_match_id, store_match
from gamehall.lifecycle import contained
from gamehall.net.connection import Connection
from gamehall.net.gate import Gate
from gamehall.net.listener import Listener
from gamehall.storage.database import Database, open_database

log = structlog.get_logger()

_ENGINE_BUSY = "server full: too many are playing the engine; try random or greedy"


class Arrival(NamedTuple):
    """What is known of a client before it has said anything."""

    name: str = ""
    newline: bool = False
    is_person: bool = False
    opponent: Level | None = None
    table: str = ""  # It holds whatever table the client names.
    on_seat: Callable[[Seat], None] = lambda seat: None


_BY_THE_PORT = Arrival()


class ArenaServer:
    def __init__(
        self,
        settings: ArenaSettings,
        match_settings: MatchSettings,
        *,
        listener: Listener,
        database: Database,
        built_in: BuiltInBots,
        nursery: trio.Nursery,
        last_match_id: int,
    ) -> None:
        self.settings = settings
        self.match_settings = match_settings
        self.port = listener.port
        self.database = database
        self.built_in = built_in
        self.gate = Gate(settings, self._refusal)
        self.lobby = Matchmaker(self.start_match)
        self.observer: Observer | None = None
        self.matches: dict[int, Match] = {}
        self.turns = 0
        self.faults: Counter[FaultKind] = Counter()
        self.last_result: MatchRecord | None = None
        self.closing = False
        self._listener = listener
        self.nursery = nursery
        self._match_ids = itertools.count(last_match_id + 1)
        self._idle = trio.Event()

    async def drain(self) -> None:
        self._stop_admitting()
        if self.matches:
            await self.idle()

    async def idle(self) -> None:
        """Wait until a match ends and leaves none running."""
        await self._idle.wait()

    def start_match(self, seats: tuple[Seat, Seat]) -> None:
        own = (seat.settings for seat in seats if seat.settings is not self.match_settings)
        settings = next(own, self.match_settings)  # Against a person, both have a person's clock.
        self.nursery.start_soon(self.host, self.open_match(seats, settings))
        if self.settings.once:
            self._stop_admitting()

    def open_match(self, seats: tuple[Seat, Seat], settings: MatchSettings) -> Match:
        """A new match, which must then be passed to `host`."""
        match = Match(next(self._match_ids), seats, settings, self.observer)
        self.matches[match.id] = match
        self.database.write(store_match(match.record()))
        log.info(
            "match started", match=match.id, player1=match.players[0], player2=match.players[1]
        )
        return match

    async def host(self, match: Match) -> None:
        try:
            with contained("match", match=match.id):
                await self._play(match)
        finally:
            with contained("match", match=match.id):
                self._abort_if_running(match)
            self._forget(match)

    async def built_in_seat(self, level: Level, choose: Chooser, bot_id: int) -> Seat:
        name = f"{level} (built-in)"
        return await local_seat(
            choose, bot_id, self.match_settings, name=name, observer=self.observer
        )

    async def _play(self, match: Match) -> None:
        with match.until_forfeit:
            while match.can_play:
                if (record := await match.play_round()) is not None:
                    self._keep_round(match, record)
                    await self.database.keep_pace()
        if (record := await match.settle_forfeit()) is not None:
            self._keep_round(match, record)
        await self.database.commit(store_match(match.decide()))
        await match.conclude()

    def _keep_round(self, match: Match, record: RoundRecord) -> None:
        self.database.write(records.store_round(match.id, record))
        self.turns += len(record.turns)
        for fault in record.faults:
            self.faults[fault.kind] += 1
        log_round(match, record)

    def _abort_if_running(self, match: Match) -> None:
        if match.status == "running":
            if unfinished := match.abort():
                self.database.write(records.store_round(match.id, unfinished))
            self.database.write(store_match(match.record()))

    def _forget(self, match: Match) -> None:
        match.close()
        result = self.last_result = match.record()
        log.info(
            "match ended" if result.status == "finished" else "match aborted",
            match=match.id,
            winner=result.winner,
            score=list(result.score),
            **({"unplayed": result.unplayed} if result.unplayed else {}),
        )
        del self.matches[match.id]
        if not self.matches:
            self._idle.set()
            self._idle = trio.Event()

    def _stop_admitting(self) -> None:
        self.closing = True
        self._listener.close()
        self.lobby.dismiss_all()

    def admit(self, sock: socket.socket, address: str, arrival: Arrival) -> None:
        """A client that has come by another way than the port."""
        self.gate.take(sock, address, self.nursery, lambda own: self.welcome(own, arrival))

    async def welcome(self, connection: Connection, arrival: Arrival = _BY_THE_PORT) -> bool:
        """Whether it has got a match."""
        if self.closing:
            connection.close()
            return False
        connection.stamp_arrivals()
        ticket = self.lobby.enter()
        settings = self.match_settings.for_people() if arrival.is_person else self.match_settings
        seat = Seat(
            connection, ticket.id, settings, observer=self.observer, newline=arrival.newline
        )
        seat.is_person = arrival.is_person
        arrival.on_seat(seat)
        fault = None
        try:
            with ticket.waiting:
                if (fault := await seat.greet()) is None:
                    seat.name = seat.name or arrival.name
                    seat.table = arrival.table or seat.table
                    await self._find_opponent(ticket, seat, arrival)
        finally:
            self.lobby.leave(ticket)
        if not ticket.paired:
            if fault is not None and fault.kind is not FaultKind.DISCONNECTED:
                self._turn_away(seat, fault, connection.address)
            await connection.finish()
        return ticket.paired

    async def _find_opponent(self, ticket: Ticket, seat: Seat, arrival: Arrival) -> None:
        level = arrival.opponent or self.settings.opponent
        if ticket.waiting.cancel_called:
            return
        if level is None or seat.table:
            await self.lobby.wait_for_opponent(ticket, seat)
            return
        opponent = await self.built_in_seat(level, self.built_in.chooser(level), other(seat.id))
        if arrival.opponent in SEARCHING_LEVELS and self._searching() >= self.built_in.most_matches:
            seat.tell(protocol.error_message(_ENGINE_BUSY, 0))
        elif not self.closing:
            ticket.paired = True
            self.start_match((seat, opponent) if seat.id == 1 else (opponent, seat))

    def _searching(self) -> int:
        seats = (seat for match in self.matches.values() for seat in match.seats)
        return sum(not seat.clocked and seat.name.startswith(SEARCHING_LEVELS) for seat in seats)

    def _turn_away(self, seat: Seat, fault: Fault, address: str) -> None:
        self.faults[fault.kind] += 1
        log_fault(fault, address=address, stage="init")
        seat.tell(protocol.error_message(fault.message, seat.id))

    def _refusal(self, reason: str) -> bytes:
        message = protocol.error_message(reason, 0)
        return message + b"\n" if self.match_settings.newline else message


@contextlib.asynccontextmanager
async def open_server(
    settings: ArenaSettings, match_settings: MatchSettings
) -> AsyncIterator[ArenaServer]:
    """Serve while inside. Matches still running at the end are stored as aborted."""
    if settings.opponent is not None:
        require_level(settings.opponent)
    if settings.opponent == "strong" and (notice := fallback_notice(match_settings.size)):
        log.warning("level falls back", hint=notice)
    async with contextlib.AsyncExitStack() as stack:
        listener = stack.enter_context(Listener(settings.host, settings.port))
        for sock in listener.sockets:
            system.stamp_arrivals(sock)  # The kernel stamps nothing until someone has asked.
        database = await stack.enter_async_context(open_database(settings.db, records.SCHEMA))
        await database.commit(records.ABORT_LEFTOVERS)
        last_id = await database.read(last_match_id)
        built_in = await stack.enter_async_context(
            contextlib.aclosing(BuiltInBots(match_settings.seed))
        )
        if settings.opponent is not None:
            await built_in.warm_up(settings.opponent)
        # Connections close after their tasks, or a stop could be judged as a disconnection.
        after_tasks = stack.enter_context(contextlib.ExitStack())
        nursery = await stack.enter_async_context(trio.open_nursery())
        server = ArenaServer(
            settings,
            match_settings,
            listener=listener,
            database=database,
            built_in=built_in,
            nursery=nursery,
            last_match_id=last_id,
        )
        after_tasks.callback(server.gate.close_all)
        nursery.start_soon(server.gate.serve, listener, nursery, server.welcome)
        listener.announce("arena")
        try:
            yield server
        finally:
            nursery.cancel_scope.cancel()
