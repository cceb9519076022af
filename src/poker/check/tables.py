"""Playing many games, in many rooms at once, to gather hands and amounts."""

import contextlib
import itertools
import math
import random
from collections import Counter

import trio

from gamehall.check.scoresheet import Failed, NotObserved
from gamehall.check.verdicts import Finding
from poker.check.dealing import SERIES
from poker.check.games import CheckedRoom, Game
from poker.check.session import CheckSession
from poker.check.trial import Trial, with_trial
from poker.check.winners import TIES_TO_TELL

# Nobody wins one game in eight between two players, while ties need full rooms.
TABLE_SIZES = (2, 6) * 10
PLAY_TIME = 100.0  # No game begins later, which lets a server that always waits 30 s deal four.
MAX_PAUSE = 10.0  # Between a result and the next deal, before we sit down again.
_MOST_GAMES = 1000  # In one room.
_MIN_BET = 2
_BETS = range(3, 10)  # Small, for servers that give each player only so many credits.
_ENOUGH = Counter(games=200, ties=TIES_TO_TELL, unwon=6)


class Tables:
    def __init__(self, session: CheckSession, *, seats: float = math.inf) -> None:
        self.rooms: list[CheckedRoom] = []
        self.trouble: Finding | None = None  # The first lost answer or connection.
        self.stops: Counter[int] = Counter()  # After how many deals the server dealt no more.
        self.deals_on = False  # A fourth deal was seen, if not played.
        self.others_done = False  # Until then, more games cost no time.
        self.seated = trio.Event()
        self._session = session
        self._seen: Counter[str] = Counter()
        self._sizes = TABLE_SIZES[: sum(n <= seats for n in itertools.accumulate(TABLE_SIZES))]
        self._seated = len(self._sizes)
        self._end = math.inf
        self._random = random.Random(0)

    @property
    def games(self) -> list[Game]:
        return [game for room in self.rooms for game in room.games]

    @property
    def are_all_seated(self) -> bool:
        return len(self.rooms) == len(self._sizes)

    async def play(self) -> None:
        self._end = self._session.now() + PLAY_TIME
        async with trio.open_nursery() as nursery:
            for size in self._sizes:
                if (room := await self._open_room(size)) is None:
                    break
                room.trial.is_done = False
                self.rooms.append(room)
                nursery.start_soon(self._run_table, room)
            self._seated = len(self.rooms)
            self.seated.set()
        for room in self.rooms:
            room.trial.is_done = True

    async def _open_room(self, size: int) -> CheckedRoom | None:
        """A server may limit its rooms and connections, so a refusal here is no fault."""

        async def seat(trial: Trial) -> CheckedRoom:
            room = CheckedRoom(trial, _MIN_BET)
            await room.seat(await trial.connect_several(size))
            return room

        try:
            return await with_trial(self._session, seat)
        except (Failed, NotObserved):
            await self._session.require_alive()
            return None

    def _has_enough(self, room: CheckedRoom) -> bool:
        """Each table has its share of the games, or the quick small ones would play them all."""
        return (
            len(room.games) * self._seated >= self._session.settings.games
            or len(room.games) >= _MOST_GAMES
            or self._session.now() >= self._end
            or (self.others_done and self._seen >= _ENOUGH)
        )

    async def _run_table(self, room: CheckedRoom) -> None:
        try:
            with contextlib.suppress(NotObserved):
                while not self._has_enough(room):
                    if not await self._play_game(room):
                        return
                await self._look_past_series(room)
        except Failed as failure:
            await self._session.require_alive()
            self.trouble = self.trouble or failure.finding

    async def _look_past_series(self, room: CheckedRoom) -> None:
        """A slow server has dealt just three when the time is up. Does a fourth follow?"""
        if room.games and room.games[-1].number + 1 == SERIES:
            patience = self._patience(room)
            if await room.trial.until(lambda: any(map(room.holds_deal, room.players)), patience):
                self.deals_on = True
            else:
                self.stops[SERIES] += 1

    async def _play_game(self, room: CheckedRoom) -> bool:
        """False once the room's pot or players are no longer known."""
        game = await room.next_game(self._patience(room))
        if game is None and room.games:
            self.stops[room.games[-1].number + 1] += 1
            if not self._has_enough(room) and await room.sit_down_again():
                game = await room.next_game(2 * MAX_PAUSE)
        if game is None:
            return False
        amounts = self._amounts(len(game.deals))
        await room.bet(game, dict(zip(game.deals, amounts, strict=True)))
        if not game.sure:
            return False
        game.sure = False  # In case the server dies first.
        await room.finish(game)
        game.sure = not room.out_of_step(game)
        self._count(game)
        return game.sure and (game.ended is not None or game.has_no_pair)

    def _amounts(self, players: int) -> list[int]:
        """Under high stakes, only equal bets leave a game to the cards."""
        if self._session.settings.rule == "original":
            return self._random.sample(_BETS, players)
        different = self._random.choice((1, 3))
        return self._random.choices(self._random.sample(_BETS, different), k=players)

    def _patience(self, room: CheckedRoom) -> float:
        """Short, once several rooms have shown that no deal follows this one."""
        dealt = room.games[-1].number + 1 if room.games else 0
        return MAX_PAUSE / 10 if self.stops[dealt] >= 3 else MAX_PAUSE

    def _count(self, game: Game) -> None:
        self._seen["games"] += 1
        if game.has_valid_hands and game.is_even:
            ranks = list(game.ranks.values())
            if game.has_no_pair:
                self._seen["unwon"] += 1
            elif ranks.count(max(ranks)) > 1:
                self._seen["ties"] += 1
