"""One connection's commands. Each line gets one answer, in order, before what it causes."""

import sys
from collections.abc import Awaitable, Callable
from functools import partial

import structlog
import trio

from gamehall.net.addresses import is_loopback
from gamehall.net.connection import Connection
from gamehall.net.pump import pump
from poker.rules.refusal import Refused
from poker.server.accounts import Accounts
from poker.server.lobby import Lobby
from poker.server.player import Player
from poker.server.room import Room
from poker.server.trace import Trace
from poker.wire import protocol
from poker.wire.framing import LineReader
from poker.wire.names import check_nickname, guest_name, is_guest

log = structlog.get_logger()

_LINES_PER_TURN = 16  # Then other clients get their turn.
_CATCH_UP_TIME = 2.0  # Seconds for a client to read the answers to a burst of its commands.


class Session:
    def __init__(self, connection: Connection, lobby: Lobby, accounts: Accounts) -> None:
        self._connection = connection
        self._lobby = lobby
        self._accounts = accounts
        self._guest_number = lobby.ledger.next_guest_number()
        stack = lobby.settings.stack
        self._player = Player(guest_name(self._guest_number), stack or 0, limited=bool(stack))
        self._player.connection = connection
        self._trace = None
        if lobby.settings.trace:
            private = sys.stderr.isatty() and is_loopback(lobby.settings.host)
            self._trace = Trace(self._guest_number, private=private)
            connection.on_send = self._trace.sent
        self._joined = False
        self._reader = LineReader(lobby.settings.max_line)
        self._burst: list[bytes | None] = []
        self._ended = False
        # The rest of a command that has to wait for the disk.
        self._unfinished: Callable[[], Awaitable[None]] | None = None
        self._line = b""  # The command in hand, if it is one that may be mirrored.
        self._subject = ""  # The room that it names.

    async def run(self) -> None:
        try:
            await self._lobby.ledger.keep_pace()
            await self._answer_all()
        finally:
            known = self._joined or not is_guest(self._player.name)
            if known and self._player.connection is self._connection:
                self._lobby.disconnect(self._player)
        await self._connection.finish()

    def note_presence(self, *, away: bool, until: float | None) -> None:
        player = self._player
        if player.connection is not self._connection:
            return  # The account has logged in elsewhere.
        player.away, player.away_until = away, until
        if observer := self._lobby.observer:
            for name in player.rooms:
                observer.presence(self._lobby.rooms[name], player.name)

    async def _answer_all(self) -> None:
        while not self._ended:
            await pump(self._connection, self._read)
            await self._finish_command()
            lines, self._burst = self._burst, []
            for count, line in enumerate(lines, start=1):
                if self._connection.closed:
                    return
                self._obey(line)
                await self._finish_command()
                await self._pace(count)

    def _read(self) -> Connection | None:
        """Obey a lone command on the spot. `None` hands anything longer to the task."""
        if (data := self._connection.read_now()) is None:
            return self._connection
        if self._took_plain_bet(data):
            return self._connection
        lines = self._reader.feed(data)
        if len(lines) > 1 or not data:
            self._burst, self._ended = lines, not data
            return None
        if lines:
            self._obey(lines[0])
        return self._connection if self._unfinished is None else None

    def _took_plain_bet(self, data: bytes) -> bool:
        """Whatever is traced, mirrored or refused is left to `_obey`."""
        lobby, player = self._lobby, self._player
        if not self._reader.between_lines or self._trace or lobby.observer:
            return False
        name, credits = protocol.plain_bet(data) or ("", 0)
        if (room := lobby.rooms.get(name)) is None or credits > lobby.settings.max_bet:
            return False
        try:
            room.bet(player, credits)
        except Refused:
            return False
        self._connection.send(b"OK\n")
        room.after_bet(player, credits)
        return True

    async def _finish_command(self) -> None:
        rest, self._unfinished = self._unfinished, None
        try:
            if rest is not None:
                await rest()
        except Refused as refusal:
            self._answer(f"ERROR {refusal}")

    async def _pace(self, count: int) -> None:
        """Hold a burst of commands to the speed at which their answers are read."""
        if self._connection.backlog > self._lobby.settings.max_outbox // 2:
            with trio.move_on_after(_CATCH_UP_TIME) as wait:
                await self._connection.flushed()
            if wait.cancelled_caught:
                self._connection.close(dropped_for="not reading")
        elif count % _LINES_PER_TURN == 0:
            await trio.lowlevel.checkpoint()

    def _obey(self, line: bytes | None) -> None:
        if self._trace is not None:
            self._trace.received(line)
        try:
            self._dispatch(line)
        except Refused as refusal:
            self._answer(f"ERROR {refusal}")

    def _dispatch(self, line: bytes | None) -> None:
        self._line = b""
        if line is None:
            limit = self._lobby.settings.max_line
            raise Refused(f"the line is too long: the limit is {limit} bytes")
        verb, arguments = protocol.split_command(line)
        if arguments and verb in protocol.ROOM_COMMANDS:
            self._line, self._subject = line, arguments[0]
        protocol.check_usage(verb, arguments)
        match verb:
            case "BET":
                self._bet(arguments[0], arguments[1])
            case "JOIN_ROOM":
                self._join(self._lobby.find(arguments[0]))
            case "LEAVE_ROOM":
                self._leave(self._lobby.find(arguments[0]))
            case "LEAVE_AFTER":
                self._leave_after_game(self._lobby.find(arguments[0]))
            case "CREATE_ROOM":
                self._unfinished = partial(self._create, *arguments)
            case "HELLO":
                self._hello(*arguments)
            case "ROOMS":
                self._list_rooms(*arguments)
            case "RULE":
                self._answer(f"OK {self._lobby.find(arguments[0]).table.rule}")
            case "ADD_BOT":
                self._add_bot(*arguments)
            case "BALANCE":
                self._answer(f"OK {self._player.balance}")
            case "LOGIN":
                self._unfinished = partial(self._log_in, *arguments)

    def _answer(self, answer: str = "OK") -> None:
        self._connection.send(f"{answer}\n".encode())
        observer = self._lobby.observer
        if observer and self._line and (room := self._lobby.rooms.get(self._subject)):
            observer.received(room, self._player.name, self._line.decode())
            observer.sent(room, self._player.name, answer)

    def _bet(self, name: str, amount: str) -> None:
        room = self._lobby.find(name)
        credits = protocol.parse_amount(amount, self._lobby.settings.max_bet)
        room.bet(self._player, credits)
        self._answer()
        room.after_bet(self._player, credits)

    def _join(self, room: Room) -> None:
        player, allowed = self._player, self._lobby.settings.max_rooms_per_connection
        self._lobby.refuse_if_stopping()
        if len(player.rooms) >= allowed and room.name not in player.rooms:
            raise Refused(f"you are in too many rooms: the limit is {allowed}")
        room.table.join(player)
        if not self._joined and is_guest(player.name):
            self._lobby.ledger.open_guest(self._guest_number, player.balance)
        self._joined = True
        self._answer()
        room.after_join(player)

    def _leave(self, room: Room) -> None:
        room.table.leave(self._player)
        self._answer()
        room.after_leave(self._player)

    def _leave_after_game(self, room: Room) -> None:
        if self._player in room.table.seats and room.table.plays(self._player):
            room.leave_after_game(self._player)
            self._answer()
        else:
            self._leave(room)

    async def _create(self, name: str, amount: str, word: str = "original") -> None:
        rule = protocol.parse_rule(word)
        rule = self._lobby.settings.rule if rule == "original" else rule
        min_bet = protocol.parse_amount(amount, self._lobby.settings.max_bet)
        await self._lobby.create(name, min_bet, rule, self._connection.address)
        self._answer()

    def _add_bot(self, name: str, level: str) -> None:
        if self._lobby.companions is None:
            raise Refused("this server has no bots to add; it needs --play")
        room = self._lobby.find(name)
        if self._player not in room.table.seats:
            raise Refused("you are not in this room")
        self._lobby.companions.add(room, level.lower())
        self._answer()

    def _hello(self, nickname: str = "") -> None:
        player = self._player
        if nickname:
            check_nickname(nickname)
            if is_guest(player.name) and not (player.rooms or player.reserved):
                player.name = guest_name(self._guest_number, nickname)
        player.extended = True
        self._answer(protocol.GREETING)

    def _list_rooms(self, after: str = "") -> None:
        rooms = self._lobby.page(after)
        triples = (f"{room.name} {len(room.table.seats)} {room.table.min_bet}" for room in rooms)
        self._answer(" ".join(["OK", *triples]))

    async def _log_in(self, name: str, password: str) -> None:
        if not is_guest(self._player.name):
            raise Refused("you are already logged in")
        if self._joined:
            raise Refused("log in before joining a room")
        self._lobby.refuse_if_stopping()
        account = await self._accounts.log_in(name, password, self._connection)
        if account.connection is not None:
            account.send(f"{protocol.REPLACED}\n" if account.extended else "")
            account.connection.close()
        account.connection, account.extended = self._connection, self._player.extended
        self._player = account
        if account.away:
            self.note_presence(away=False, until=None)
        self._answer()
        log.info("logged in", player=account.name, address=self._connection.address)
        for room in account.rooms:
            self._lobby.rooms[room].catch_up(account)
