"""Rooms on the web port: their feeds, routes and metrics."""

import heapq
import hmac
import itertools
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path

import trio
from msgspec.structs import asdict
from prometheus_client import Metric

from gamehall.net.guesses import Guesses, TooManyGuesses
from gamehall.storage.search import find_names
from gamehall.web import metrics
from gamehall.web.http import MAX_NUMBER, HttpError, Request, whole_number
from gamehall.web.section import Door, Presence, Route, Section, Subscription
from poker.records import queries
from poker.server.observer import RoomState
from poker.server.server import PokerServer
from poker.server.session import Session
from poker.spectate.mirror import ROOM_GONE, Mirror
from poker.spectate.settings import PokerWebSettings
from poker.spectate.views import game_view, room_view

LOBBY_ROOMS = 12
SNAPSHOT_ROOMS = 200


class _Visitor(Presence):
    """Lets a session know whether anybody is looking at its page."""

    def __init__(self) -> None:
        self._session: Session | None = None

    def attach(self, session: Session) -> None:
        self._session = session

    def away(self, until: float | None) -> None:
        if self._session is not None:
            self._session.note_presence(away=True, until=until)

    def back(self) -> None:
        if self._session is not None:
            self._session.note_presence(away=False, until=None)


class PokerSection(Section):
    """The rooms of `server`, which this starts to observe."""

    name = "poker"
    static = Path(__file__).parent / "static"

    def __init__(self, server: PokerServer, settings: PokerWebSettings) -> None:
        self._server = server
        self._token = settings.referee_token
        self._guesses = Guesses(server.settings.login_delay)
        self.mirror = server.lobby.observer = Mirror(max_withheld=settings.max_withheld)
        self.feeds = [self.mirror.public, self.mirror.secret]
        if settings.play:
            server.allow_companions()

    def routes(self) -> Mapping[str, Route]:
        return {
            "rooms": self._rooms,
            "rooms/*": self._room,
            "games": self._games,
            "games/*": self._game,
            "standings": self._standings,
            "players": self._players,
        }

    def door(self, request: Request) -> Door:
        visitor = _Visitor()
        admit = partial(self._server.admit, on_session=visitor.attach)
        return Door(admit, self._server.nursery, visitor)

    async def subscribe(self, request: Request, key: str | None) -> Subscription:
        secrets = await self._may_see_secrets(request)
        feed = self.mirror.secret if secrets else self.mirror.public
        if key is None:
            return Subscription(feed, None, lambda: self._overview(SNAPSHOT_ROOMS, secrets))
        room = self._find(key)
        return Subscription(
            feed,
            key,
            lambda: self._room_snapshot(room, secrets),
            lambda: None if self._server.lobby.rooms.get(key) is room else ROOM_GONE,
        )

    def summary(self) -> dict[str, object]:
        overview = self._overview(LOBBY_ROOMS, secrets=False)
        return {**overview, "ended": self.mirror.games, "port": self._server.port}

    def metrics(self) -> Iterator[Metric]:
        server, mirror = self._server, self.mirror
        yield from metrics.gate_metrics("poker", server.gate)
        yield metrics.gauge("poker_rooms", "Rooms, empty or not.", len(server.lobby.rooms))
        yield metrics.gauge("poker_games", "Games in play.", len(mirror.bettors))
        yield metrics.counter("poker_games_ended", "Games settled.", mirror.games)
        yield metrics.commit_metric("poker", server.database)

    async def _may_see_secrets(self, request: Request) -> bool:
        scheme, _, bearer = request.headers.get("authorization", "").partition(" ")
        if self._token and scheme.lower() == "bearer":
            given = bearer.encode("latin-1")
        elif "token" in request.query:
            given = request.query["token"].encode()
        else:
            return False
        if not self._token:
            raise HttpError(403, "this server has no referee: POKER_REFEREE_TOKEN is not set")
        try:
            async with self._guesses.turn(request.address) as delay:
                await trio.sleep(delay)
                right = hmac.compare_digest(given, self._token.encode(errors="surrogateescape"))
                self._guesses.note(request.address, right=right)
        except TooManyGuesses as refusal:
            raise HttpError(429, str(refusal)) from None
        if not right:
            raise HttpError(403, "that is not the referee's token")
        return True

    def _overview(self, limit: int, secrets: bool) -> dict[str, object]:
        """Rooms with players come first."""
        rooms, occupied = self._server.lobby.rooms, self.mirror.occupied
        empty = (room for name, room in rooms.items() if name not in occupied)
        shown = itertools.islice(itertools.chain(occupied.values(), empty), limit)
        return {
            "total": len(rooms),
            "playing": len(self.mirror.bettors),
            "rooms": [room_view(room, secrets=secrets) for room in shown],
        }

    def _room_snapshot(self, room: RoomState, secrets: bool) -> dict[str, object]:
        return {
            "room": room_view(room, secrets=secrets),
            "time_left": round(room.time_left, 3) if room.table.hands else None,
            "bet_time": self._server.settings.bet_time,
            "has_referee": bool(self._token),
        }

    def _find(self, name: str) -> RoomState:
        if (room := self._server.lobby.rooms.get(name)) is None:
            raise HttpError(404, f"there is no room {name}")
        return room

    async def _rooms(self, request: Request) -> object:
        rooms: Mapping[str, RoomState] = self._server.lobby.rooms
        after, limit = request.query.get("after", ""), request.limit
        if (player := request.query.get("player")) is not None:
            rooms = {
                name: room
                for name, room in self.mirror.occupied.items()
                if any(seat.name == player for seat in room.table.seats)
            }
        if "search" in request.query:
            names = find_names(rooms, request.query["search"], after=after, limit=limit + 1)
        else:  # Programs count on the order of code points.
            names = heapq.nsmallest(limit + 1, (name for name in rooms if name > after))
        return {
            "rooms": [room_view(rooms[name]) for name in names[:limit]],
            "next": names[limit - 1] if names[limit:] else None,
        }

    async def _room(self, request: Request, name: str) -> object:
        return room_view(self._find(name))

    async def _games(self, request: Request) -> object:
        before, limit = request.number("before", MAX_NUMBER), request.limit
        room, player = request.query.get("room"), request.query.get("player")
        games = await self._server.database.read(
            lambda db: [
                *queries.recent_games(db, limit=limit + 1, before=before, room=room, player=player)
            ]
        )
        further = games[limit - 1].id if games[limit:] else None
        return {"games": [game_view(game) for game in games[:limit]], "next": further}

    async def _players(self, request: Request) -> object:
        limit, query = request.limit, request.query
        rooms = self.mirror.occupied.values()
        seated = {player.name for room in rooms for player in room.table.seats}
        found = await self._server.database.read(
            lambda db: queries.find_players(db, query, limit + 1, seated)
        )
        return {
            "players": found[:limit],
            "next": found[limit - 1].player if found[limit:] else None,
        }

    async def _game(self, request: Request, key: str) -> object:
        number = whole_number(key) or 0
        game = await self._server.database.read(lambda db: queries.find_game(db, number))
        if game is None:
            raise HttpError(404, f"there is no finished game {key}")
        return game_view(game)

    async def _standings(self, request: Request) -> object:
        first, limit = request.number("from", 1), request.limit
        found = await self._server.database.read(
            lambda db: list(queries.standings(db, limit=limit + 1, offset=first - 1))
        )
        rows = [{"place": n, **asdict(row)} for n, row in enumerate(found[:limit], start=first)]
        return {"standings": rows, "next": first + limit if found[limit:] else None}
