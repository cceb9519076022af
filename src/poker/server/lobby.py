"""All rooms: creating, finding and removing them, and seeing players out."""

import bisect
from collections import Counter, OrderedDict
from random import Random, SystemRandom

import structlog
import trio

from gamehall.net.addresses import is_loopback
from poker.records.ledger import Ledger
from poker.rules.refusal import Refused
from poker.rules.results import GameRecord
from poker.rules.stakes import Rule
from poker.rules.table import Table
from poker.server.companions import Companions
from poker.server.observer import Observer
from poker.server.player import Player
from poker.server.room import Room
from poker.settings import PokerSettings
from poker.wire.names import is_guest
from poker.wire.protocol import ROOMS_PER_PAGE, STOPPING, check_room_name

log = structlog.get_logger()


class Lobby:
    def __init__(self, settings: PokerSettings, ledger: Ledger, nursery: trio.Nursery) -> None:
        self.settings = settings
        self.ledger = ledger
        self.observer: Observer | None = None
        self.companions: Companions | None = None
        self.rooms: dict[str, Room] = {}
        self.stopping = False
        self._nursery = nursery
        self._log = log.bind()  # Going through the lazy `log` costs extra on every line.
        self._secure_random = SystemRandom()
        self._names: list[str] = []  # Sorted.
        self._unstored: dict[str, trio.Event] = {}  # Rooms that nobody may see yet.
        self._empty_since: OrderedDict[Room, float] = OrderedDict()  # Longest empty first.
        self._creators: dict[str, str] = {}
        self._created_from: Counter[str] = Counter()
        self._unfinished: set[Room] = set()  # Those that a drain waits for.
        self._drained = trio.Event()

    def find(self, name: str) -> Room:
        if (room := self.rooms.get(name)) is None:
            check_room_name(name)
            raise Refused("no such room; create it with CREATE_ROOM name min_bet")
        return room

    def page(self, after: str) -> list[Room]:
        start = bisect.bisect_right(self._names, after)
        return [self.rooms[name] for name in self._names[start : start + ROOMS_PER_PAGE]]

    def refuse_if_stopping(self) -> None:
        if self.stopping:
            raise Refused(STOPPING)

    async def create(self, name: str, min_bet: int, rule: Rule, address: str) -> Room:
        check_room_name(name)
        while name in self._unstored:  # Whoever is told that it is taken must be able to join.
            await self._unstored[name].wait()
        self._make_way(name, address)
        self._creators[name] = address
        self._created_from[address] += 1
        opened = self._unstored[name] = trio.Event()
        await self.ledger.add_room(name, min_bet, rule).wait()
        del self._unstored[name]
        opened.set()
        log.info("room created", room=name, min_bet=min_bet, rule=rule)
        return self.open(name, min_bet, rule, pot=0)

    def open(self, name: str, min_bet: int, rule: Rule, pot: int) -> Room:
        """Start a room that is on disk."""
        seed = self.settings.seed
        # A generator per room, so that its deals do not depend on the pace of other rooms.
        random = self._secure_random if seed is None else Random(f"{seed} {name}")
        room = self.rooms[name] = Room(name, Table(min_bet, pot, rule), self, random)
        bisect.insort(self._names, name)
        self.note_use(room)
        self._nursery.start_soon(room.run)
        if self.observer:
            self.observer.room_created(room)
        return room

    def note_use(self, room: Room) -> None:
        """Call this when the seats of `room` have changed, or its game has ended."""
        if room.table.seats or room.table.hands:
            self._empty_since.pop(room, None)
        else:
            self._empty_since.setdefault(room, trio.current_time())
        if self.stopping and not room.table.hands:
            self._unfinished.discard(room)
            if not self._unfinished:
                self._drained.set()

    def log_game(self, game: GameRecord) -> None:
        self._log.info(
            "game over", room=game.room, game=game.id, pot=game.pot, winners=game.winners
        )

    async def remove_empty_rooms(self) -> None:
        while True:
            now = trio.current_time()
            room, since = next(iter(self._empty_since.items()), (None, now))
            expiry = since + self.settings.empty_room_time
            if room is not None and expiry <= now:
                self._remove(room)
            await trio.sleep_until(expiry)

    def disconnect(self, player: Player) -> None:
        """A guest leaves all rooms. An account keeps the seats that its games hold."""
        player.connection = None
        for room in [self.rooms[name] for name in player.rooms]:
            if is_guest(player.name) or not room.table.plays(player):
                room.unseat(player)
        self.release(player)

    def release(self, player: Player) -> None:
        """Give the house the balance of a departed guest, once its last game is settled."""
        if is_guest(player.name) and not player.reserved:
            self.ledger.close_guest(player.name, player.balance)

    async def drain(self) -> None:
        self.stopping = True
        self._unfinished = {room for room in self.rooms.values() if room.table.hands}
        if self._unfinished:
            await self._drained.wait()

    def _make_way(self, name: str, address: str) -> None:
        self.refuse_if_stopping()
        if name in self.rooms:
            raise Refused("the name is taken: that room already exists")
        allowed = self.settings.max_rooms_per_address
        if self._created_from[address] >= allowed and not is_loopback(address):
            raise Refused(f"too many rooms created from your address: the limit is {allowed}")
        if len(self.rooms) + len(self._unstored) >= self.settings.max_rooms:
            if not self._empty_since:
                raise Refused(f"too many rooms: all {self.settings.max_rooms} are in use")
            self._remove(next(iter(self._empty_since)))

    def _remove(self, room: Room) -> None:
        del self.rooms[room.name], self._empty_since[room]
        del self._names[bisect.bisect_left(self._names, room.name)]
        if (address := self._creators.pop(room.name, None)) is not None:
            self._created_from[address] -= 1
            if not self._created_from[address]:
                del self._created_from[address]
        self.ledger.remove_room(room.name, room.table.pot)
        room.close()
        log.info("room removed", room=room.name, pot=room.table.pot)
        if self.observer:
            self.observer.room_removed(room)
