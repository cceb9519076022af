"""Matches on the web port: their feeds, routes and metrics."""

import itertools
from collections import OrderedDict
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path

import msgspec
from prometheus_client import Metric

from arena.analysis.on_request import Reviewer
from arena.bots.levels import require_level
from arena.match.observer import MatchView
from arena.match.results import FaultKind, MatchRecord
from arena.match.seat import Seat
from arena.records import matches as records
from arena.server.server import ArenaServer, Arrival
from arena.spectate import queries
from arena.spectate.mirror import MATCH_OVER, Mirror
from arena.spectate.people import Person
from arena.wire.protocol import label
from gamehall.errors import GamehallError
from gamehall.storage.database import Database
from gamehall.web import metrics
from gamehall.web.http import MAX_NUMBER, HttpError, Request, whole_number
from gamehall.web.section import Door, Route, Section, Subscription

STATIC = Path(__file__).parent / "static"
LOBBY_MATCHES = 12
SNAPSHOT_MATCHES = 500
_SEATS_KEPT, _MAX_WORD = 2000, 100
_WAITING_SHOWN = 10
_CELLS_PER_PAGE = 5000  # Bounds a page of rounds, since each turn takes up a cell.


class MatchesSection(Section):
    """Give `mirror` to each match as its observer, and store the matches in `database`."""

    name = "arena"
    static = STATIC

    def __init__(self, database: Database) -> None:
        self.mirror = Mirror()
        self.feeds = [self.mirror.feed]
        self._database = database

    def routes(self) -> Mapping[str, Route]:
        return {
            "live": self._live,
            "matches": self._matches,
            "matches/*": self._match,
            "matches/*/rounds": self._rounds,
            "players": self._players,
        }

    async def subscribe(self, request: Request, key: str | None) -> Subscription:
        mirror = self.mirror
        if key is None:
            return Subscription(mirror.feed, None, self._everything)
        record = await self._find(key)
        if (match := mirror.live.get(record.id)) is not None:
            return Subscription(
                mirror.feed,
                match.id,
                lambda: mirror.snapshot(match),
                lambda: None if match.id in mirror.live else MATCH_OVER,
            )
        if record.status == "running":  # It ended while we looked.
            record = await self._find(key)
        snapshot: dict[str, object] = {"match": record, "round": None, "clock": None, "away": []}
        return Subscription(mirror.feed, record.id, lambda: snapshot, lambda: MATCH_OVER)

    def summary(self) -> dict[str, object]:
        shown = itertools.islice(self.mirror.live.values(), LOBBY_MATCHES)
        return {
            "live": len(self.mirror.live),
            "ended": self.mirror.ended,
            "matches": [self._with_board(match) for match in shown],
        }

    def metrics(self) -> Iterator[Metric]:
        yield metrics.gauge("arena_matches", "Matches in play.", len(self.mirror.live))
        yield metrics.counter("arena_matches_ended", "Matches ended.", self.mirror.ended)
        yield metrics.commit_metric("arena", self._database)

    def _everything(self) -> dict[str, object]:
        shown = itertools.islice(self.mirror.live.values(), SNAPSHOT_MATCHES)
        return {"live": len(self.mirror.live), "matches": [*map(self.mirror.record, shown)]}

    def _with_board(self, match: MatchView) -> dict[str, object]:
        board = None
        if (round_ := match.referee.round) is not None:
            pieces = [round_.position.me, round_.position.opponent]
            board = {
                "round": round_.number,
                "pieces": pieces if round_.mover == 1 else pieces[::-1],
                "excluded": [turn.exclusion for turn in round_.turns],
            }
        return {**msgspec.structs.asdict(self.mirror.record(match)), "board": board}

    async def _find(self, key: str) -> MatchRecord:
        if (match_id := whole_number(key)) is not None:
            if (match := self.mirror.live.get(match_id)) is not None:
                return self.mirror.record(match)
            await self._database.commit()  # An abort may still be queued.
            if record := await self._database.read(lambda db: records.find_match(db, match_id)):
                return record
        raise HttpError(404, f"there is no match {key}")

    async def _live(self, request: Request) -> object:
        after, limit = request.number("after", 0), request.limit
        ids = sorted(each for each in self.mirror.live if each > after)
        if (player := request.query.get("player")) is not None:
            ids = [each for each in ids if player in self.mirror.live[each].players]
        return {
            "matches": [self._with_board(self.mirror.live[each]) for each in ids[:limit]],
            "next": ids[limit - 1] if len(ids) > limit else None,
        }

    async def _matches(self, request: Request) -> object:
        before, limit = request.number("before", MAX_NUMBER), request.limit

        player = request.query.get("player")
        return await self._database.read(lambda db: queries.match_page(db, before, limit, player))

    async def _players(self, request: Request) -> object:
        limit = request.limit
        playing = {name for match in self.mirror.live.values() for name in match.players}
        return await self._database.read(
            lambda db: queries.player_page(db, request.query, limit, playing)
        )

    async def _match(self, request: Request, key: str) -> object:
        return await self._find(key)

    async def _rounds(self, request: Request, key: str) -> object:
        match = await self._find(key)
        first = request.number("from", 1)
        limit = min(request.limit, _CELLS_PER_PAGE // match.settings.size**2)
        await self._database.commit()  # The feed tells of a round before it is on disk.
        return await self._database.read(lambda db: queries.round_page(db, match.id, first, limit))


class ArenaSection(MatchesSection):
    """The matches of `server`, which this starts to observe."""

    def __init__(
        self,
        server: ArenaServer,
        *,
        play: bool = False,
        invite: Callable[[Person], None] | None = None,
    ) -> None:
        """`invite` starts an opponent for each person who has asked for nobody in particular."""
        super().__init__(server.database)
        self._server = server
        server.observer = self.mirror
        self._reviewer = Reviewer(server.database) if play else None
        self._invite = invite
        self._people: OrderedDict[str, Person] = OrderedDict()  # By the words of their seats.

    def routes(self) -> Mapping[str, Route]:
        routes = dict(super().routes())
        if self._reviewer is not None:
            routes["seats/*"] = self._seat
            routes["tables/*"] = self._table
            routes["matches/*/analysis"] = self._analysis
            routes["matches/*/analysis/progress"] = self._progress
        return routes

    def door(self, request: Request) -> Door:
        word, level = request.query.get("seat", "")[:_MAX_WORD], request.query.get("opponent")
        try:
            opponent = None if level is None else require_level(level)
        except GamehallError as error:
            raise HttpError(404, str(error).rstrip(".")) from None
        person, table = Person(self._server, self.mirror), label(request.query.get("table"))
        invite = None if opponent or table else self._invite
        if invite is not None:
            person.expect_own_bot()

        def on_seat(seat: Seat) -> None:
            person.seat = seat
            self._people[word] = person
            if len(self._people) > _SEATS_KEPT:
                self._people.popitem(last=False)
            if invite is not None:
                invite(person)

        arrival = Arrival(
            is_person=True,
            newline=True,
            opponent=opponent,
            table=table or person.table,
            on_seat=on_seat,
        )
        return Door(partial(self._server.admit, arrival=arrival), self._server.nursery, person)

    async def _seat(self, request: Request, word: str) -> object:
        """The protocol never names a match, and a page needs that to follow it."""
        if (person := self._people.get(word)) is None or person.seat is None:
            raise HttpError(404, "there is no such seat")
        return {
            "match": person.match_id,
            "player": person.seat.player if person.match_id else None,
            "own_bot": person.bot_report,
        }

    async def _table(self, request: Request, word: str) -> object:
        table, playing = label(word), None
        for match in self._server.matches.values():
            if any(seat.is_person and seat.table == table for seat in match.seats):
                playing = match.id if match.id in self.mirror.live else playing
        waiting = self._server.lobby.waiting_at(table)[:_WAITING_SHOWN]
        return {
            "match": playing,
            "waiting": [seat.name for seat in waiting],
            "port": self._server.port,
        }

    async def _progress(self, request: Request, key: str) -> object:
        assert self._reviewer is not None
        return self._reviewer.progress((await self._find(key)).id)

    async def _analysis(self, request: Request, key: str) -> object:
        assert self._reviewer is not None
        if (match := await self._find(key)).status == "running":
            raise HttpError(409, "the match is not over")
        if self._reviewer.is_busy:
            raise HttpError(429, "too many are waiting for the engine; try later")
        await self._reviewer.review(match)
        return {"match": match.id}

    def summary(self) -> dict[str, object]:
        return {**super().summary(), "waiting": len(self._server.lobby), "port": self._server.port}

    def metrics(self) -> Iterator[Metric]:
        server = self._server
        yield from super().metrics()
        yield from metrics.gate_metrics("arena", server.gate)
        yield metrics.gauge("arena_waiting", "Bots without an opponent.", len(server.lobby))
        yield metrics.counter("arena_turns", "Turns in rounds that have ended.", server.turns)
        faults = {kind.value: server.faults[kind] for kind in FaultKind}
        yield metrics.counters("arena_faults", "Faults of bots.", "kind", faults)
